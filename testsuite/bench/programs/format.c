/* Writes numbers and words as text, and reads them back. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workload.h"

enum { LINES = 24 };

static uint32_t mix_text(uint32_t sum, const char *text)
{
	while (*text)
		sum = mix(sum, (uint8_t)*text++);
	return sum;
}

uint32_t run(uint32_t seed)
{
	static const char *const units[] = { "volts", "amps", "degrees", "rpm" };
	uint32_t sum = 0;

	for (int i = 0; i < LINES; i++) {
		uint32_t value = next_random(&seed);
		char line[160];
		char unit[16];
		char *rest;
		long count;

		snprintf(line, sizeof(line), "%+d %.4f %-8s %08x %llu %e|%5.3s|", (int)value >> 9,
			 value / 1024.0, units[value % 4], (unsigned)value,
			 (unsigned long long)value * value, 1.0 / (value | 1), units[i % 4]);
		count = strtol(line, &rest, 10);
		sum = mix(sum, (uint32_t)count + (uint32_t)strtod(rest, &rest));
		if (sscanf(rest, "%15s", unit) == 1)
			sum = mix(sum, (uint32_t)strlen(unit));
		sum = mix_text(sum, line);
	}
	return sum;
}
