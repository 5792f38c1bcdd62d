/* Private to semihosting: calls.c serves newlib's system calls, which semihosting.c patches. */
#ifndef TOOLS_MACHINE_SEMIHOSTING_CALLS_H
#define TOOLS_MACHINE_SEMIHOSTING_CALLS_H

#include "tools/machine/machine.h"
#include "tools/machine/semihosting/server.h"

enum { FIRST_FILE_DESCRIPTOR = 3, GUEST_PATH_BYTES = 1024 };

struct guest_file {
	uint32_t serial; /* 0 if the descriptor is free */
	uint32_t flags, offset;
	char path[GUEST_PATH_BYTES];
};

/* What a snapshot holds. */
struct guest_files {
	uint32_t last_serial;
	struct guest_file open[MAX_GUEST_FILES];
};

struct system_call {
	const char *function; /* NULL ends the table */
	/* Gets the arguments after the struct _reent. Returns the negative of an errno on failure.
	 */
	int64_t (*serve)(struct machine *machine, struct guest_files *files,
			 const uint32_t *arguments);
};

extern const struct system_call system_calls[];

/* Runs the call with the processor's registers, and gives the guest its result and errno. */
void system_call_run(const struct system_call *call, struct machine *machine,
		     struct guest_files *files);

#endif
