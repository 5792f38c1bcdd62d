#include "testsuite/fuzz/target.h"

#include <dirent.h>
#include <limits.h>

const struct fuzz_target *const fuzz_targets[] = {
	&configuration_target, &recording_target, &snapshot_target, &input_log_target,
	&query_target,	       &console_target,	  &gdb_target,	    &vapi_target,
	&script_target,	       &board_target,	  &svd_target,	    NULL,
};

void fuzz_list_seeds(const struct fuzz_target *target, const struct fuzz_bench *bench,
		     const struct seed_sink *sink)
{
	char folder[PATH_MAX];
	struct dirent **names;
	int count;

	if (target->make_seeds)
		target->make_seeds(bench, sink);
	snprintf(folder, sizeof(folder), "%s/testsuite/fuzz/seeds/%s", bench->top, target->name);
	count = scandir(folder, &names, NULL, alphasort);
	for (int i = 0; i < count; i++) {
		char path[2 * PATH_MAX];

		snprintf(path, sizeof(path), "%s/%s", folder, names[i]->d_name);
		if (names[i]->d_name[0] != '.') {
			struct bytes seed = read_whole(path);

			sink->take(sink->self, &seed);
			bytes_free(&seed);
		}
		free(names[i]);
	}
	if (count >= 0)
		free(names);
}
