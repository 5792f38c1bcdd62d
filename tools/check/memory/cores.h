/*
 * The checker follows one core at a time: that of the trace, or for an event that the trace lacks,
 * the one that runs. What it knows of the others waits here.
 */
#ifndef TOOLS_CHECK_MEMORY_CORES_H
#define TOOLS_CHECK_MEMORY_CORES_H

#include "tools/check/memory/heap.h"
#include "tools/check/memory/stacks.h"
#include "tools/check/memory/taint.h"

/* The members have the names that they have in struct checker and its parts. */
struct checked_core {
	uint64_t slow_flags;
	uint32_t flags, pc, last_pc, checked_in_block;
	enum transfer transfer;
	bool awaits_slot, is_outside_code;
	struct store_log log;
	struct taint registers[TAINTED_REGISTERS];
};

struct checked_cores {
	uint32_t count;
	uint32_t current;
	uint32_t traced;	/* of the trace's last TRACE_CORE */
	uint32_t *page_offsets; /* PAGE_COUNT for each core */
	struct checked_core paused[MAX_CORES];
};

struct checker;

/* False without memory. */
bool cores_open(struct checker *checker);
void cores_close(struct checked_cores *cores);

/* Forgets the paused cores, after the model has been opened anew. */
void cores_start(struct checker *checker);

void cores_select(struct checker *checker, uint32_t core);

#endif
