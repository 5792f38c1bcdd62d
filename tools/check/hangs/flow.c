#include "tools/check/hangs/flow.h"

#include "cpu/core/spr.h"
#include "cpu/core/tick.h"

enum { ARITHMETIC_FLAGS = SR_CY | SR_OV, HARMLESS_SR = SR_F | ARITHMETIC_FLAGS | SR_DSX };

static void note_test(struct flow *flow, struct origin origin)
{
	if (origin.bits)
		flow->sources[origin.source].tested |= rotate_left(origin.bits, -origin.rotation);
}

/* Where a device's bits can be followed no further, any of them may come to be tested. */
static void lose_track(struct flow *flow, struct origin origin)
{
	if (origin.bits && flow->sources[origin.source].kind == SOURCE_DEVICE)
		note_test(flow, origin);
}

static struct tag read_source(struct flow *flow, struct source source)
{
	uint32_t i = 0;

	if (source.kind == SOURCE_MEMORY && flow->in_interrupt)
		return (struct tag){ 0 };
	while (i < flow->source_count &&
	       (flow->sources[i].kind != source.kind || flow->sources[i].address != source.address))
		i++;
	if (source.kind == SOURCE_MEMORY && i >= FLOW_SOURCES / 2 && i == flow->source_count)
		return (struct tag){ 0 };
	if (i == FLOW_SOURCES) {
		flow->lost = true;
		return (struct tag){ 0 };
	}
	source.in_interrupt = flow->in_interrupt;
	if (i == flow->source_count)
		flow->sources[flow->source_count++] = source;
	if (flow->sources[i].in_interrupt && !flow->in_interrupt)
		flow->sources[i].pc = source.pc;
	flow->sources[i].in_interrupt &= flow->in_interrupt;
	return (struct tag){ .origin = { low_bits(source.size), (uint8_t)i, 0 } };
}

static void require_steady(struct flow *flow, uint32_t cell, uint32_t bits)
{
	flow->lost |= (flow->cells[cell].tag.unsteady & bits) != 0;
}

static void set_flags(struct flow *flow, uint32_t flags, bool unsteady)
{
	struct tag *sr = &flow->cells[CELL_SR].tag;

	sr->unsteady = (sr->unsteady & ~flags) | (unsteady ? flags : 0);
}

struct operand_value {
	uint32_t value;
	struct tag tag;
};

static struct operand_value second_operand(const struct flow *flow, const struct insn *insn)
{
	if (insn_info(insn)->format & OPERAND_B)
		return (struct operand_value){ flow->gpr[insn->b], flow->cells[insn->b].tag };
	return (struct operand_value){ .value = insn->immediate };
}

/* Every bit of the result may depend on every bit of the operands. */
static struct tag mix(struct flow *flow, struct tag a, struct tag b)
{
	lose_track(flow, a.origin);
	lose_track(flow, b.origin);
	return (struct tag){ .unsteady = a.unsteady | b.unsteady ? ALL_BITS : 0 };
}

static struct tag merge(struct flow *flow, struct tag a, struct tag b)
{
	bool prefers_b =
		b.origin.bits && (!a.origin.bits || flow->sources[b.origin.source].kind >
							    flow->sources[a.origin.source].kind);

	lose_track(flow, prefers_b ? a.origin : b.origin);
	return (struct tag){ a.unsteady | b.unsteady, prefers_b ? b.origin : a.origin };
}

/* The bits that do not force the result of an AND to 0, whatever the other operand is. */
static uint32_t open_bits(const struct flow *flow, uint32_t value, struct tag tag)
{
	bool from_device =
		tag.origin.bits && flow->sources[tag.origin.source].kind == SOURCE_DEVICE;

	return value | tag.unsteady | (from_device ? tag.origin.bits : 0);
}

static struct tag follow_and(struct flow *flow, const struct insn *insn)
{
	struct tag a = flow->cells[insn->a].tag;
	struct operand_value b = second_operand(flow, insn);

	return merge(flow, tag_select(a, open_bits(flow, b.value, b.tag), 0),
		     tag_select(b.tag, open_bits(flow, flow->gpr[insn->a], a), 0));
}

static struct tag follow_logic(struct flow *flow, const struct insn *insn, enum logic kind)
{
	struct tag a = flow->cells[insn->a].tag;
	struct operand_value b = second_operand(flow, insn);
	struct tag result;

	if (kind == LOGIC_AND)
		return follow_and(flow, insn);
	if (kind == LOGIC_OR || kind == LOGIC_XOR)
		return merge(flow, a, b.tag);
	if ((kind == LOGIC_SLL || kind == LOGIC_SRL || kind == LOGIC_SRA) && !b.tag.unsteady) {
		lose_track(flow, b.tag.origin);
		return tag_shift(a, kind, b.value % 32);
	}
	result = mix(flow, a, b.tag);
	if (kind == LOGIC_CMOV && flow->cells[CELL_SR].tag.unsteady & SR_F)
		result.unsteady = ALL_BITS;
	return result;
}

