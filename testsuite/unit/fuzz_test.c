/*
 * The targets of testsuite/fuzz on their seeds, and on seeded mutations of those. It shows most
 * under the sanitizers. ORRERY_MUTATIONS=N lengthens the run, and ORRERY_SEED=N changes it.
 */
#include "testsuite/fuzz/target.h"
#include "testsuite/unit/seeded.h"

#include "testsuite/unit/harness.h"

enum { DEFAULT_MUTATIONS = 40, MOST_SEEDS = 256 };

struct corpus {
	struct bytes seeds[MOST_SEEDS];
	uint32_t count;
};

static struct bytes copy_of(const struct bytes *bytes)
{
	struct bytes copy = { 0 };

	bytes_append(&copy, bytes->data, bytes->size);
	assert_false(copy.failed);
	return copy;
}

static void keep_seed(void *self, const struct bytes *seed)
{
	struct corpus *corpus = self;

	assert_true(corpus->count < MOST_SEEDS && seed->size);
	corpus->seeds[corpus->count++] = copy_of(seed);
}

/* Changes a byte, or puts a piece from elsewhere in its place. */
static void mutate(struct bytes *input, struct seeded *random)
{
	static const uint8_t edges[] = { 0, 1, 0x7f, 0x80, 0xff, '0', '9', '-', '(', '"', '\n' };
	size_t at = seeded_below(random, (uint32_t)input->size);
	size_t from = seeded_below(random, (uint32_t)input->size);

	switch (seeded_below(random, 4)) {
	case 0:
		input->data[at] ^= 1U << seeded_below(random, 8);
		break;
	case 1:
		input->data[at] = SEEDED_PICK(random, edges);
		break;
	case 2:
		memmove(input->data + at, input->data + from,
			min_u64(input->size - max_u64(at, from), 1 + seeded_below(random, 8)));
		break;
	default:
		memmove(input->data + at, input->data + at + 1, input->size - at - 1);
		input->size -= input->size > 1;
	}
}

static void fuzz(const struct fuzz_target *target, const struct fuzz_bench *bench)
{
	struct seeded random = { seeded_setting("ORRERY_SEED", 1) };
	struct corpus corpus = { .count = 0 };
	uint32_t accepted = 0;

	fuzz_list_seeds(target, bench, &(struct seed_sink){ keep_seed, &corpus });
	for (uint32_t i = 0; i < corpus.count; i++)
		accepted += target->run(bench, cursor_over(&corpus.seeds[i]));
	/* Seeds that the parser turns away at the door would test nothing. */
	if (accepted <= corpus.count / 2)
		fail_msg("%s accepts %u of its %u seeds", target->name, accepted, corpus.count);
	for (uint64_t i = seeded_setting("ORRERY_MUTATIONS", DEFAULT_MUTATIONS); i; i--) {
		struct bytes input = copy_of(&corpus.seeds[seeded_below(&random, corpus.count)]);

		do
			mutate(&input, &random);
		while (seeded_one_in(&random, 2));
		target->run(bench, cursor_over(&input));
		bytes_free(&input);
	}
	for (uint32_t i = 0; i < corpus.count; i++)
		bytes_free(&corpus.seeds[i]);
}

static void no_input_harms_a_parser(void **state)
{
	struct fuzz_bench bench;

	(void)state;
	fuzz_bench_open(&bench);
	for (const struct fuzz_target *const *target = fuzz_targets; *target; target++)
		fuzz(*target, &bench);
	fuzz_bench_close(&bench);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(no_input_harms_a_parser) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
