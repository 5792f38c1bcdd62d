/* The definition of struct orrery, which is opaque to the library's users. */
#ifndef TOOLS_LIBSIM_INSTANCE_H
#define TOOLS_LIBSIM_INSTANCE_H

#include "tools/libsim/orrery.h"
#include "tools/sim/results.h"

struct jtag {
	uint32_t instruction, module;
	/* The fields of the last WRITE_COMMAND (see jtag.c). `length` is 0 before the first. */
	uint32_t type, address, length;
};

struct orrery {
	struct orrery_host host;
	char **argv; /* ends with NULL */
	struct options options;
	struct config config;
	struct image *image;
	struct results results;
	struct machine *machine;

	uint32_t selected_core;
	uint64_t deadline; /* of the present run */
	bool stalled, suspended, failed;
	bool npc_flushed; /* with --strict-npc: NPC reads 0 until the processor is released */
	struct error failure;
	struct jtag jtag;
	struct output console;
};

#endif
