/* libFuzzer's way in: fuzzer [-FLAG=VALUE...] CORPUS, with the target in $FUZZ_TARGET. */
#include <limits.h>

#include "testsuite/fuzz/target.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* libFuzzer passes no context. */
static struct fuzz_bench bench;
static const struct fuzz_target *const *target = fuzz_targets;

static void close_bench(void)
{
	fuzz_bench_close(&bench);
}

static void write_seed(void *self, const struct bytes *seed)
{
	unsigned *count = self;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/seed-%u", getenv("FUZZ_CORPUS"), (*count)++);
	write_whole(path, cursor_over(seed));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is libFuzzer's */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *name = getenv("FUZZ_TARGET");
	unsigned count = 0;

	(void)argc, (void)argv;
	while (name && *target && strcmp((*target)->name, name) != 0)
		target++;
	REQUIRE(name && *target);
	fuzz_bench_open(&bench);
	atexit(close_bench);
	if (getenv("FUZZ_CORPUS"))
		fuzz_list_seeds(*target, &bench, &(struct seed_sink){ write_seed, &count });
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	(*target)->run(&bench, (struct cursor){ .at = data, .left = size });
	return 0;
}
