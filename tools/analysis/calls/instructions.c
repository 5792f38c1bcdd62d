#include "tools/analysis/calls/instructions.h"

#include "cpu/isa/decode.h"
#include "support/trace/block.h"
#include "tools/analysis/calls/block_exit.h"
#include "tools/analysis/common/keyed_vector.h"

/* How one code, a distinct block of the chunk (support/trace/chunk.h), was entered and left. */
struct code_record {
	struct block_exit leaving;
	uint32_t pc, flags;
	uint32_t first, count; /* in `numbers` */
	uint32_t branch;       /* the number of the instruction that makes the exit */
	uint32_t outcomes[2];  /* not taken, taken */
	bool entered[2];       /* [1] by a jump, [0] in any other way */
};

/* Where one core is. */
struct position {
	struct code_record *pending; /* the code whose exit's target has not run yet */
	struct code_record kept;     /* a copy, for when the pending code is in another chunk */
	uint32_t last_insn, last_flags;
	bool has_run;
	bool slot_is_due;
};

struct instructions {
	struct replay *replay;
	struct names *names;
	KEYED_VECTOR(struct instruction) all; /* `finish` sorts it and drops the keys */
	VECTOR(struct code_record) records;   /* by code */
	VECTOR(uint32_t) numbers; /* for each instruction of each code, its index in `all` */
	const struct code_record *latest; /* the last code run, until note_latest reads it */
	struct position *at, cores[MAX_CORES];
};

bool word_is_branch(uint32_t word)
{
	struct insn insn = decode(word);

	return insn_info(&insn)->opclass == OPCLASS_BRANCH;
}

static struct instruction *insn_numbered(const struct instructions *table, uint32_t number)
{
	return &table->all.items[number];
}

static struct code_record *record_of(const struct instructions *table,
				     const struct chunk_code *code)
{
	return &table->records.items[code - table->replay->chunk->codes];
}

static const uint32_t *numbers_of(const struct instructions *table,
				  const struct code_record *record)
{
	return &table->numbers.items[record->first];
}

static uint32_t program_number(struct code_origin origin)
{
	return origin.program ? origin.program->number : UINT32_MAX;
}

static uint32_t number_insn(struct instructions *table, const struct instruction *insn)
{
	uint32_t key[] = { program_number(insn->origin), insn->origin.section, insn->origin.address,
			   insn->word };
	struct instruction *kept = keyed_at(&table->all, key, sizeof(key));

	if (!kept->function) {
		*kept = *insn;
		kept->function = names_function(table->names, insn->origin);
	}
	return table->all.latest;
}

static void add_record(struct instructions *table, const struct trace_block *block)
{
	struct code_origin origin = names_origin(table->names, block);
	struct code_record record = { .leaving = block_exit_of(block, origin),
				      .pc = block->pc,
				      .flags = block->flags,
				      .first = table->numbers.count,
				      .count = block->insn_count };
	uint32_t number = 0;

	for (uint32_t i = 0; i < block->insn_count; i++) {
		struct instruction insn = { .origin = origin_plus(origin, i),
					    .word = block->words[i],
					    .pc = block->pc + 4 * i };
		uint32_t before = number;

		/* A failed fetch is an attempt at the instruction that should have been there. */
		if (i + 1 == block->insn_count && block->flags & BLOCK_FETCH_FAULT)
			origin_word(insn.origin, &insn.word);
		number = number_insn(table, &insn);
		must_push(&table->numbers, number);
		if (i == record.leaving.index)
			record.branch = number;
		if (i)
			insn_numbered(table, before)->next_word = insn.word;
	}
	if ((record.leaving.jumps && !record.leaving.awaits_slot) ||
	    record.leaving.transfer.kind == TRANSFER_RESUME)
		insn_numbered(table, number)->ends_block = true;
	must_push(&table->records, record);
}

static void begin_chunk(void *self, const struct chunk *chunk)
{
	struct instructions *table = self;

	table->records.count = table->numbers.count = 0;
	for (uint32_t i = 0; i < chunk->code_count; i++)
		add_record(table, &chunk->codes[i].block);
}

static void note_outcome(struct code_record *from, uint32_t pc)
{
	from->outcomes[pc != from->leaving.transfer.return_address]++;
}

