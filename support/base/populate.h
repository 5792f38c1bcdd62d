/* Maps memory ahead of its use. */
#ifndef SUPPORT_BASE_POPULATE_H
#define SUPPORT_BASE_POPULATE_H

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* Maps the pages in one call, which takes a fraction of the time of faulting each in. */
static inline void populate(void *bytes, size_t size)
{
#ifdef MADV_POPULATE_WRITE
	size_t before = (uintptr_t)bytes % (size_t)getpagesize();

	madvise((uint8_t *)bytes - before, size + before, MADV_POPULATE_WRITE);
#else
	(void)bytes;
	(void)size;
#endif
}

#endif
