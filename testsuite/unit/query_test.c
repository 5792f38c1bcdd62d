/* The engine's short cuts against a count that takes each access and each cycle by itself. */
#include "support/trace/block.h"
#include "testsuite/unit/recording_script.h"
#include "tools/analysis/query/query.h"

#include "testsuite/unit/harness.h"

enum { BANKS = 4, STRETCHES = 8, FRAMES = 3, METRICS = 4 };
enum { ACCESSES, CYCLES, DMISS, MISPREDICTIONS };

#define STRETCH (UINT64_C(1) << 31)
#define LIMIT 0x90000000

static const char *const metric_names[] = { "accesses", "cycles", "dmiss", "mispredictions" };

/* Which keys a trial has. One that it lacks is a constant 0. */
struct trial {
	bool by_address, by_time, by_mapping;
	const char *finer; /* further keys, whose rows must add up to the same */
	bool by_pc;	   /* gives the bank, in place of the address */
};

struct count {
	struct trial trial;
	uint64_t cycle;
	uint32_t last_pc, last_frame;
	bool has_run;
	uint64_t rows[BANKS][STRETCHES][FRAMES][METRICS], ignored[METRICS];
	struct page_map map;
};

static uint64_t *row_of(struct count *count, uint32_t address, uint32_t frame, uint64_t cycle)
{
	struct trial trial = count->trial;

	if (trial.by_address && address >= LIMIT)
		return count->ignored;
	if (trial.by_pc)
		address = count->last_pc << 4;
	return count->rows[trial.by_address ? address >> 6 & 3 : 0]
			  [trial.by_time ? cycle / STRETCH % STRETCHES : 0]
			  [trial.by_mapping ? frame : 0];
}

static uint32_t frame_of(bool is_known, uint32_t physical)
{
	return is_known ? physical >> PAGE_BITS & 1 : 2;
}

static uint32_t data_frame(const struct count *count, uint32_t flags, uint32_t address)
{
	uint32_t physical = address;
	bool is_known =
		!(flags & BLOCK_DMMU) || (!(flags & BLOCK_DATA_FAULT) &&
					  page_map_translate(&count->map, address, &physical));

	return frame_of(is_known, physical);
}

static void count_block(struct count *count, const struct script_step *step)
{
	const struct trace_block *block = &step->block;
	const uint32_t *address = step->addresses;

	for (uint32_t i = 0; i < block->insn_count; i++) {
		uint32_t faults = BLOCK_FETCH_FAULT | BLOCK_DATA_FAULT;
		uint32_t flags = i + 1 == block->insn_count ? block->flags : block->flags & ~faults;
		struct totals cost = trace_block_totals(block, i, i + 1);
		uint64_t *fetch, *data;

		count->last_pc = block->pc + 4 * i;
		count->last_frame = frame_of(!(flags & BLOCK_IMMU && flags & BLOCK_FETCH_FAULT),
					     block->physical_pc + 4 * i);
		data = fetch = row_of(count, count->last_pc, count->last_frame, count->cycle);
		if (block->accesses[i]) {
			data = row_of(count, *address, data_frame(count, flags, *address),
				      count->cycle);
			data[ACCESSES]++;
			address++;
		}
		fetch[ACCESSES]++;
		fetch[CYCLES]++;
		fetch[MISPREDICTIONS] += cost.event_counts[EVENT_COUNTER_MISPREDICTION];
		data[CYCLES] += cost.cycles[CAUSE_DMISS];
		data[DMISS] += cost.cycles[CAUSE_DMISS];
		count->cycle += totals_cycles(&cost);
	}
	count->has_run = true;
}

static void count_event(struct count *count, const struct trace_event *event)
{
	uint64_t end = count->cycle + (event->kind == TRACE_IDLE ? trace_idle_cycles(event) : 0);

	page_map_apply(&count->map, event);
	while (count->cycle < end) {
		uint64_t part = min_u64(end - count->cycle, STRETCH - count->cycle % STRETCH);

		if (count->has_run)
			row_of(count, count->last_pc, count->last_frame, count->cycle)[CYCLES] +=
				part;
		count->cycle += part;
	}
}

