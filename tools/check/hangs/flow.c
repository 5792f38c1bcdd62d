#include "tools/check/hangs/flow.h"

#include "cpu/core/tick.h"
#include "cpu/isa/spr.h"

enum { ARITHMETIC_FLAGS = SR_CY | SR_OV, HARMLESS_SR = SR_F | ARITHMETIC_FLAGS | SR_DSX };

/* Records that a comparison depends on the input bits that `origin` names. */
static void note_test(struct flow *flow, struct bit_origin origin)
{
	if (origin.bits)
		flow->inputs[origin.input].tested |= rotate_left(origin.bits, -origin.rotation);
}

/* Counts a device's bits as tested once they can be tracked no further, since they may be. */
static void lose_track(struct flow *flow, struct bit_origin origin)
{
	if (origin.bits && flow->inputs[origin.input].kind == INPUT_DEVICE)
		note_test(flow, origin);
}

/* Adds the input if it is new. Memory may fill only half the table, leaving room for devices. */
static struct bit_tag read_input(struct flow *flow, struct loop_input input)
{
	uint32_t i = 0;

	if (input.kind == INPUT_MEMORY && flow->in_interrupt)
		return (struct bit_tag){ 0 };
	while (i < flow->input_count &&
	       (flow->inputs[i].kind != input.kind || flow->inputs[i].address != input.address))
		i++;
	if (input.kind == INPUT_MEMORY && i >= FLOW_INPUTS / 2 && i == flow->input_count)
		return (struct bit_tag){ 0 };
	if (i == FLOW_INPUTS) {
		flow->failed = true;
		return (struct bit_tag){ 0 };
	}
	input.in_interrupt = flow->in_interrupt;
	if (i == flow->input_count)
		flow->inputs[flow->input_count++] = input;
	if (flow->inputs[i].in_interrupt && !flow->in_interrupt)
		flow->inputs[i].pc = input.pc;
	flow->inputs[i].in_interrupt &= flow->in_interrupt;
	return (struct bit_tag){ .origin = { width_mask(input.size), (uint8_t)i, 0 } };
}

/* Fails the proof if any of these bits of the cell vary between iterations. */
static void require_invariant(struct flow *flow, uint32_t cell, uint32_t bits)
{
	flow->failed |= (flow->cells[cell].tag.varying & bits) != 0;
}

static void set_flags(struct flow *flow, uint32_t flags, bool varying)
{
	struct bit_tag *sr = &flow->cells[CELL_SR].tag;

	sr->varying = (sr->varying & ~flags) | (varying ? flags : 0);
}

struct operand_value {
	uint32_t value;
	struct bit_tag tag;
};

static struct operand_value second_operand(const struct flow *flow, const struct insn *insn)
{
	if (insn_info(insn)->format & OPERAND_B)
		return (struct operand_value){ flow->gpr[insn->b], flow->cells[insn->b].tag };
	return (struct operand_value){ .value = insn->immediate };
}

/* The tag of a result in which every bit may depend on every bit of the operands. */
static struct bit_tag mix(struct flow *flow, struct bit_tag a, struct bit_tag b)
{
	lose_track(flow, a.origin);
	lose_track(flow, b.origin);
	return (struct bit_tag){ .varying = a.varying | b.varying ? ALL_BITS : 0 };
}

/* For bitwise operations. A tag has one origin: a device wins over an SPR, an SPR over memory. */
static struct bit_tag merge(struct flow *flow, struct bit_tag a, struct bit_tag b)
{
	bool prefers_b = b.origin.bits &&
			 (!a.origin.bits ||
			  flow->inputs[b.origin.input].kind > flow->inputs[a.origin.input].kind);

	lose_track(flow, prefers_b ? a.origin : b.origin);
	return (struct bit_tag){ a.varying | b.varying, prefers_b ? b.origin : a.origin };
}

/* The bits that do not force the result of an AND to 0, whatever the other operand is. */
static uint32_t possibly_set_bits(const struct flow *flow, uint32_t value, struct bit_tag tag)
{
	bool from_device = tag.origin.bits && flow->inputs[tag.origin.input].kind == INPUT_DEVICE;

	return value | tag.varying | (from_device ? tag.origin.bits : 0);
}

