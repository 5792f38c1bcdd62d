/* A line on a terminal that shows a long run is alive, and keeps out of the way of other text. */
#ifndef TOOLS_RUN_PROGRESS_H
#define TOOLS_RUN_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* The state of the progress line. Zero-initialised, it shows nothing. */
struct progress {
	FILE *terminal;
	bool shown, says_waiting;
	bool guest_wrote;   /* since the last update */
	bool mid_line;	    /* the guest has left its line open */
	double due;	    /* when the line is next drawn, in seconds into the run */
	double quiet_since; /* when the guest last wrote */
};

void progress_start(struct progress *progress, FILE *stream);
void progress_update(struct progress *progress, double seconds, uint64_t instructions,
		     uint64_t cycles);

/* Says that the guest waits for input: after its prompt, if it has left a line open. */
void progress_wait(struct progress *progress, double seconds);
void progress_erase(struct progress *progress);

/* The guest is about to write to the same terminal, ending with this byte. */
void progress_yield(void *self, uint8_t last_byte);

/* A message is about to be printed. True if it must first end a line of the guest's. */
bool progress_clear_line(void *self);

#endif
