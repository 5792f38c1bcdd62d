/* A progress bar on standard error, if that is a terminal, while a long file is read. */
#ifndef TOOLS_ANALYSIS_REPLAY_PROGRESS_H
#define TOOLS_ANALYSIS_REPLAY_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Zero-initialised shows nothing. */
struct read_progress {
	FILE *file;
	int64_t first, size; /* the offset and length of the part that is measured */
	double due;	     /* the wall_clock time of the next redraw */
	bool shown;
};

/* Measures from the file's current position. A pipe gets no bar: its length is unknown. */
void read_progress_start(struct read_progress *progress, FILE *file);

/* `self` is a struct read_progress. With `finished`, erases the bar. */
void read_progress_update(void *self, bool finished);

#endif