static struct bit_tag track_and(struct flow *flow, const struct insn *insn)
{
	struct bit_tag a = flow->cells[insn->a].tag;
	struct operand_value b = second_operand(flow, insn);

	return merge(flow, tag_select(a, possibly_set_bits(flow, b.value, b.tag), 0),
		     tag_select(b.tag, possibly_set_bits(flow, flow->gpr[insn->a], a), 0));
}

static struct bit_tag track_logic(struct flow *flow, const struct insn *insn, enum logic kind)
{
	struct bit_tag a = flow->cells[insn->a].tag;
	struct operand_value b = second_operand(flow, insn);
	struct bit_tag result;

	if (kind == LOGIC_AND)
		return track_and(flow, insn);
	if (kind == LOGIC_OR && insn_info(insn)->format & OPERAND_B && insn->a == insn->b)
		return a;
	if (kind == LOGIC_OR || kind == LOGIC_XOR)
		return merge(flow, a, b.tag);
	if ((kind == LOGIC_SLL || kind == LOGIC_SRL || kind == LOGIC_SRA) && !b.tag.varying) {
		lose_track(flow, b.tag.origin);
		return tag_shift(a, kind, b.value % 32);
	}
	result = mix(flow, a, b.tag);
	if (kind == LOGIC_CMOV && flow->cells[CELL_SR].tag.varying & SR_F)
		result.varying = ALL_BITS;
	return result;
}

static struct bit_tag track_arithmetic(struct flow *flow, const struct insn *insn, enum arith kind)
{
	struct bit_tag a = flow->cells[insn->a].tag;
	struct bit_tag result = mix(flow, a, second_operand(flow, insn).tag);

	if (kind == ARITH_ADDC && flow->cells[CELL_SR].tag.varying & SR_CY)
		result.varying = ALL_BITS;
	/* Multiplications and divisions set only one of the two flags, and so clear neither. */
	if (kind == ARITH_ADD || kind == ARITH_ADDC || kind == ARITH_SUB || result.varying)
		set_flags(flow, ARITHMETIC_FLAGS, result.varying);
	flow->failed |= result.varying && cpu_spr(flow->machine->cpu, SPR_SR) & SR_OVE;
	return result;
}

/* `difference` has the bits in which the two sides of a test for equality differ. */
static void note_flips(struct flow *flow, struct bit_origin origin, uint32_t difference)
{
	uint32_t bits = difference ? difference & origin.bits : origin.bits & -origin.bits;

	if (origin.bits && !flow->inputs[origin.input].flips)
		flow->inputs[origin.input].flips = rotate_left(bits, -origin.rotation);
}

static void track_comparison(struct flow *flow, const struct insn *insn, enum compare kind)
{
	struct bit_tag a = flow->cells[insn->a].tag;
	struct operand_value b = second_operand(flow, insn);
	bool tests_sign = ((kind == COMPARE_LTS || kind == COMPARE_GES) && !b.value) ||
			  ((kind == COMPARE_LES || kind == COMPARE_GTS) && b.value == UINT32_MAX);

	if (tests_sign && a.origin.bits)
		a.origin.bits = SIGN_BIT >> __builtin_clz(a.origin.bits);
	note_test(flow, a.origin);
	note_test(flow, b.tag.origin);
	if (tests_sign) {
		note_flips(flow, a.origin, 0);
	} else if (kind == COMPARE_EQ || kind == COMPARE_NE) {
		note_flips(flow, a.origin, flow->gpr[insn->a] ^ b.value);
		note_flips(flow, b.tag.origin, flow->gpr[insn->a] ^ b.value);
	}
	set_flags(flow, SR_F, a.varying | b.tag.varying);
}

/* Flash that takes commands is memory to a load, and a device to a store. */
static bool is_device(const struct flow *flow, uint32_t address, bool is_write)
{
	const struct region *region = bus_find(&flow->machine->bus, address);

	return !region_is_plain(region) || (is_write && region->write);
}

