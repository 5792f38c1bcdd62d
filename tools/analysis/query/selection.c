#include "tools/analysis/query/selection.h"

#include "support/trace/block.h"
#include "tools/analysis/common/keyed_vector.h"
#include "tools/analysis/query/keys.h"
#include "tools/analysis/query/rows.h"

/* The columns of a query that has a client (query.h). */
enum { TALLY_COLUMN, CODE_COLUMN, CONTEXT_COLUMN };

struct pending_call {
	uint64_t cycle;
	uint32_t arc;
};

struct code_sample {
	struct code_origin origin;
	uint32_t word;
};

/* A query, and an instruction for each value of its code column. */
struct code_query {
	struct query_client client;
	struct query *query;
	struct names *names;
	bool inlines;
	KEYED_VECTOR(struct code_sample) codes;
};

/* From this cycle on, calls are of this class (query.h). */
struct class_change {
	uint64_t cycle;
	uint32_t class;
};

struct class_changes {
	VECTOR_MEMBERS(struct class_change);
};

struct selection {
	struct profile *profile;
	struct code_query by_context, by_instruction, for_timeline;
	VECTOR(struct pending_call) calls; /* that the tracker has counted, ahead of the queries */
	size_t calls_seen;
	struct class_changes classes[MAX_CORES];
	VECTOR(bool) passing_classes;
};

static int64_t number_code(struct code_query *query, const void *key, size_t size,
			   const struct access *access)
{
	*keyed_at(&query->codes, key, size) =
		(struct code_sample){ access->origin, access->block->words[access->insn] };
	return query->codes.latest;
}

/* Code is alike if it lies in the same function, and in the same functions inlined there. */
static int64_t number_function(void *self, const struct access *access)
{
	struct code_query *query = self;
	const struct function *functions[1 + MAX_INLINE_DEPTH] = { names_function(query->names,
										  access->origin) };
	size_t inlined =
		query->inlines ? names_inlined(query->names, access->origin, functions + 1) : 0;

	return number_code(query, functions, (1 + inlined) * sizeof(const struct function *),
			   access);
}

static int64_t number_instruction(void *self, const struct access *access)
{
	struct code_origin origin = access->origin;
	const uint32_t key[] = { origin.program ? origin.program->number : UINT32_MAX,
				 origin.section, origin.address,
				 access->block->words[access->insn] };

	return number_code(self, key, sizeof(key), access);
}

static void note_call(void *self, uint32_t arc, uint64_t cycle)
{
	struct selection *selection = self;

	must_push(&selection->calls, (struct pending_call){ cycle, arc });
}

/* The fetch of the instruction that starts at the cycle, which lies in the step. */
static struct access fetch_at(const struct selection *selection, const struct block_batch *batch,
			      uint32_t step, const struct trace_block *block, uint64_t cycle)
{
	struct access access = { .bits = ACCESS_INSN, .block = block, .cycle = cycle };

	for (uint64_t at = batch->cycles[step]; at < cycle && access.insn + 1 < block->insn_count;
	     access.insn++) {
		struct totals cost = trace_block_totals(block, access.insn, access.insn + 1);

		at += totals_cycles(&cost);
	}
	access.address = access.pc = block->pc + 4 * access.insn;
	access.origin = origin_plus(names_origin(selection->profile->names, block), access.insn);
	return access;
}

static void note_class(struct selection *selection, struct access *access)
{
	uint32_t class = query_classify(selection->for_timeline.query, access);
	struct class_changes *classes = &selection->classes[selection->profile->replay->core];

	if (!classes->count || vector_last(classes)->class != class)
		must_push(classes, (struct class_change){ access->cycle, class });
}

/* A call passes the filter if the fetch of the callee's first instruction does. */
static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct selection *selection = self;
	const struct profile *profile = selection->profile;
	uint32_t step = range.first;

	if (selection->for_timeline.query) {
		struct trace_block block =
			chunk_block(profile->replay->chunk, batch->variants[step]);
		struct access access =
			fetch_at(selection, batch, step, &block, batch->cycles[step]);

		access.state.context = calls_contexts(profile->calls)[step];
		note_class(selection, &access);
	}
	for (; selection->calls_seen < selection->calls.count; selection->calls_seen++) {
		const struct pending_call *call = &selection->calls.items[selection->calls_seen];
		struct trace_block block;
		struct access access;

		if (call->cycle >= batch->cycles[range.end])
			return range.end;
		while (batch->cycles[step + 1] <= call->cycle)
			step++;
		block = chunk_block(profile->replay->chunk, batch->variants[step]);
		access = fetch_at(selection, batch, step, &block, call->cycle);
		access.state.context = tree_arc(profile->tree, call->arc)->to;
		query_tally(selection->by_context.query, &access, call->arc + 1);
		if (selection->for_timeline.query)
			note_class(selection, &access);
	}
	selection->calls.count = selection->calls_seen = 0;
	return range.end;
}

static bool attach(struct code_query *query, struct profile *profile,
		   const struct query_request *filter, struct query_client client,
		   struct error *err)
{
	const struct query_request request = { .where = filter->where,
					       .phases = filter->phases,
					       .client = &query->client };

