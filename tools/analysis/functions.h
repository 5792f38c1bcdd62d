/* The functions of a recorded program, each with what it has cost so far. */
#ifndef TOOLS_ANALYSIS_FUNCTIONS_H
#define TOOLS_ANALYSIS_FUNCTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/cost.h"
#include "support/image.h"
#include "support/recording/trace.h"

struct function {
	const struct symbol *symbol; /* NULL for all code that has none */
	struct totals self;
	uint64_t calls, inclusive_cycles;
	bool is_setjmp;

	/* While it is on the running call stack: */
	uint32_t place; /* among that stack's open functions, from 1; otherwise 0 */
	uint64_t since; /* the cycle */
};

/* Zero-initialised is closed. */
struct functions {
	struct image *image;
	const struct symbol *symbols;
	struct function **all; /* one for each symbol and a last one; NULL until they run */
	size_t count;
	uint32_t kernel_offset;
};

/* The image may be NULL. False without memory. */
bool functions_open(struct functions *functions, struct image *image);
void functions_close(struct functions *functions);

/* A kernel's code also runs with the MMU off. This learns where that is from code with it on. */
void functions_see_block(struct functions *functions, const struct trace_block *block);

struct code_place {
	struct function *function; /* NULL without memory */
	uint32_t pc;
	bool is_entry;
};

/* `flags` is enum block_flags. */
struct code_place functions_locate(struct functions *functions, uint32_t pc, uint32_t flags);

const char *function_name(const struct function *function);

#endif