/* The position of an access's bits within their big-endian word. */
static uint32_t lane_shift(uint32_t address, uint32_t size)
{
	return 8 * (4 - size - address % 4);
}

static struct bit_tag track_load(struct flow *flow, const struct step_report *step)
{
	enum datum datum = insn_datum(&step->insn);
	uint32_t size = datum_bytes(datum);
	uint32_t physical = step->physical_address;
	const struct flow_cell *cell = flow_find_cell(flow, physical & ~3U, false, false);

	if (cell)
		return tag_extend(tag_select(cell->tag, ALL_BITS, 32 - lane_shift(physical, size)),
				  datum);
	return read_input(
		flow,
		(struct loop_input){
			.kind = is_device(flow, physical, false) ? INPUT_DEVICE : INPUT_MEMORY,
			.address = step->address,
			.physical_address = physical,
			.size = size,
			.pc = step->pc,
			.value = cpu_gpr(flow->machine->cpu, step->insn.d) & width_mask(size) });
}

static void track_store(struct flow *flow, const struct step_report *step)
{
	uint32_t size = insn_datum(&step->insn);
	uint32_t physical = step->physical_address;
	uint32_t shift = lane_shift(physical, size);
	struct flow_cell *cell = is_device(flow, physical, true)
					 ? NULL
					 : flow_find_cell(flow, physical & ~3U, false, true);

	flow->failed |= !cell;
	if (cell)
		cell->tag = merge(
			flow, tag_select(flow->cells[step->insn.b].tag, width_mask(size), shift),
			tag_select(cell->tag, ~(width_mask(size) << shift), 0));
}

static bool timer_has_stopped(const struct cpu *cpu)
{
	uint32_t ttmr = cpu_spr(cpu, SPR_TTMR);
	enum tick_mode mode = ttmr >> TTMR_MODE_SHIFT;

	return mode == TICK_STOPPED ||
	       (mode == TICK_ONE_SHOT && !((ttmr ^ cpu_spr(cpu, SPR_TTCR)) & TTMR_PERIOD));
}

static struct bit_tag track_spr_read(struct flow *flow, const struct step_report *step)
{
	const struct cpu *cpu = flow->machine->cpu;
	uint32_t number = step->address;
	uint32_t group = number >> SPR_GROUP_SHIFT;
	const struct flow_cell *cell = flow_find_cell(flow, number, true, false);

	if (group == GROUP_COUNTERS || group == GROUP_DEBUG ||
	    (number == SPR_TTCR && (cell || !timer_has_stopped(cpu))))
		return (struct bit_tag){ .varying = ALL_BITS };
	if (cell)
		return cell->tag;
	return read_input(flow, (struct loop_input){ .kind = INPUT_SPR,
						     .address = number,
						     .size = 4,
						     .pc = step->pc,
						     .value = cpu_gpr(cpu, step->insn.d) });
}

static void track_spr_write(struct flow *flow, const struct step_report *step)
{
	uint32_t number = step->address;
	bool has_no_side_effect = number == SPR_EPCR || number == SPR_EEAR || number == SPR_ESR ||
				  (number >= SPR_GPR0 + GPR_COUNT && !(number >> SPR_GROUP_SHIFT));
	struct flow_cell *cell = flow_find_cell(flow, number, true, true);

	if (!has_no_side_effect)
		require_invariant(flow, step->insn.b,
				  number == SPR_SR ? ALL_BITS ^ HARMLESS_SR : ALL_BITS);
	if (cell)
		cell->tag = flow->cells[step->insn.b].tag;
	flow->failed |= number - SPR_GPR0 < GPR_COUNT;
}

static void track_nop_call(struct flow *flow, uint32_t k)
{
	flow->failed |= k == NOP_REPORT || k == NOP_PUTC || k == NOP_MARK || k >= NOP_ARGUMENTS;
	if (k == NOP_CYCLES || k == NOP_RANDOM)
		flow->cells[RETURN_VALUE].tag = (struct bit_tag){ .varying = ALL_BITS };
	if (k == NOP_CYCLES)
		flow->cells[RETURN_VALUE_2].tag = flow->cells[RETURN_VALUE].tag;
	flow->gpr[RETURN_VALUE] = cpu_gpr(flow->machine->cpu, RETURN_VALUE);
	flow->gpr[RETURN_VALUE_2] = cpu_gpr(flow->machine->cpu, RETURN_VALUE_2);
}

