/* What a recording knows of the machine and the program, so that it needs no other file. */
#ifndef SUPPORT_TRACE_CONTEXT_H
#define SUPPORT_TRACE_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/trace/timing_config.h"

/* The numbers are part of the format. */
enum recorded_region_kind { RECORDED_RAM, RECORDED_ROM, RECORDED_DEVICE };

struct recorded_region {
	const char *name;
	uint32_t kind; /* enum recorded_region_kind */
	uint32_t base;
	uint64_t size;
	uint32_t read_delay, write_delay; /* cycles */
	bool lacks_bursts;
};

struct recorded_register {
	const char *name;   /* "LSR" */
	const char *device; /* "uart", or "uart[1]" for the second */
	uint32_t address, size;
	uint32_t line; /* of the device's interrupt */
};

/* The numbers are part of the format. */
enum allocator_role {
	ROLE_ALLOCATE,
	ROLE_FREE,
	ROLE_REALLOCATE,
	ROLE_MEASURE,	/* returns how many bytes of a block may be used */
	ROLE_GIVE_BACK, /* takes memory out of the heap, for other uses */
};

enum allocator_traits {
	ALLOCATOR_CLEARS = 1,		 /* its blocks hold zeros */
	ALLOCATOR_PROBED_SIZE = 2,	 /* the size is in TRACE_PROBED_SIZE */
	ALLOCATOR_PROBED_RESULT = 4,	 /* the block's address is in TRACE_PROBED_RESULT */
	ALLOCATOR_ZERO_SIZE_POINTER = 8, /* address 16 is no block, as in Linux */
	ALLOCATOR_PROBED = ALLOCATOR_PROBED_SIZE | ALLOCATOR_PROBED_RESULT,
};

enum { ALLOCATOR_ARGUMENTS = 3 };

/* A function whose calls are TRACE_CALL events. Arguments count from 1, and 0 is none. */
struct recorded_allocator {
	uint32_t address;
	uint32_t role;				/* enum allocator_role */
	uint32_t size_argument, count_argument; /* a block has `bytes` times both of these */
	uint32_t bytes;
	uint32_t pointer_argument; /* the block that is freed, reallocated or measured */
	uint32_t family; /* the same for the functions of one library; 0 if that is not known */
	uint32_t traits; /* enum allocator_traits */
};

/* All zero if the machine has no such cache. */
struct recorded_cache {
	uint32_t sets, ways, line_bytes;
};

/*
 * Nothing here may depend on the engine, the host or the time of day. To a writer a NULL string
 * is an empty one; a reader never gives NULL strings.
 */
struct recording_context {
	uint32_t version; /* of the file that is read. Version 2 tells nothing of masks or tasks */
	const char *configuration; /* the text, with any overrides */
	const char *timing_model;  /* its name in cpu/timing/models.def */
	uint64_t clock_period_ps;
	uint32_t core_count; /* 1 to MAX_CORES; to a writer 0 is 1 */
	struct recorded_cache icache, dcache;
	const struct recorded_region *regions;
	size_t region_count;
	const struct recorded_register *registers;
	size_t register_count;
	const struct recorded_allocator *allocators;
	size_t allocator_count;
	struct timing_config timing; /* all zero if the recording does not say */
	const char *image_name;	     /* without its folder */
	const uint8_t *image; /* the ELF file, or NULL if the program came in another format */
	size_t image_size;
	const char *sysroot; /* the absolute path of the folder that the user named, if any */
};

/* In the format, timing model 0 is the one that counts no stalls or misses. */
static inline bool context_is_timed(const struct recording_context *context)
{
	return context->timing.model != 0;
}

#endif
