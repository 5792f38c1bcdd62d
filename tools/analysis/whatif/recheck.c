#include "tools/analysis/whatif/recheck.h"

#include <unistd.h>

#include "tools/analysis/whatif/jobs.h"

enum { WINDOWS_AT_ONCE = 128 };

struct second_pass {
	struct path_builder builder;
	struct excerpt excerpt; /* that has yet to be timed */
	uint32_t windows;
	struct timed_build {
		const struct excerpt *excerpt;
		struct trial_run *run;
		struct retimed result;
	} before, after;
};

static void time_build(void *item)
{
	struct timed_build *build = *(struct timed_build **)item;
	struct retimed more = trial_run_excerpt(build->run, build->excerpt, 0);

	retimed_add(&build->result, &more, 1);
}

static void time_both(struct second_pass *pass)
{
	struct timed_build *builds[] = { &pass->before, &pass->after };

	jobs_run(time_build, builds, sizeof(struct timed_build *), ARRAY_LENGTH(builds));
	path_clear(&pass->excerpt.path);
	pass->windows = 0;
}

static struct path *open_window(void *self)
{
	struct second_pass *pass = self;

	if (pass->windows == WINDOWS_AT_ONCE)
		time_both(pass);
	pass->windows++;
	return &pass->excerpt.path;
}

static bool time_all(struct recording *recording, const struct trial *trial, struct gain *gain)
{
	const struct path_builder *first = &trial->sample->builder;
	const struct trial unchanged = { .sample = trial->sample };
	struct second_pass pass = { .builder = { first->memsys, &pass,
						 .open_window = open_window } };
	struct error ignored;
	struct replay *replay = replay_create(recording, &ignored);
	bool done;

	pass.before =
		(struct timed_build){ &pass.excerpt,
				      .run = trial_run_create(&unchanged, &pass.builder.codes) };
	pass.after = (struct timed_build){ &pass.excerpt,
					   .run = trial_run_create(trial, &pass.builder.codes) };
	done = replay && path_builder_attach(&pass.builder, replay, &ignored) &&
	       replay_run(replay, &ignored) &&
	       pass.builder.totals.instructions == first->totals.instructions;
	if (done) {
		time_both(&pass);
		*gain = whole_gain(first, &pass.before.result, &pass.after.result);
	}
	trial_run_destroy(pass.before.run);
	trial_run_destroy(pass.after.run);
	path_free(&pass.excerpt.path);
	path_builder_free(&pass.builder);
	replay_destroy(replay);
	return done;
}

/* The first reading has given any warnings. */
static void ignore_warning(void *context, const char *message)
{
	(void)context;
	(void)message;
}

bool recheck(const struct recording *recording, const struct trial *trial, struct gain *gain)
{
	const struct reporter silent = { .warn = ignore_warning };
	int descriptor = fileno(recording->stream);
	struct recording again = { 0 };
	bool done = descriptor >= 0 && lseek(descriptor, 0, SEEK_SET) == 0 &&
		    recording_open_stream(&again, fdopen(dup(descriptor), "rb"), recording->name,
					  &silent, &(struct error){ 0 }) &&
		    time_all(&again, trial, gain);

	recording_close(&again);
	return done;
}