static void track_system(struct flow *flow, const struct step_report *step, enum system kind)
{
	if (kind == SYSTEM_FROM_SPR) {
		flow->cells[step->insn.d].tag = track_spr_read(flow, step);
	} else if (kind == SYSTEM_TO_SPR) {
		track_spr_write(flow, step);
	} else if (kind == SYSTEM_NOP && step->insn.immediate) {
		track_nop_call(flow, step->insn.immediate);
	} else if (kind == SYSTEM_RETURN) {
		require_invariant(flow, CELL_EPCR, ALL_BITS);
		require_invariant(flow, CELL_ESR, ~HARMLESS_SR);
		flow->cells[CELL_SR].tag = flow->cells[CELL_ESR].tag;
	}
}

static void track_jump(struct flow *flow, const struct insn *insn, const struct insn_info *info)
{
	if (info->format & OPERAND_B) {
		require_invariant(flow, insn->b, ALL_BITS);
		lose_track(flow, flow->cells[insn->b].tag.origin);
	}
	if (info->variant == JUMP_LINK) {
		flow->cells[LINK_REGISTER].tag = (struct bit_tag){ 0 };
		flow->gpr[LINK_REGISTER] = cpu_gpr(flow->machine->cpu, LINK_REGISTER);
	}
}

static void track_completed(struct flow *flow, const struct step_report *step)
{
	const struct insn *insn = &step->insn;
	const struct insn_info *info = insn_info(insn);
	struct bit_tag *result = &flow->cells[insn->d].tag;

	if (step->access & ACCESS_READ)
		*result = track_load(flow, step);
	else if (step->access & ACCESS_WRITE)
		track_store(flow, step);
	else if (info->opclass == OPCLASS_ARITH)
		*result = track_arithmetic(flow, insn, info->variant);
	else if (info->opclass == OPCLASS_LOGIC)
		*result = track_logic(flow, insn, info->variant);
	else if (info->opclass == OPCLASS_EXTEND)
		*result = tag_extend(flow->cells[insn->a].tag, info->variant);
	else if (info->opclass == OPCLASS_CONSTANT)
		*result = (struct bit_tag){ 0 };
	else if (info->opclass == OPCLASS_COMPARE)
		track_comparison(flow, insn, info->variant);
	else if (info->opclass == OPCLASS_BRANCH)
		require_invariant(flow, CELL_SR, SR_F);
	else if (info->opclass == OPCLASS_JUMP)
		track_jump(flow, insn, info);
	else if (info->opclass == OPCLASS_SYSTEM)
		track_system(flow, step, info->variant);
	else
		flow->failed = true; /* no loop waits with floating point or the MAC unit */
}

void flow_track_exception(struct flow *flow)
{
	flow->cells[CELL_ESR].tag = flow->cells[CELL_SR].tag;
	flow->cells[CELL_EPCR].tag = (struct bit_tag){ 0 };
	set_flags(flow, SR_DSX, false);
}

bool flow_track(struct flow *flow, const struct step_report *step)
{
	const struct insn *insn = &step->insn;
	const struct flow_cell *code = flow_find_cell(flow, step->physical_pc, false, false);

	flow->failed |= step->fetched && code && code->tag.varying;
	if (insn_info(insn)->format & OPERAND_MEMORY || insn_info(insn)->timing == TIMING_MFSPR ||
	    insn_info(insn)->timing == TIMING_MTSPR) {
		require_invariant(flow, insn->a, ALL_BITS);
		lose_track(flow, flow->cells[insn->a].tag.origin);
	}
	if (!step->exception)
		track_completed(flow, step);
	else if (step->exception == VECTOR_RANGE || step->exception == VECTOR_FLOATING_POINT ||
		 insn_is_jump(insn))
		flow->failed = true;
	flow->gpr[insn->d] = cpu_gpr(flow->machine->cpu, insn->d);
	return !flow->failed;
}
