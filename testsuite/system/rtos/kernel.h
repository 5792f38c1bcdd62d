/*
 * A small kernel with priorities, delays and locks. Each of the other headers here, chosen by
 * -DKERNEL, makes it publish its state in structures that have the names of one real kernel's.
 */
#ifndef KERNEL_H
#define KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SEPARATE __attribute__((noipa))

enum { STACK_WORDS = 256, SAVED_REGISTERS = 12, FOREVER = 0 };

/* What the scheduler itself goes by. */
struct schedulable {
	enum { IS_UNUSED, IS_READY, IS_BLOCKED, IS_SUSPENDED } phase;
	int urgency;
	uint32_t due; /* a tick, or FOREVER */
	void *awaited;
};

#ifndef KERNEL
#define KERNEL "own.h"
#endif
#include KERNEL

task_t *spawn(const char *name, void (*entry)(void), int urgency);
void start(void);
void work(uint32_t ticks);
void delay(uint32_t ticks);
bool take(lock_t *lock, uint32_t timeout);
void give(lock_t *lock);
void suspend(void);
void end(void);

/* The simulator's hooks. */
void quit(int status);
void report(uint32_t value);
uint32_t cycles(void);

#endif