	query->client = client;
	query->client.self = query;
	query->names = profile->names;
	query->inlines = profile->tree->inlines;
	query->query = query_create(&request, err);
	return query->query && query_attach(query->query, profile->replay, err);
}

static bool attach_all(struct selection *selection, const struct query_request *filter,
		       struct error *err)
{
	struct profile *profile = selection->profile;

	calls_listen(profile->calls, (struct call_listener){ note_call, selection });
	return attach(&selection->by_context, profile, filter,
		      (struct query_client){ number_function, .by_context = true }, err) &&
	       (!profile->instructions ||
		attach(&selection->by_instruction, profile, filter,
		       (struct query_client){ .code_value = number_instruction }, err)) &&
	       (!(profile->needs & NEEDS_TIMELINE) ||
		attach(&selection->for_timeline, profile, filter, (struct query_client){ 0 },
		       err)) &&
	       replay_observe(profile->replay,
			      &(struct replay_observer){ selection, .steps = see_steps }, err);
}

static struct totals totals_of(const uint64_t *counters)
{
	struct totals totals = { .instructions = counters[COUNTER_FETCHES],
				 .reads = counters[COUNTER_READS],
				 .writes = counters[COUNTER_WRITES],
				 .data_bytes =
					 counters[COUNTER_BYTES] - 4 * counters[COUNTER_FETCHES] };

	memcpy(totals.cycles, counters + COUNTER_CHARGES, sizeof(totals.cycles));
	memcpy(totals.event_counts, counters + COUNTER_EVENTS, sizeof(totals.event_counts));
	return totals;
}

static bool replace_contexts(struct selection *selection, struct error *err)
{
	const struct row_table *rows = query_rows(selection->by_context.query, err);
	struct call_tree *tree = calls_clear_costs(selection->profile->calls);

	for (uint32_t row = 0; rows && row < rows->count; row++) {
		const int64_t *tuple = rows_tuple(rows, row);
		struct totals cost = totals_of(rows_counters(rows, row));
		struct code_origin origin =
			selection->by_context.codes.items[tuple[CODE_COLUMN]].origin;

		if (tuple[TALLY_COLUMN])
			tree_add_calls(tree, (uint32_t)tuple[TALLY_COLUMN] - 1, cost.instructions);
		else
			tree_charge(tree, (uint32_t)tuple[CONTEXT_COLUMN], origin, &cost);
	}
	return rows != NULL;
}

static bool replace_instructions(struct selection *selection, struct error *err)
{
	const struct row_table *rows = query_rows(selection->by_instruction.query, err);
	struct instructions *instructions = selection->profile->instructions;

	instructions_clear_costs(instructions);
	for (uint32_t row = 0; rows && row < rows->count; row++) {
		const struct code_sample *code =
			&selection->by_instruction.codes.items[rows_tuple(rows, row)[CODE_COLUMN]];
		struct totals cost = totals_of(rows_counters(rows, row));

		instructions_charge(instructions, code->origin, code->word, &cost);
	}
	return rows != NULL;
}

static bool passes_at(void *self, struct core_time start)
{
	const struct selection *selection = self;
	const struct class_changes *classes = &selection->classes[start.core];
	size_t low = 0, high = classes->count;
	uint32_t class;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		*(classes->items[middle].cycle <= start.cycle ? &low : &high) = middle;
	}
	class = classes->count ? classes->items[low].class : 0;
	return class < selection->passing_classes.count && selection->passing_classes.items[class];
}

static bool thin_timeline(struct selection *selection, struct error *err)
{
	const struct row_table *rows = query_rows(selection->for_timeline.query, err);

	if (!rows)
		return false;
	for (uint32_t row = 0; row < rows->count; row++) {
		size_t class = (size_t)rows_tuple(rows, row)[TALLY_COLUMN];

		*must_at(&selection->passing_classes, class) = class != 0;
	}
	timeline_keep(&selection->profile->timeline, passes_at, selection);
	return true;
}

static bool replace_costs(void *self, struct error *err)
{
	struct selection *selection = self;

	return replace_contexts(selection, err) &&
	       (!selection->by_instruction.query || replace_instructions(selection, err)) &&
	       (!selection->for_timeline.query || thin_timeline(selection, err));
}

static void close_query(struct code_query *query)
{
	query_destroy(query->query);
	keyed_free(&query->codes);
}

bool profile_run_selected(struct profile *profile, const struct query_request *filter,
			  struct error *err)
{
	struct selection selection = { .profile = profile };
	bool done = attach_all(&selection, filter, err) &&
		    profile_run_edited(profile, replace_costs, &selection, err);

	calls_listen(profile->calls, (struct call_listener){ 0 });
	close_query(&selection.by_context);
	close_query(&selection.by_instruction);
	close_query(&selection.for_timeline);
	vector_free(&selection.calls);
	for (uint32_t core = 0; core < MAX_CORES; core++)
		vector_free(&selection.classes[core]);
	vector_free(&selection.passing_classes);
	return done;
}
