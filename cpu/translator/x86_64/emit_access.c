/* Emits loads and stores that go straight to memory. Any other "bails out" to cpu_step. */
#include "cpu/core/compute.h"
#include "cpu/translator/x86_64/emit_address.h"

static void emit_load(struct emission *e, enum datum datum, struct x86_operand d,
		      struct x86_operand memory)
{
	enum x86_reg work = work_register(d, RCX);

	if (datum == DATUM_U32 && e->translator->host_features & HAS_MOVBE) {
		x86_movbe(e->hot, reg(work), memory);
	} else if (datum == DATUM_U32) {
		x86_mov(e->hot, DWORD, reg(work), memory);
		x86_bswap(e->hot, work);
	} else {
		x86_op(e->hot, extension_for(datum), work, memory);
	}
	if (datum_width(datum) == WIDTH_16) {
		x86_bswap(e->hot, work);
		x86_shift(e->hot, datum & DATUM_SIGNED ? SAR : SHR, DWORD, reg(work), imm(16));
	}
	x86_mov(e->hot, DWORD, d, reg(work));
}

/* The address of the accessed word's enum mark_bits. */
static struct x86_operand emit_marks(struct emission *e, const struct direct_access *access)
{
	shifted_to_rcx(e->hot, access->address, 2);
	return bus_table(e, e->translator->cpu->bus->marks, RCX);
}

/* Replacing an earlier reservation is left to cpu_step. */
static void emit_reserve(struct emission *e, const struct direct_access *access)
{
	x86_alu(e->hot, CMP, DWORD, CPU_FIELD(reservation), imm(NO_RESERVATION));
	x86_jump(e->hot, IF_NOT_EQUAL, bailout_stub(e));
	x86_mov(e->hot, DWORD, CPU_FIELD(reservation), reg(access->address));
	x86_alu(e->hot, OR, BYTE, emit_marks(e, access), imm(MARK_RESERVED));
}

/* Only the reserved word has MARK_RESERVED, so an l.swa that would fail bails out. */
static void emit_mark_check(struct emission *e, const struct direct_access *access)
{
	struct x86_operand marks = emit_marks(e, access);

	x86_alu(e->hot, CMP, BYTE, marks, imm(access->atomic ? MARK_RESERVED : 0));
	x86_jump(e->hot, IF_NOT_EQUAL, bailout_stub(e));
	if (!access->atomic)
		return;
	x86_mov(e->hot, BYTE, marks, imm(0));
	x86_mov(e->hot, DWORD, CPU_FIELD(reservation), imm(NO_RESERVATION));
	x86_mov(e->hot, BYTE, reg(REG_FLAG), imm(true));
}

static void emit_group_mark_check(struct emission *e, const struct direct_access *access)
{
	const struct access_group *group = &e->groups[e->index];
	struct x86_operand marks = emit_marks(e, access);
	uint32_t mask = 0;

	for (uint32_t word = 0; word < MARKED_WORDS; word++)
		mask |= (group->stored_words >> word & 1U) * UINT8_MAX << 8 * word;
	marks.value += (group->first_stored - (int32_t)e->ir->insns[e->index].immediate) / 4;
	x86_test(e->hot, DWORD, marks, mask);
	x86_jump(e->hot, IF_NOT_EQUAL, bailout_stub(e));
}

static void emit_staleness_check(struct emission *e, const struct direct_access *access)
{
	x86_test(e->hot, BYTE, emit_marks(e, access), MARK_STALE_DATA);
	x86_jump(e->hot, IF_NOT_EQUAL, bailout_stub(e));
}

static struct x86_operand swapped(struct emission *e, enum width width, struct x86_operand value)
{
	if (value.kind == IMMEDIATE)
		return imm(__builtin_bswap32((uint32_t)value.value) >> (32 - 8 * width));
	if (width == WIDTH_8 && value.kind == IN_REGISTER)
		return value;
	x86_mov(e->hot, DWORD, reg(RCX), value);
	if (width == WIDTH_32)
		x86_bswap(e->hot, RCX);
	else if (width == WIDTH_16)
		x86_shift(e->hot, ROL, WORD, reg(RCX), imm(8));
	return reg(RCX);
}

static void emit_store(struct emission *e, const struct direct_access *access,
		       struct x86_operand value)
{
	if (e->groups[e->index].marks_role == STANDS_ALONE)
		emit_mark_check(e, access);
	else if (e->groups[e->index].marks_role == LEADS)
		emit_group_mark_check(e, access);
	if (access->width == WIDTH_32 && value.kind != IMMEDIATE &&
	    e->translator->host_features & HAS_MOVBE) {
		struct x86_operand work = reg(work_register(value, RCX));

		x86_mov(e->hot, DWORD, work, value);
		x86_movbe(e->hot, access->memory, work);
	} else {
		x86_mov(e->hot, (enum x86_size)access->width, access->memory,
			swapped(e, access->width, value));
	}
}

void emit_access(struct emission *e, const struct insn *insn)
{
	enum datum datum = insn_datum(insn);
	const struct cpu *cpu = e->translator->cpu;
	bool timed = is_timed(cpu);
	struct direct_access access = describe_access(e, insn_access(insn), datum_width(datum));
	bool write = access.write;
	bool cached = timed && e->mode & BLOCK_DCACHE;

	access.atomic = insn_info(insn)->opclass == OPCLASS_ATOMIC;
	if (write && timed)
		emit_refill_guards(e);
	emit_address(e, insn, &access);
	/* A load may overwrite the register that has its address. */
	if (access.has_guard)
		x86_mov(e->hot, DWORD, reg(RAX), reg(access.address));
	if (cached && !write && e->mode & MODE_STALE_DATA)
		emit_staleness_check(e, &access);
	if (access.atomic && !write)
		emit_reserve(e, &access);
	if (write)
		emit_store(e, &access, operand_b(e));
	else
		emit_load(e, datum, guest(e, insn->d), access.memory);
	if (access.has_guard)
		emit_load_guard(e);
	if (write && e->has_guards && hierarchy_exists(&cpu->config.timing.hierarchy))
		emit_l2_guard(e, &access);
}