static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct instructions *table = self;
	const struct replay_variant *variants = table->replay->variants;
	struct code_record *records = table->records.items, *from = table->at->pending,
			   *record = NULL;
	const uint32_t *steps = batch->variants;
	bool slot_is_due = table->at->slot_is_due;

	for (uint32_t i = range.first; i < range.end; i++) {
		record = &records[variants[steps[i]].code];
		if (UNLIKELY(slot_is_due)) {
			insn_numbered(table, numbers_of(table, record)[0])->ends_block = true;
			slot_is_due = false;
			continue;
		}
		note_outcome(from, record->pc);
		record->entered[from->leaving.jumps] = true;
		from = record;
		slot_is_due = record->leaving.awaits_slot;
	}
	table->latest = record;
	table->at->pending = from;
	table->at->slot_is_due = slot_is_due;
	return range.end;
}

static void flush_outcomes(struct instructions *table, struct code_record *record)
{
	if (record->leaving.branches) {
		insn_numbered(table, record->branch)->not_taken += record->outcomes[0];
		insn_numbered(table, record->branch)->taken += record->outcomes[1];
	}
	record->outcomes[0] = record->outcomes[1] = 0;
}

static void note_latest(struct instructions *table)
{
	const struct code_record *record = table->latest;

	if (!record)
		return;
	table->at->last_insn = numbers_of(table, record)[record->count - 1];
	table->at->last_flags = record->flags;
	table->at->has_run = true;
	table->latest = NULL;
}

/* The start of a handler counts as the target of a jump. */
static void await_start(struct instructions *table)
{
	flush_outcomes(table, &table->at->kept);
	table->at->kept = (struct code_record){ .leaving = { .pc = UINT32_MAX, .jumps = true } };
	table->at->pending = &table->at->kept;
	table->at->slot_is_due = false;
}

/*
 * Takes back the attempts that an exception undid. Until `finish`, `executions` holds only this
 * correction.
 */
static void take_exception(struct instructions *table, uint32_t epcr)
{
	struct code_record *from = table->at->pending;
	bool faulted = table->at->last_flags & (BLOCK_FETCH_FAULT | BLOCK_DATA_FAULT);
	bool jump_repeats =
		from->leaving.jumps && (table->at->slot_is_due || from->leaving.pc == epcr);

	if (from->count && jump_repeats && from->branch != table->at->last_insn)
		insn_numbered(table, from->branch)->executions--;
	if (from->count && (jump_repeats || faulted))
		insn_numbered(table, table->at->last_insn)->executions--;
	else
		note_outcome(from, epcr);
	await_start(table);
}

static void see_event(void *self, const struct trace_event *event)
{
	struct instructions *table = self;

	note_latest(table);
	if (event->kind == TRACE_EXCEPTION)
		take_exception(table, event->values[1]);
	else if (event->kind == TRACE_CORE)
		table->at = &table->cores[event->values[0]];
	else if (event->kind == TRACE_IDLE && table->at->has_run)
		insn_numbered(table, table->at->last_insn)->cost.cycles[CAUSE_IDLE] +=
			trace_idle_cycles(event);
}

static void charge_variant(struct instructions *table, const struct chunk_variant *variant,
			   uint64_t runs)
{
	const struct trace_block *block = &variant->code->block;
	const uint32_t *numbers = numbers_of(table, record_of(table, variant->code));

	for (uint32_t i = 0; i < block->insn_count; i++) {
		struct totals *cost = &insn_numbered(table, numbers[i])->cost;

		cost->instructions += runs;
		cost->cycles[CAUSE_ISSUE] += runs;
		cost->reads += block->accesses[i] & ACCESS_READ ? runs : 0;
		cost->writes += block->accesses[i] & ACCESS_WRITE ? runs : 0;
		cost->data_bytes += block->accesses[i] / ACCESS_8 * runs;
	}
	for (uint32_t i = 0; i < variant->charge_count; i++) {
		const struct charge *charge = &variant->charges[i];
		struct totals *cost = &insn_numbered(table, numbers[charge->insn])->cost;

		if (charge->what < CAUSE_COUNT)
			cost->cycles[charge->what] += runs * charge->amount;
		else
			cost->event_counts[charge->what - CAUSE_COUNT] += runs * charge->amount;
	}
}

