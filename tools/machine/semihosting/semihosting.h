/*
 * Arguments and host files for an unmodified newlib program. Its system calls, which on OpenRISC
 * only fail, are overwritten in memory with an l.nop that the simulator serves. So is the
 * instruction that clears envp for main.
 */
#ifndef TOOLS_MACHINE_SEMIHOSTING_SEMIHOSTING_H
#define TOOLS_MACHINE_SEMIHOSTING_SEMIHOSTING_H

#include <stddef.h>
#include <stdint.h>

#include "support/base/error.h"

struct machine;

struct semihosting_setup {
	const char *folder;	/* or NULL, for no files */
	char *const *arguments; /* those after the program's name */
	size_t argument_count;
};

/* Sets machine->semihosting and patches the loaded program, unless the setup asks for nothing. */
bool semihosting_create(struct machine *machine, struct error *err);
void semihosting_destroy(struct machine *machine);

/* Patches the program again, after it has been loaded anew. */
void semihosting_patch(struct machine *machine);

/* Serves l.nop K, if K is one of the patches'. */
void semihosting_serve(struct machine *machine, uint32_t k);

#endif
