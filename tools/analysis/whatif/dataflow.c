#include "tools/analysis/whatif/dataflow.h"

#include "cpu/isa/spr.h"
#include "tools/analysis/common/alloc.h"

enum { PERFORMANCE_COUNTERS = 8, MOST_COUNTED = 1 << 15, NOP_READS_CYCLES = 6 };

static uint64_t mix(uint64_t a, uint64_t b)
{
	uint64_t hash = (a ^ (a >> 29)) * UINT64_C(0xbf58476d1ce4e5b9) + b + 1;

	return (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
}

static struct symbol_value symbol_of(uint64_t kind, uint64_t which)
{
	return (struct symbol_value){ .symbol = mix(kind, which) };
}

enum { SYMBOL_OF_REGISTER = 1, SYMBOL_OF_MEMORY, SYMBOL_OF_WORD };

void dataflow_restart(struct dataflow *flow)
{
	for (uint32_t i = 0; i < ARRAY_LENGTH(flow->registers); i++)
		flow->registers[i] = symbol_of(SYMBOL_OF_REGISTER, i);
	flow->registers[0] = (struct symbol_value){ .constant = known(0) };
	intern_clear(&flow->addresses);
	flow->stored.count = flow->input_count = 0;
	dataflow_take_summary(flow);
}

void dataflow_free(struct dataflow *flow)
{
	intern_clear(&flow->addresses);
	vector_free(&flow->stored);
}

struct flow_summary dataflow_take_summary(struct dataflow *flow)
{
	struct flow_summary summary = flow->summary;

	flow->summary = (struct flow_summary){ 0 };
	return summary;
}

/* A path has the addresses of words. The offset in the instruction tells their parts apart. */
static uint32_t place_of(const struct insn *insn, uint32_t paddr)
{
	return (paddr & ~3U) | (datum_bytes(insn_datum(insn)) < 4 ? insn->immediate & 3 : 0);
}

static struct symbol_value as_input(struct dataflow *flow, struct symbol_value value)
{
	value.inputs = UINT64_C(1) << flow->input_count++ % 64;
	return value;
}

static struct symbol_value load(struct dataflow *flow, const struct insn *insn, uint32_t paddr)
{
	uint32_t place = place_of(insn, paddr);
	uint32_t number = intern_find(&flow->addresses, &place, sizeof(place));
	bool is_device = memsys_is_device(flow->memsys, paddr & ~3U);

	if (is_device)
		flow->summary.device = paddr;
	if (is_device || is_tick_counter(&flow->counters, paddr))
		return as_input(flow, symbol_of(SYMBOL_OF_MEMORY, place));
	return number == INTERN_FAILED ? symbol_of(SYMBOL_OF_MEMORY, place)
				       : flow->stored.items[number];
}

static void store(struct dataflow *flow, const struct insn *insn, uint32_t paddr)
{
	uint32_t place = place_of(insn, paddr);
	uint32_t number = must_intern(&flow->addresses, &place, sizeof(place));

	*must_at(&flow->stored, number) = flow->registers[insn->b];
	flow->summary.stores = mix(flow->summary.stores, flow->registers[insn->b].symbol);
	flow->summary.writes_device |= memsys_is_device(flow->memsys, paddr & ~3U);
}

bool insn_may_read_clock(const struct insn *insn, struct known base)
{
	uint32_t spr = base.value | insn->immediate;

	if (insn->opcode == OP_nop)
		return insn->immediate == NOP_READS_CYCLES;
	if (insn->opcode != OP_mfspr)
		return false;
	if (!base.is_known && !(insn->immediate >> SPR_GROUP_SHIFT))
		return true;
	return spr == SPR_TTCR || spr == SPR_TTMR || spr == SPR_PICSR ||
	       spr - SPR_PCCR0 < PERFORMANCE_COUNTERS;
}

/* The result of an instruction that accesses no memory. */
static struct symbol_value compute(struct dataflow *flow, const struct insn *insn, uint32_t pc)
{
	const struct symbol_value *a = &flow->registers[insn->a], *b = &flow->registers[insn->b];
	struct symbol_value result = symbol_of(SYMBOL_OF_WORD, insn->word);
	uint64_t reads = insn->opcode == OP_mfspr ? 0 : insn_reads(insn);

	for (uint32_t i = 0; reads >> i; i++) {
		if (!(reads >> i & 1))
			continue;
		result.symbol = mix(result.symbol, flow->registers[i].symbol);
		result.inputs |= flow->registers[i].inputs;
	}
	if (insn->opcode == OP_addi || (insn->opcode == OP_ori && !insn->immediate))
		result.symbol = a->symbol + (uint64_t)(int32_t)insn->immediate;
	else if (insn->opcode == OP_add || (insn->opcode == OP_or && (!insn->a || !insn->b)))
		result.symbol = a->symbol + b->symbol;
	else if (insn->opcode == OP_or && insn->a == insn->b)
		result.symbol = a->symbol;
	result.constant = insn_fold(insn, pc, a->constant, b->constant);
	return insn_may_read_clock(insn, a->constant) ? as_input(flow, result) : result;
}

static void run_insn(struct dataflow *flow, const struct insn *insn, uint32_t pc,
		     const uint32_t *paddr)
{
	struct flow_summary *summary = &flow->summary;
	struct symbol_value result = compute(flow, insn, pc);
	uint64_t writes = insn->opcode == OP_mtspr ? 0 : insn_writes(insn);

	if (paddr) {
		summary->addresses = mix(summary->addresses, flow->registers[insn->a].symbol);
		if (insn_access(insn) & ACCESS_WRITE)
			store(flow, insn, *paddr);
		else
			result = load(flow, insn, *paddr);
	} else if (insn_is_jump(insn)) {
		summary->branches = mix(summary->branches, result.symbol);
		if (result.inputs && insn_info(insn)->opclass == OPCLASS_BRANCH) {
			summary->test_inputs = result.inputs;
			summary->test_pc = pc;
		}
	} else if (insn->opcode == OP_nop && result.inputs) {
		writes = 1 << RETURN_VALUE;
	}
	for (uint32_t i = 1; writes >> i; i++)
		if (writes >> i & 1)
			flow->registers[i] = result;
}

const uint32_t *dataflow_run_step(struct dataflow *flow, const uint32_t *step)
{
	const struct path_code *code = step_code(flow->codes, *step);
	const uint32_t *operand = step + 1, *end = operand + code->operand_count;

	for (uint32_t i = 0; code->kind == CODE_BLOCK && i < code->insn_count; i++) {
		run_insn(flow, &code->insns[i].decoded, code->pc + 4 * i,
			 code->insns[i].access && operand < end ? operand++ : NULL);
		flow->summary.instructions++;
	}
	return end;
}

struct tick_counters dataflow_counted_words(const struct dataflow *flow)
{
	struct tick_counters counters = { .count = 0 };

	for (uint32_t i = 0; i < flow->stored.count && counters.count < MOST_TICK_COUNTERS; i++) {
		const uint32_t place = *(const uint32_t *)intern_data(&flow->addresses, i);
		uint64_t added =
			flow->stored.items[i].symbol - symbol_of(SYMBOL_OF_MEMORY, place).symbol;

		if (added && added < MOST_COUNTED)
			counters.paddrs[counters.count++] = place & ~3U;
	}
	return counters;
}
