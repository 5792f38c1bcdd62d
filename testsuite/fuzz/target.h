/* What is fuzzed. main.c and unit/fuzz_test.c drive the same targets. */
#ifndef TESTSUITE_FUZZ_TARGET_H
#define TESTSUITE_FUZZ_TARGET_H

#include "testsuite/fuzz/bench.h"

struct seed_sink {
	void (*take)(void *self, const struct bytes *seed);
	void *self;
};

struct fuzz_target {
	const char *name; /* also of its folder in seeds/ */
	/* Whether the input was accepted. A fault ends the process. */
	bool (*run)(const struct fuzz_bench *bench, struct cursor input);
	/* Seeds that follow the present format, made by running a guest. Or NULL. */
	void (*make_seeds)(const struct fuzz_bench *bench, const struct seed_sink *sink);
};

extern const struct fuzz_target configuration_target, recording_target, snapshot_target,
	input_log_target, query_target, console_target, gdb_target, vapi_target, script_target,
	board_target, svd_target;

extern const struct fuzz_target *const fuzz_targets[]; /* then NULL */

/* Those that it makes, then the files in its folder. */
void fuzz_list_seeds(const struct fuzz_target *target, const struct fuzz_bench *bench,
		     const struct seed_sink *sink);

#endif
