#include "tools/analysis/replay/scan.h"

void scan_count(const struct access_counter *counter, const uint32_t *addresses, size_t count,
		uint32_t bits, uint64_t times)
{
	uint32_t one_of_three = counter->by_width ? bits / ACCESS_8 : bits & ACCESS_KINDS;

	histogram_add(counter->histogram, addresses, count, one_of_three / 2, times);
}

/* Counts the fetches of all executions of one block at once. */
static void count_fetches(const struct access_counter *counter, const struct chunk_code *code)
{
	uint32_t addresses[BLOCK_MAX_INSNS];

	for (uint32_t i = 0; i < code->block.insn_count; i++)
		addresses[i] = code->block.pc + 4 * i;
	scan_count(counter, addresses, code->block.insn_count, ACCESS_INSN, code->runs);
}

static void count_data(const struct access_counter *counter, struct chunk *chunk,
		       struct chunk_code *code)
{
	for (uint32_t rows; code->access_count && (rows = chunk_next_addresses(chunk, code));) {
		for (uint32_t insn = 0, access = 0; access < code->access_count; insn++) {
			uint32_t bits = code->block.accesses[insn];

			if (bits)
				scan_count(counter, chunk_addresses(code, access++), rows, bits, 1);
		}
	}
}

static bool scan_chunk(void *self, struct chunk *chunk, struct error *err)
{
	(void)err;
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		count_fetches(self, &chunk->codes[i]);
		count_data(self, chunk, &chunk->codes[i]);
	}
	return true;
}

static bool scan_classic(void *self, const struct classic_access *accesses, size_t count,
			 struct error *err)
{
	(void)err;
	for (size_t i = 0; i < count; i++)
		scan_count(self, &accesses[i].address, 1, accesses[i].bits, 1);
	return true;
}

/* The second thread has a histogram of its own. */
static bool scan_compact(struct recording *recording, struct access_counter first,
			 struct error *err)
{
	_Static_assert(READER_THREADS == 2, "each share has a counter");
	struct access_counter second = { histogram_create_like(first.histogram), first.by_width };
	bool done = reader_visit_parallel(recording->reader, scan_chunk,
					  (void *[]){ &first, &second }, err);

	if (done)
		histogram_merge(first.histogram, second.histogram);
	histogram_destroy(second.histogram);
	return done;
}

bool scan_accesses(struct recording *recording, struct access_counter counter, struct error *err)
{
	if (!recording->reader)
		return recording_visit_classic(recording, scan_classic, &counter, err);
	return recording_require_addresses(recording, err) && scan_compact(recording, counter, err);
}