static struct tag follow_arithmetic(struct flow *flow, const struct insn *insn, enum arith kind)
{
	struct tag a = flow->cells[insn->a].tag;
	struct tag result = mix(flow, a, second_operand(flow, insn).tag);

	if (kind == ARITH_ADDC && flow->cells[CELL_SR].tag.unsteady & SR_CY)
		result.unsteady = ALL_BITS;
	/* The others set only one of the two flags. */
	if (kind == ARITH_ADD || kind == ARITH_ADDC || kind == ARITH_SUB || result.unsteady)
		set_flags(flow, ARITHMETIC_FLAGS, result.unsteady);
	flow->lost |= result.unsteady && cpu_spr(flow->machine->cpu, SPR_SR) & SR_OVE;
	return result;
}

static void follow_comparison(struct flow *flow, const struct insn *insn, enum compare kind)
{
	struct tag a = flow->cells[insn->a].tag;
	struct operand_value b = second_operand(flow, insn);
	bool tests_sign = (kind == COMPARE_LTS || kind == COMPARE_GES) && !b.value;

	if (tests_sign && a.origin.bits)
		a.origin.bits = SIGN_BIT >> __builtin_clz(a.origin.bits);
	note_test(flow, a.origin);
	note_test(flow, b.tag.origin);
	set_flags(flow, SR_F, a.unsteady | b.tag.unsteady);
}

/* Flash that takes commands is memory to a load, and a device to a store. */
static bool is_device(const struct flow *flow, uint32_t address, bool is_write)
{
	const struct region *region = bus_find(&flow->machine->bus, address);

	return !region_is_plain(region) || (is_write && region->write);
}

/* Of an access's bits within their big-endian word. */
static uint32_t lane_shift(uint32_t address, uint32_t size)
{
	return 8 * (4 - size - address % 4);
}

static struct tag follow_load(struct flow *flow, const struct step_report *step)
{
	enum datum datum = insn_datum(&step->insn);
	uint32_t size = datum & ~DATUM_SIGNED;
	uint32_t physical = step->physical_address;
	const struct cell *cell = flow_find_cell(flow, physical & ~3U, false, false);

	if (cell)
		return tag_extend(tag_select(cell->tag, ALL_BITS, 32 - lane_shift(physical, size)),
				  datum);
	return read_source(
		flow,
		(struct source){
			.kind = is_device(flow, physical, false) ? SOURCE_DEVICE : SOURCE_MEMORY,
			.address = step->address,
			.physical_address = physical,
			.size = size,
			.pc = step->pc,
			.value = cpu_gpr(flow->machine->cpu, step->insn.d) & low_bits(size) });
}

static void follow_store(struct flow *flow, const struct step_report *step)
{
	uint32_t size = insn_datum(&step->insn);
	uint32_t physical = step->physical_address;
	uint32_t shift = lane_shift(physical, size);
	struct cell *cell = is_device(flow, physical, true)
				    ? NULL
				    : flow_find_cell(flow, physical & ~3U, false, true);

	flow->lost |= !cell;
	if (cell)
		cell->tag = merge(flow,
				  tag_select(flow->cells[step->insn.b].tag, low_bits(size), shift),
				  tag_select(cell->tag, ~(low_bits(size) << shift), 0));
}

static bool timer_has_stopped(const struct cpu *cpu)
{
	uint32_t ttmr = cpu_spr(cpu, SPR_TTMR);
	enum tick_mode mode = ttmr >> TTMR_MODE_SHIFT;

	return mode == TICK_STOPPED ||
	       (mode == TICK_ONE_SHOT && !((ttmr ^ cpu_spr(cpu, SPR_TTCR)) & TTMR_PERIOD));
}

static struct tag follow_spr_read(struct flow *flow, const struct step_report *step)
{
	const struct cpu *cpu = flow->machine->cpu;
	uint32_t number = step->address;
	uint32_t group = number >> SPR_GROUP_SHIFT;
	const struct cell *cell = flow_find_cell(flow, number, true, false);

	if (group == GROUP_COUNTERS || group == GROUP_DEBUG ||
	    (number == SPR_TTCR && (cell || !timer_has_stopped(cpu))))
		return (struct tag){ .unsteady = ALL_BITS };
	if (cell)
		return cell->tag;
	return read_source(flow, (struct source){ .kind = SOURCE_SPR,
						  .address = number,
						  .size = 4,
						  .pc = step->pc,
						  .value = cpu_gpr(cpu, step->insn.d) });
}

static void follow_spr_write(struct flow *flow, const struct step_report *step)
{
	uint32_t number = step->address;
	bool only_holds = number == SPR_EPCR || number == SPR_EEAR || number == SPR_ESR ||
			  (number >= SPR_GPR0 + FLOW_GPRS && !(number >> SPR_GROUP_SHIFT));
	struct cell *cell = flow_find_cell(flow, number, true, true);

	if (!only_holds)
		require_steady(flow, step->insn.b,
			       number == SPR_SR ? ALL_BITS ^ HARMLESS_SR : ALL_BITS);
	if (cell)
		cell->tag = flow->cells[step->insn.b].tag;
	flow->lost |= number - SPR_GPR0 < FLOW_GPRS;
}

