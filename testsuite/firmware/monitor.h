/* The stages of the vibration monitor: sensor, spectrum, trend and journal. */
#ifndef MONITOR_H
#define MONITOR_H

#include <stdint.h>

enum { SAMPLES = 128, BINS = SAMPLES / 2 };

struct frame {
	uint32_t sequence;
	int16_t samples[SAMPLES];
};

struct finding {
	uint32_t sequence;
	uint16_t bin;	/* the frequency that rose most above its recent average */
	uint16_t level; /* by how much */
};

/* The sine of 2 pi angle / SAMPLES, times 2^14. */
int32_t sine(uint32_t angle);

void sensor_read(struct frame *frame);
void spectrum_compute(const struct frame *frame, uint32_t levels[BINS]);
void trend_update(const uint32_t levels[BINS], struct finding *finding);

void journal_init(void);
void journal_append(const struct finding *finding);
uint32_t journal_checksum(void);
void journal_print(void);

#endif
