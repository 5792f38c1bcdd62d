#include "testsuite/unit/recorded_facts.h"

#include "support/trace/reader.h"
#include "support/trace/values.h"
#include "testsuite/unit/harness.h"

struct fact_checker {
	const struct facts *facts;
	struct fact_coverage *coverage;
	uint32_t sp, mask, count;
};

/* An interrupt clears the mask after the instruction, so the mask is compared before any event. */
static void check_block_facts(struct fact_checker *checker, const struct chunk_step *step)
{
	const struct trace_block *block = &step->code->block;
	const struct facts *facts = checker->facts;
	struct fact_coverage *coverage = checker->coverage;
	uint32_t values = 0;

	for (uint32_t i = 0; i < block->insn_count; i++) {
		struct insn insn = decode(block->words[i]);

		assert_int_equal(checker->sp, facts[checker->count++].sp);
		if (word_moves_sp(insn.word)) {
			checker->sp += insn.immediate;
		} else if (insn_sets_sp(&insn)) {
			struct insn before = decode(i ? block->words[i - 1] : 0xffffffffU);

			checker->sp = step_value(step, values++);
			coverage->sp_set_twice += values == 2;
			coverage->sp_set_in_slot += insn_is_jump(&before);
			coverage->sp_set_by_fault += facts[checker->count].raised_exception;
		} else if (insn_sets_mask(&insn)) {
			checker->mask = step_value(step, values++);
		}
		if (!facts[checker->count].raised_exception)
			assert_int_equal(checker->mask, facts[checker->count].mask);
	}
}

static bool check_chunk_facts(void *self, struct chunk *chunk, struct error *err)
{
	struct fact_checker *checker = self;
	struct chunk_step step;
	struct trace_event event;

	(void)err;
	for (;;) {
		while (chunk_next_block(chunk, &step))
			check_block_facts(checker, &step);
		if (!chunk_next_event(chunk, &event))
			return true;
		if (event.kind == TRACE_STACK)
			checker->sp = event.values[0];
		else if (event.kind == TRACE_EXCEPTION)
			checker->mask = 0;
		checker->coverage->probes += event.kind == TRACE_TASK_INFO;
	}
}

uint32_t check_recorded_facts(const char *path, const struct facts *facts,
			      struct fact_coverage *coverage)
{
	struct fact_checker checker = { .facts = facts, .coverage = coverage };
	FILE *stream = fopen(path, "r");
	struct reader *reader;
	struct error err;

	assert_non_null(stream);
	assert_int_equal(fseek(stream, RECORDING_MAGIC_BYTES, SEEK_SET), 0);
	reader = reader_open(stream, path, &(struct reporter){ 0 }, &err);
	assert_non_null(reader);
	assert_true(reader_visit(reader, true, check_chunk_facts, &checker, &err));
	reader_close(reader);
	fclose(stream);
	return checker.count;
}
