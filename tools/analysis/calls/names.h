/*
 * Names executed code: its function, inlined functions, line and basic block, from the source that
 * the replay has found for it (replay/code_source.h). Look names up once for each distinct block
 * of a chunk (support/trace/chunk.h), not for each execution.
 */
#ifndef TOOLS_ANALYSIS_CALLS_NAMES_H
#define TOOLS_ANALYSIS_CALLS_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/base/error.h"
#include "support/image/image.h"
#include "support/image/source_text.h"
#include "tools/analysis/replay/replay.h"

struct names;

/* Where an instruction comes from. The next one of its block is at `address` plus 4. */
struct code_origin {
	const struct program *program; /* NULL if no image has this code */
	uint32_t address;	       /* as it was linked; with no program, as it ran */
	uint32_t section;	       /* tells overlays apart */
};

#define INLINED_SUFFIX " (inlined)" /* ends the name of an inlined function */

struct function {
	const char *name;		/* "(no symbol)" for all code that has none */
	const struct program *program;	/* or NULL */
	const struct symbol *symbol;	/* NULL without one, and for an inlined function */
	const char *source_name, *file; /* of an inlined function, as in struct inlined_call */
	uint32_t section;
	uint32_t number; /* 0, 1, 2 ... in order of first look-up */
	bool inlined;	 /* stands for all the copies that were inlined */
};

/* Whether it answers to what a user has typed, as a symbol does (image.h). */
bool function_is_named(const struct function *function, const char *name);

/* For replay_tracker: gives a struct names for all the images that the recording has. */
extern const struct tracker_type names_tracker;

/* NULL past the last program. A sysroot adds to them during the replay. */
const struct program *names_program(const struct names *names, uint32_t number);

/* How to find the program's source files, also under `folder` unless that is NULL. */
struct source_search names_source_search(struct names *names, const struct program *program,
					 const char *folder);

/* The origin of the first instruction of a block of the current chunk. */
struct code_origin names_origin(struct names *names, const struct trace_block *block);

/* The origin of an instruction that is known only by its address in a process. */
struct code_origin names_origin_in(struct names *names, uint32_t process, uint32_t address);

static inline struct code_origin origin_plus(struct code_origin origin, uint32_t instructions)
{
	origin.address += 4 * instructions;
	return origin;
}

/* Reads the image's instruction word at the origin. False if the image has none there. */
bool origin_word(struct code_origin origin, uint32_t *word);

/* The function whose symbol contains the origin, ignoring inlining. */
const struct function *names_function(struct names *names, struct code_origin origin);

/*
 * Code without a symbol, as a function that is named after the address at which it was entered.
 * names_find_entered gives NULL unless names_function_entered_at has been asked for that origin.
 */
const struct function *names_function_entered_at(struct names *names, struct code_origin origin);
const struct function *names_find_entered(const struct names *names, struct code_origin origin);

enum { MAX_INLINE_DEPTH = 32 };

/* The functions inlined here, outermost first. Returns their number. */
size_t names_inlined(struct names *names, struct code_origin origin,
		     const struct function *inlined[MAX_INLINE_DEPTH]);

/* The innermost line, which for inlined code is in the inlined function. */
bool names_line(struct code_origin origin, struct source_line *line);

/* The start of the basic block, as far as the image's jumps tell; with no program, `origin`. */
struct code_origin names_block(struct code_origin origin);

/* The functions that were looked up so far. */
uint32_t names_function_count(const struct names *names);
const struct function *names_function_numbered(const struct names *names, uint32_t number);

#endif
