/* The variable that a stack lies in, which also names its task where nothing else does. */
#ifndef TOOLS_GUEST_CONTAINERS_H
#define TOOLS_GUEST_CONTAINERS_H

#include "support/base/range.h"
#include "support/image/image.h"

struct stack_variable {
	const struct symbol *symbol; /* or NULL, and then the rest is empty */
	struct range range;	     /* of the variable's innermost array */
	char name[256];		     /* as in "tasks[2].stack"; empty for a linker's label */
	bool is_member;		     /* the range is within a member of a struct or union */
};

/* `image` may be NULL. */
struct stack_variable stack_variable_at(struct image *image, uint32_t address);

/* Whether a stack with this top starts near enough to the container's end to be named after it. */
bool stack_tops(uint64_t top, struct range container);

#endif
