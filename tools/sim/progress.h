/* A line on a terminal that shows a long run is alive, and keeps out of the way of other text. */
#ifndef TOOLS_SIM_PROGRESS_H
#define TOOLS_SIM_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Zeroed, it shows nothing. */
struct progress {
	FILE *terminal;
	bool shown;
	bool guest_wrote, mid_line;
	double due; /* seconds into the run */
};

void progress_start(struct progress *progress, FILE *stream);
void progress_update(struct progress *progress, double seconds, uint64_t instructions,
		     uint64_t cycles);
void progress_erase(struct progress *progress);

/* The guest is about to write to the same terminal, ending with this byte. */
void progress_yield(void *self, uint8_t last_byte);

#endif
