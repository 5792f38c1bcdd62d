/*
 * What the code of a program suggests about its allocators. These are guesses, so they serve only
 * to advise the user and to excuse an access, never to make a finding or a number.
 */
#ifndef TOOLS_GUEST_ALLOCATOR_CODE_H
#define TOOLS_GUEST_ALLOCATOR_CODE_H

#include "support/image/linkage.h"
#include "tools/guest/allocators.h"

struct allocator_code {
	struct image *image;
	const struct allocator_list *allocators;
	struct linkage linkage;
	struct intern_table
		variables; /* the addresses of the symbols that the allocators refer to */
	bool out_of_memory;
};

/* Fills in a zeroed `code`, which must be closed even if that fails for lack of memory. */
bool allocator_code_open(struct allocator_code *code, struct image *image,
			 const struct allocator_list *allocators);
void allocator_code_close(struct allocator_code *code);

/* Whether the function at `pc` looks like a walker: it has a variable of theirs, and calls none. */
bool allocator_code_resembles_walker(struct allocator_code *code, uint32_t pc);

/*
 * Looks for unlisted functions that have the signatures of malloc and free, and share a variable.
 * Each such group makes one line of advice, which holds the sections that would configure it.
 */
void allocator_code_suggest(struct allocator_code *code,
			    void (*advise)(void *context, const char *line), void *context);

#endif