static void ask(const struct bytes *file, const struct query_request *request, struct table *table)
{
	struct error err;
	struct recording recording = { .stream = fmemopen(file->data, file->size, "r") };
	struct query *query = query_create(request, &err);

	assert_non_null(query);
	assert_int_equal(fseek(recording.stream, RECORDING_MAGIC_BYTES, SEEK_SET), 0);
	recording.reader = reader_open(recording.stream, "file", &recording.reporter, &err);
	recording.name = "file";
	assert_true(query_read(query, &recording, &err));
	recording_close(&recording);
	assert_true(query_table(query, table, &err));
	query_destroy(query);
}

/* Takes the table's rows out of the count, which must leave nothing. */
static void check_rows(struct count *count, const struct table *table)
{
	static const struct count nothing;

	for (size_t row = 0; row < table_row_count(table); row++) {
		const struct cell *cells = table_row(table, row);
		uint64_t *expected = count->rows[cells[0].count][cells[1].count]
						[cells[2].type == CELL_NONE ? 2 : cells[2].count];

		for (uint32_t i = 0; i < METRICS; i++)
			expected[i] -= cells[table_find_column(table, metric_names[i])].count;
	}
	assert_memory_equal(count->rows, nothing.rows, sizeof(nothing.rows));
}

static void check_trial(const struct take *take, const struct bytes *file, struct trial trial)
{
	struct count *count = calloc(1, sizeof(*count));
	struct query_request request = { .where = trial.by_address ? "addr < 0x90000000" : NULL };
	struct table table = { 0 };
	struct script script;
	char by[128];

	assert_non_null(count);
	count->trial = trial;
	script_start(&script, take->seed, take->longest_block);
	for (uint32_t i = 0; i < take->steps; i++) {
		struct script_step step;

		script_next(&script, &step);
		if (step.event.kind)
			count_event(count, &step.event);
		else
			count_block(count, &step);
	}
	snprintf(by, sizeof(by), "bank=%s,stretch=%s,frame=%s%s",
		 trial.by_pc	    ? "pc>>2&3"
		 : trial.by_address ? "addr>>6&3"
				    : "0",
		 trial.by_time ? "cycle/0x80000000%8" : "0", trial.by_mapping ? "paddr>>13&1" : "0",
		 trial.finer);
	request.by = by;
	ask(file, &request, &table);
	check_rows(count, &table);
	table_free(&table);
	free(count);
}

/* The short runs have no sleep and few stalls, so they are read without order. */
static void seeded_runs_are_grouped_exactly(void **state)
{
	/* These have the accesses counted by granule. */
	static const char *const finer[] = { ",page", ",addr" };

	(void)state;
	for (uint64_t seed = 1; seed <= 40; seed++) {
		struct take take = { seed, seed % 2 ? 5000 : 20 * (uint32_t)seed, 1 + seed % 12,
				     RECORDING_ACCESSES, false };
		struct bytes file = script_record(&take);

		for (uint32_t keys = 0; keys < 8; keys++)
			check_trial(&take, &file,
				    (struct trial){ keys & 1, keys & 2, keys & 4, "", false });
		for (uint32_t keys = 0; keys < 4; keys++)
			check_trial(&take, &file,
				    (struct trial){ true, seed & 2, seed & 4, finer[keys & 1],
						    keys & 2 });
		bytes_free(&file);
	}
}

static uint64_t total_of(const struct table *table, const char *metric)
{
	return table_columns(table)[table_find_column(table, metric)].total.count;
}

static void counts_pass_32_bits(void **state)
{
	const uint64_t runs = LONG_RUN_BLOCKS;
	struct bytes file = script_record_long_run(&(struct charge){ 3, CAUSE_IMISS, UINT32_MAX });
	struct table table = { 0 };

	(void)state;
	ask(&file, &(struct query_request){ .by = "page" }, &table);
	assert_int_equal(table_row_count(&table), 1);
	assert_int_equal(table_row(&table, 0)[table_find_column(&table, "fetches")].count,
			 64 * runs);
	assert_int_equal(total_of(&table, "bytes"), 256 * runs);
	assert_int_equal(total_of(&table, "cycles"), (UINT64_C(64) + UINT32_MAX) * runs);
	table_free(&table);
	bytes_free(&file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(seeded_runs_are_grouped_exactly),
		cmocka_unit_test(counts_pass_32_bits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
