/* The processor's last accesses to devices. */
#ifndef TOOLS_CHECK_HANGS_RECENT_ACCESSES_H
#define TOOLS_CHECK_HANGS_RECENT_ACCESSES_H

#include <stdio.h>

#include "cpu/core/observer.h"
#include "tools/machine/machine.h"

enum { RECENT_ACCESSES = 8 };

/* A repeat of the previous access is not added; the previous one is marked as `repeated`. */
struct recent_accesses {
	uint64_t count;
	struct recent_access {
		struct device_access access;
		uint64_t cycle;
		bool repeated;
		const char *banked_name; /* or NULL */
	} ring[RECENT_ACCESSES];
	uint64_t last_read_at, last_write_at; /* cycles */
};

void recent_accesses_add(struct recent_accesses *recent, const struct machine *machine,
			 const struct device_access *access);

/* Age 0 is the last access. NULL if there is none so old. */
const struct recent_access *recent_access(const struct recent_accesses *recent, uint32_t age);

/* Prints nothing if there were none. */
void print_recent_accesses(FILE *out, const struct machine *machine,
			   const struct recent_accesses *accesses);

#endif
