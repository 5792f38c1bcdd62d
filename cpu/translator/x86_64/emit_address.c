#include "cpu/translator/x86_64/emit_address.h"

/* Whether the main RAM starts at 0 and its size is a power of two, so one AND tests for it. */
static bool main_is_a_mask(const struct emission *e)
{
	struct range main = bus_plain_main(e->translator->cpu->bus, UINT32_MAX);

	return !main.start && is_power_of_two((uint32_t)range_size(main));
}

struct direct_access describe_access(const struct emission *e, uint8_t bits, enum width width)
{
	return (struct direct_access){
		.bits = bits,
		.width = width,
		.write = bits & ACCESS_WRITE,
		.has_guard = e->has_guards && needs_data_guard(e->translator->cpu, e->mode, bits),
		.must_be_like_main =
			e->has_guards && (bits & ACCESS_WRITE || !(e->mode & BLOCK_DCACHE)),
	};
}

static bool may_be_watched(const struct emission *e, uint8_t access)
{
	const struct watchpoints *watchpoints = &e->translator->watchpoints;

	for (uint32_t i = 0; i < watchpoints->count; i++)
		if (watchpoints->list[i].access & access)
			return true;
	return false;
}

static bool needs_address(const struct emission *e, const struct direct_access *access)
{
	const struct access_group *group = &e->groups[e->index];

	return (!access->has_window && group->role == STANDS_ALONE) ||
	       (access->write && group->marks_role != FOLLOWS) || access->atomic ||
	       e->translator->memo || e->translator->cpu->recorder;
}

static void emit_sum(struct emission *e, const struct insn *insn, struct direct_access *access)
{
	struct x86_operand base = operand_a(e);
	int32_t offset = (int32_t)insn->immediate;

	if (base.kind == IMMEDIATE) {
		base = imm((uint32_t)base.value + insn->immediate);
		offset = 0;
	}
	if (base.kind != IN_REGISTER) {
		x86_mov(e->hot, DWORD, reg(RAX), base);
		base = reg(RAX);
	}
	access->address = offset ? RAX : base.reg;
	access->memory = indexed(REG_MEMORY, access->address, 0, 0);
	/* The access adds the offset itself, so it need not wait for the address test's sum. */
	access->is_wide = offset &&
			  (base.reg != RAX || (!access->has_window && !needs_address(e, access))) &&
			  !(e->mode & BLOCK_DMMU) && (access->has_window || main_is_a_mask(e));
	if (access->is_wide) {
		access->memory = indexed(REG_MEMORY, base.reg, 0, offset);
		access->lacks_address = !needs_address(e, access);
		if (!access->lacks_address)
			x86_op64(e->hot, LEA, RAX, at(base.reg, offset));
	} else if (offset) {
		x86_op(e->hot, LEA, RAX, at(base.reg, offset));
	}
}

static bool needs_no_test(const struct emission *e, const struct insn *insn,
			  const struct direct_access *access)
{
	struct range main = bus_plain_main(e->translator->cpu->bus, FIRST_UNCACHED);
	struct known base = e->ir->values[e->index].a;
	uint32_t address = base.value + insn->immediate;

	return base.is_known && address % access->width == 0 && range_contains(main, address) &&
	       !is_watched(&e->translator->watchpoints, address, access->bits);
}

static void emit_trace(struct emission *e, enum x86_reg address)
{
	if (e->translator->cpu->recorder || e->translator->memo)
		x86_mov(e->hot, DWORD, traced_address(e->translator, e->access_count),
			reg(address));
	e->access_count++;
}

static void check_watchpoints(const struct emission *e, struct assembler *x,
			      const struct direct_access *access, uint32_t bailout)
{
	const struct watchpoints *watchpoints = &e->translator->watchpoints;

	for (uint32_t i = 0; i < watchpoints->count; i++) {
		struct watched_addresses watched =
			watched_addresses(&watchpoints->list[i], access->width);

		if (!(watchpoints->list[i].access & access->bits))
			continue;
		x86_op(x, LEA, RCX, at(access->address, (int32_t)-watched.first));
		x86_alu(x, CMP, DWORD, reg(RCX), imm((uint32_t)watched.count));
		x86_jump(x, watched.count > UINT32_MAX ? ALWAYS : IF_BELOW, bailout);
	}
}

