#include "tools/analysis/scan.h"

#include "support/recording/block.h"

/* A block's fetches are expanded once, however often it ran. */
static bool count_fetches(const struct access_counter *counter, const struct chunk_code *code)
{
	uint32_t addresses[BLOCK_MAX_INSNS];
	struct access_run run = { addresses, code->block.insn_count, code->runs, ACCESS_INSN };

	for (uint32_t i = 0; i < code->block.insn_count; i++)
		addresses[i] = code->block.pc + 4 * i;
	return counter->count(counter->self, &run);
}

static bool count_batch(const struct access_counter *counter, const struct chunk_code *code,
			uint32_t rows)
{
	for (uint32_t insn = 0, access = 0; access < code->access_count; insn++) {
		struct access_run run = { NULL, rows, 1, code->block.accesses[insn] };

		if (!run.bits)
			continue;
		run.addresses = chunk_addresses(code, access++);
		if (!counter->count(counter->self, &run))
			return false;
	}
	return true;
}

static bool count_data(const struct access_counter *counter, struct chunk *chunk,
		       struct chunk_code *code)
{
	while (code->access_count) {
		uint32_t rows = chunk_next_addresses(chunk, code);

		if (!rows)
			break;
		if (!count_batch(counter, code, rows))
			return false;
	}
	return true;
}

static bool scan_chunk(void *self, struct chunk *chunk, struct error *err)
{
	for (uint32_t i = 0; i < chunk->code_count; i++)
		if (!count_fetches(self, &chunk->codes[i]) ||
		    !count_data(self, chunk, &chunk->codes[i]))
			return fail_no_memory(err);
	return true;
}

static bool scan_classic(void *self, const struct classic_access *accesses, size_t count,
			 struct error *err)
{
	const struct access_counter *counter = self;

	for (size_t i = 0; i < count; i++) {
		struct access_run run = { &accesses[i].address, 1, 1, accesses[i].bits };

		if (!counter->count(counter->self, &run))
			return fail_no_memory(err);
	}
	return true;
}

bool scan_accesses(struct source *source, struct access_counter counters[SCAN_COUNTERS],
		   struct error *err)
{
	void *selves[SCAN_COUNTERS];

	if (!source->reader)
		return source_visit_classic(source, scan_classic, counters, err);
	for (uint32_t i = 0; i < SCAN_COUNTERS; i++)
		selves[i] = &counters[i];
	return source_require_addresses(source, err) &&
	       reader_share(source->reader, scan_chunk, selves, err);
}
