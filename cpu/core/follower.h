/*
 * Tells a follower of the raw trace (support/trace/recorder/recorder.h) what the trace lacks.
 * Nothing here changes the guest, its cycles or its recording.
 */
#ifndef CPU_CORE_FOLLOWER_H
#define CPU_CORE_FOLLOWER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/trace/trace.h"

enum cpu_news {
	NEWS_STEP,	/* an instruction has ended; only while `steps` is set */
	NEWS_TAP,	/* a block is about to start at the tapped address `first` */
	NEWS_EXCEPTION, /* the handler of vector `first` comes next, and will return to `second` */
	NEWS_RETURN,	/* l.rfe has run */
	NEWS_CACHE,	/* the cache's SPR number `first` has been given the value `second` */
	NEWS_WRITE, /* DMA or a debugger has written `second` bytes at physical address `first` */
	NEWS_LEAP,  /* the state has been replaced, and does not follow from the trace */
};

struct cpu_follower {
	/* It may read the general registers. NULL for no follower. */
	void (*tell)(void *self, enum cpu_news news, uint32_t first, uint32_t second);
	void *self;
	bool steps; /* keeps the processor off its quick paths */
};

struct cpu;

/* The processor must have a recorder. */
void cpu_set_follower(struct cpu *cpu, struct cpu_follower follower);

/* As cpu_tap_function, but for the follower alone. */
bool cpu_tap_for_follower(struct cpu *cpu, uint32_t address);

/* What has run of the block that is not in the trace yet. Returns its data addresses. */
const uint32_t *cpu_open_block(const struct cpu *cpu, struct trace_block *block);

#endif
