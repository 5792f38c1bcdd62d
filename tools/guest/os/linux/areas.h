/* A process's virtual memory areas: its struct vm_area_struct, known by their addresses. */
#ifndef TOOLS_GUEST_OS_LINUX_AREAS_H
#define TOOLS_GUEST_OS_LINUX_AREAS_H

#include "tools/guest/os/linux/kernel.h"

enum area_flags { AREA_READ = 1, AREA_WRITE = 2, AREA_EXECUTE = 4, AREA_GROWS_DOWN = 0x100 };

struct area {
	struct range range;
	uint32_t flags;
	uint32_t file, offset; /* the struct file or 0, and where in it the area starts */
};

struct areas {
	VECTOR_MEMBERS(struct area);
};

/* Appends the areas of a struct mm_struct that overlap the range, in order of address. */
void areas_list(const struct linux_kernel *kernel, uint32_t mm, struct range within,
		struct areas *areas);

static inline bool area_is_image(const struct area *area)
{
	return area->file && area->flags & AREA_EXECUTE;
}

#endif