static void end_chunk(void *self, const struct chunk *chunk)
{
	struct instructions *table = self;

	note_latest(table);
	for (uint32_t i = 0; i < chunk->variant_count; i++)
		charge_variant(table, &chunk->variants[i], table->replay->variants[i].runs);
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		struct code_record *record = record_of(table, &chunk->codes[i]);

		flush_outcomes(table, record);
		insn_numbered(table, numbers_of(table, record)[0])->is_target |=
			record->entered[true];
	}
	for (struct position *at = table->cores; at < table->cores + MAX_CORES; at++) {
		flush_outcomes(table, &at->kept);
		at->kept = *at->pending;
		at->pending = &at->kept;
	}
}

static int compare_origins(struct code_origin a, struct code_origin b)
{
	if (a.program != b.program)
		return program_number(a) < program_number(b) ? -1 : 1;
	if (a.section != b.section)
		return a.section < b.section ? -1 : 1;
	return (a.address > b.address) - (a.address < b.address);
}

static int by_origin(const void *left, const void *right)
{
	const struct instruction *a = left, *b = right;
	int order = compare_origins(a->origin, b->origin);

	return order ? order : (a->word > b->word) - (a->word < b->word);
}

/* Code without a symbol belongs to the nearest address below it at which such code was entered. */
static void name_by_entries(struct instructions *table)
{
	const struct function *entered = NULL;

	for (uint32_t i = 0; i < table->all.count; i++) {
		struct instruction *insn = insn_numbered(table, i);
		const struct function *here;

		if (insn->function->symbol || (entered && entered->program != insn->origin.program))
			entered = NULL;
		if (insn->function->symbol)
			continue;
		here = names_find_entered(table->names, insn->origin);
		entered = here ? here : entered;
		insn->function = entered ? entered : insn->function;
	}
}

static void finish(void *self)
{
	struct instructions *table = self;

	intern_clear(&table->all.keys);
	for (uint32_t i = 0; i < table->all.count; i++)
		insn_numbered(table, i)->executions += insn_numbered(table, i)->cost.instructions;
	vector_sort(&table->all, by_origin);
	name_by_entries(table);
}

static void close_tracker(void *self)
{
	struct instructions *table = self;

	keyed_free(&table->all);
	vector_free(&table->records);
	vector_free(&table->numbers);
}

static bool open_tracker(void *self, struct replay *replay, struct error *err)
{
	struct instructions *table = self;

	table->replay = replay;
	table->names = replay_tracker(replay, &names_tracker, err);
	for (uint32_t core = MAX_CORES; core--;) {
		table->at = &table->cores[core];
		await_start(table);
	}
	return table->names != NULL;
}

const struct tracker_type instructions_tracker = {
	sizeof(struct instructions),
	open_tracker,
	close_tracker,
	{ .begin_chunk = begin_chunk,
	  .steps = see_steps,
	  .event = see_event,
	  .end_chunk = end_chunk,
	  .finish = finish },
};

struct names *instructions_names(const struct instructions *instructions)
{
	return instructions->names;
}

const struct instruction *instructions_all(const struct instructions *instructions, size_t *count)
{
	*count = instructions->all.count;
	return instructions->all.items;
}

const struct instruction *instructions_at(const struct instructions *instructions,
					  struct code_origin origin, size_t *count)
{
	size_t total, low = 0;
	const struct instruction *all = instructions_all(instructions, &total);

	for (size_t high = total; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (compare_origins(all[middle].origin, origin) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	*count = 0;
	while (low + *count < total && compare_origins(all[low + *count].origin, origin) == 0)
		++*count;
	return *count ? all + low : NULL;
}

void instructions_clear_costs(struct instructions *instructions)
{
	for (uint32_t i = 0; i < instructions->all.count; i++) {
		struct instruction *insn = insn_numbered(instructions, i);

		insn->executions = insn->taken = insn->not_taken = 0;
		insn->cost = (struct totals){ 0 };
	}
}

/* A failed fetch has no word, and counts for the first instruction at its origin. */
void instructions_charge(struct instructions *instructions, struct code_origin origin,
			 uint32_t word, const struct totals *cost)
{
	size_t count;
	const struct instruction *first = instructions_at(instructions, origin, &count);

	if (!count)
		return;
	while (--count && first[count].word != word)
		continue;
	totals_add(&instructions->all.items[first - instructions->all.items + count].cost, cost, 1);
}