static void check_alignment(struct assembler *x, const struct direct_access *access,
			    uint32_t bailout)
{
	if (access->width == WIDTH_8)
		return;
	x86_test(x, BYTE, reg(access->address), access->width - 1);
	x86_jump(x, IF_NOT_EQUAL, bailout);
}

/* Puts the soft TLB's entry (mem/mmu.h) for this address in RCX. */
static void emit_mapping_look_up(struct assembler *x, enum x86_reg address)
{
	shifted_to_rcx(x, address, PAGE_BITS);
	x86_mov(x, DWORD, reg(RCX), indexed(REG_CPU, RCX, 2, CPU_OFFSET(dmmu.soft)));
}

/* The stub for a page that is not direct. Goes `back` if a watchpoint elsewhere is the reason. */
static void check_watched_page(struct emission *e, const struct direct_access *access,
			       uint32_t bailout, uint32_t back)
{
	check_watchpoints(e, e->cold, access, bailout);
	emit_mapping_look_up(e->cold, access->address);
	x86_test(e->cold, DWORD, reg(RCX), watched_bit(access->write));
	x86_jump(e->cold, IF_EQUAL, bailout);
	x86_test(e->cold, DWORD, reg(RCX),
		 data_permission(e->mode & BLOCK_SUPERVISOR, access->write));
	x86_jump(e->cold, IF_NOT_EQUAL, back);
	x86_jump(e->cold, ALWAYS, bailout);
}

static void emit_through_mmu(struct emission *e, struct direct_access *access)
{
	uint32_t permission = data_permission(e->mode & BLOCK_SUPERVISOR, access->write);
	uint32_t bailout = bailout_stub(e);

	emit_mapping_look_up(e->hot, access->address);
	x86_test(e->hot, BYTE, reg(RCX), permission >> MAPPING_DIRECT_SHIFT);
	if (access->has_window)
		check_watched_page(e, access, bailout,
				   x86_jump(e->hot, IF_EQUAL, e->cold->position));
	else
		x86_jump(e->hot, IF_EQUAL, bailout);
	check_alignment(e->hot, access, bailout);
	if (access->must_be_like_main) {
		x86_test(e->hot, DWORD, reg(RCX), MAPPING_LIKE_MAIN);
		defer_if(e, IF_EQUAL, KEY_DEFERRED_DELAYS);
	}
	if (access->has_guard) {
		x86_test(e->hot, BYTE, reg(RCX), MAPPING_UNCACHED);
		defer_if(e, IF_NOT_EQUAL, KEY_DEFERRED + SIDE_DATA);
	}
	x86_alu(e->hot, AND, DWORD, reg(RCX), imm(PAGE_MASK));
	x86_mov(e->hot, DWORD, reg(RAX), reg(access->address));
	x86_alu(e->hot, XOR, DWORD, reg(RAX), reg(RCX));
	access->address = RAX;
	access->memory = indexed(REG_MEMORY, RAX, 0, 0);
}

/*
 * Returns the condition under which the address plus `low` is misaligned, or anything from there to
 * the address plus `high` lies outside the main RAM.
 */
static enum x86_condition emit_main_test(struct emission *e, const struct direct_access *access,
					 int32_t low, int32_t high)
{
	struct range main = bus_plain_main(e->translator->cpu->bus,
					   access->has_guard ? FIRST_UNCACHED : UINT32_MAX);
	enum x86_size size = access->is_wide && main_is_a_mask(e) ? QWORD : DWORD;
	uint64_t starts = range_size(main) - min_u64(range_size(main), (uint32_t)(high - low));
	uint32_t bits = log2_u64(access->width);

	if (main_is_a_mask(e) && low >= 0) {
		if (high)
			x86_op64(e->hot, LEA, RCX, at(access->address, high));
		x86_test(e->hot, size, reg(high ? RCX : access->address),
			 -(uint32_t)range_size(main) | (access->width - 1));
		return IF_NOT_EQUAL;
	}
	(size == QWORD ? x86_op64 : x86_op)(
		e->hot, LEA, RCX, at(access->address, (int32_t)((uint32_t)low - main.start)));
	/* Rotating moves the bits of a misaligned address to the top. */
	if (bits)
		x86_shift(e->hot, ROR, size, reg(RCX), imm(bits));
	x86_alu(e->hot, CMP, size, reg(RCX), imm((uint32_t)min_u64(starts >> bits, INT32_MAX)));
	return IF_ABOVE_OR_EQUAL;
}