static void follow_hook(struct flow *flow, uint32_t k)
{

	flow->lost |= k == NOP_REPORT || k == NOP_PUTC || k == NOP_MARK;
	if (k == NOP_CYCLES || k == NOP_RANDOM)
		flow->cells[RETURN_VALUE].tag = (struct tag){ .unsteady = ALL_BITS };
	if (k == NOP_CYCLES)
		flow->cells[RETURN_VALUE_2].tag = flow->cells[RETURN_VALUE].tag;
	flow->gpr[RETURN_VALUE] = cpu_gpr(flow->machine->cpu, RETURN_VALUE);
	flow->gpr[RETURN_VALUE_2] = cpu_gpr(flow->machine->cpu, RETURN_VALUE_2);
}

static void follow_system(struct flow *flow, const struct step_report *step, enum system kind)
{
	if (kind == SYSTEM_FROM_SPR) {
		flow->cells[step->insn.d].tag = follow_spr_read(flow, step);
	} else if (kind == SYSTEM_TO_SPR) {
		follow_spr_write(flow, step);
	} else if (kind == SYSTEM_NOP && step->insn.immediate) {
		follow_hook(flow, step->insn.immediate);
	} else if (kind == SYSTEM_RETURN) {
		require_steady(flow, CELL_EPCR, ALL_BITS);
		require_steady(flow, CELL_ESR, ~HARMLESS_SR);
		flow->cells[CELL_SR].tag = flow->cells[CELL_ESR].tag;
	}
}

static void follow_jump(struct flow *flow, const struct insn *insn, const struct insn_info *info)
{
	if (info->format & OPERAND_B) {
		require_steady(flow, insn->b, ALL_BITS);
		lose_track(flow, flow->cells[insn->b].tag.origin);
	}
	if (info->variant == JUMP_LINK) {
		flow->cells[LINK_REGISTER].tag = (struct tag){ 0 };
		flow->gpr[LINK_REGISTER] = cpu_gpr(flow->machine->cpu, LINK_REGISTER);
	}
}

static void follow_completed(struct flow *flow, const struct step_report *step)
{
	const struct insn *insn = &step->insn;
	const struct insn_info *info = insn_info(insn);
	struct tag *result = &flow->cells[insn->d].tag;

	if (step->access & ACCESS_READ)
		*result = follow_load(flow, step);
	else if (step->access & ACCESS_WRITE)
		follow_store(flow, step);
	else if (info->opclass == OPCLASS_ARITH)
		*result = follow_arithmetic(flow, insn, info->variant);
	else if (info->opclass == OPCLASS_LOGIC)
		*result = follow_logic(flow, insn, info->variant);
	else if (info->opclass == OPCLASS_EXTEND)
		*result = tag_extend(flow->cells[insn->a].tag, info->variant);
	else if (info->opclass == OPCLASS_CONSTANT)
		*result = (struct tag){ 0 };
	else if (info->opclass == OPCLASS_COMPARE)
		follow_comparison(flow, insn, info->variant);
	else if (info->opclass == OPCLASS_BRANCH)
		require_steady(flow, CELL_SR, SR_F);
	else if (info->opclass == OPCLASS_JUMP)
		follow_jump(flow, insn, info);
	else if (info->opclass == OPCLASS_SYSTEM)
		follow_system(flow, step, info->variant);
	else
		flow->lost = true; /* no loop waits with floating point or the MAC unit */
}

void flow_follow_exception(struct flow *flow)
{
	flow->cells[CELL_ESR].tag = flow->cells[CELL_SR].tag;
	flow->cells[CELL_EPCR].tag = (struct tag){ 0 };
	set_flags(flow, SR_DSX, false);
}

bool flow_follow(struct flow *flow, const struct step_report *step)
{
	const struct insn *insn = &step->insn;
	const struct cell *code = flow_find_cell(flow, step->physical_pc, false, false);

	flow->lost |= step->fetched && code && code->tag.unsteady;
	if (insn_info(insn)->format & OPERAND_MEMORY || insn_info(insn)->timing == TIMING_MFSPR ||
	    insn_info(insn)->timing == TIMING_MTSPR) {
		require_steady(flow, insn->a, ALL_BITS);
		lose_track(flow, flow->cells[insn->a].tag.origin);
	}
	if (!step->exception)
		follow_completed(flow, step);
	else if (step->exception == VECTOR_RANGE || step->exception == VECTOR_FLOATING_POINT ||
		 insn_is_jump(insn))
		flow->lost = true;
	flow->gpr[insn->d] = cpu_gpr(flow->machine->cpu, insn->d);
	return !flow->lost;
}
