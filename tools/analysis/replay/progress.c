#include "tools/analysis/replay/progress.h"

#include <sys/stat.h>
#include <unistd.h>

#include "support/host/host_time.h"

#define SILENCE_BEFORE 0.5
#define INTERVAL 0.1

static const char bar[] = "########################";

void read_progress_start(struct read_progress *progress, FILE *file)
{
	int64_t first = ftello(file);
	struct stat status;

	if (isatty(STDERR_FILENO) && fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) &&
	    first >= 0 && status.st_size > first)
		*progress = (struct read_progress){ .file = file,
						    .first = first,
						    .size = status.st_size - first,
						    .due = wall_clock() + SILENCE_BEFORE };
}

/* The cursor goes back to the start of the line, so that a warning would cover the bar. */
static void draw(struct read_progress *progress)
{
	int64_t done = ftello(progress->file) - progress->first;
	int percent = done < progress->size ? (int)(100 * done / progress->size) : 100;
	int width = (int)sizeof(bar) - 1;

	fprintf(stderr, "reading [%-*.*s] %3d%%\r", width, width * percent / 100, bar, percent);
	progress->shown = true;
	progress->due = wall_clock() + INTERVAL;
}

void read_progress_update(void *self, bool finished)
{
	struct read_progress *progress = self;

	if (finished && progress->shown) {
		fputs("\033[K", stderr);
		progress->shown = false;
	} else if (!finished && progress->file && wall_clock() >= progress->due) {
		draw(progress);
	}
}