static void defer_in_stub_if(struct assembler *x, enum x86_condition condition, enum key_flag flag)
{
	uint32_t skip = x86_jump(x, condition ^ 1, 0);

	emit_deferral(x, flag);
	x86_retarget(x, skip, x->position);
}

/* The stub for an address that has failed the quick test. */
static void check_any_memory(struct emission *e, const struct direct_access *access,
			     uint32_t bailout)
{
	struct x86_operand granule = bus_table(e, e->translator->cpu->bus->granules, RCX);

	check_alignment(e->cold, access, bailout);
	if (access->is_wide) {
		x86_mov(e->cold, DWORD, reg(RCX), reg(RAX));
		x86_alu(e->cold, CMP, QWORD, reg(RCX), reg(RAX));
		x86_jump(e->cold, IF_NOT_EQUAL, bailout);
	}
	shifted_to_rcx(e->cold, access->address, GRANULE_BITS);
	x86_test(e->cold, BYTE, granule, access->write ? GRANULE_WRITE : GRANULE_READ);
	x86_jump(e->cold, IF_EQUAL, bailout);
	if (access->must_be_like_main) {
		x86_test(e->cold, BYTE, granule, GRANULE_LIKE_MAIN);
		defer_in_stub_if(e->cold, IF_EQUAL, KEY_DEFERRED_DELAYS);
	}
	if (access->has_guard) {
		x86_test(e->cold, DWORD, reg(access->address), FIRST_UNCACHED);
		defer_in_stub_if(e->cold, IF_NOT_EQUAL, KEY_DEFERRED + SIDE_DATA);
	}
}

static void emit_physical(struct emission *e, const struct direct_access *access)
{
	uint32_t bailout = bailout_stub(e);
	uint32_t back = x86_jump(e->hot, emit_main_test(e, access, 0, 0), e->cold->position);

	check_any_memory(e, access, bailout);
	x86_jump(e->cold, ALWAYS, back);
}

/* Tests the addresses of the whole group that this access leads. Sums that wrap bail out. */
static void emit_group_test(struct emission *e)
{
	const struct access_group *group = &e->groups[e->index];
	const uint32_t bailout = bailout_stub(e);
	const struct x86_operand base = operand_a(e);
	struct direct_access whole = describe_access(e, group->bits, group->width);
	uint32_t back;

	whole.address = in_register(e, base, RAX);
	whole.is_wide = true;
	back = x86_jump(e->hot, emit_main_test(e, &whole, group->low, group->high),
			e->cold->position);
	whole.address = RAX;
	for (uint32_t end = 0; end < 2; end++) {
		x86_mov(e->cold, DWORD, reg(RAX), base);
		x86_op64(e->cold, LEA, RAX, at(RAX, end ? group->high : group->low));
		check_any_memory(e, &whole, bailout);
	}
	x86_jump(e->cold, ALWAYS, back);
}

static void emit_through_window(struct emission *e, const struct insn *insn,
				const struct direct_access *access)
{
	uint32_t bailout = bailout_stub(e);
	struct window_move move = { .position = emit_window_test(e->hot, access->memory.index),
				    .offset = access->memory.value,
				    .access = access->bits,
				    .address = e->translator->cpu->gpr[insn->a] + insn->immediate };
	uint32_t back = x86_jump(e->hot, IF_NOT_EQUAL, e->cold->position);

	move_window(e->translator, move);
	if (access->lacks_address)
		x86_op64(e->cold, LEA, RAX, at(access->memory.index, access->memory.value));
	check_watchpoints(e, e->cold, access, bailout);
	check_any_memory(e, access, bailout);
	emit_move_request(e, move, access->address, back);
	x86_jump(e->cold, ALWAYS, bailout);
}

void emit_address(struct emission *e, const struct insn *insn, struct direct_access *access)
{
	const enum group_role role = e->groups[e->index].role;

	if (role == LEADS)
		emit_group_test(e);
	access->has_window = may_be_watched(e, access->bits);
	emit_sum(e, insn, access);
	emit_trace(e, access->address);
	if (e->mode & BLOCK_DMMU)
		emit_through_mmu(e, access);
	else if (role != STANDS_ALONE || needs_no_test(e, insn, access))
		return;
	else if (access->has_window)
		emit_through_window(e, insn, access);
	else
		emit_physical(e, access);
}
