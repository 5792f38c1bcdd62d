/*
 * A machine and a program for it, both made from one seed. Each seed stresses a few things and
 * leaves others out, which finds more faults than an even mixture does.
 */
#ifndef TESTSUITE_UNIT_RANDOM_SCENARIO_H
#define TESTSUITE_UNIT_RANDOM_SCENARIO_H

#include "cpu/core/cpu.h"
#include "testsuite/unit/seeded.h"

/* The low memory. */
enum {
	SAVED_REGISTERS = 0x10,
	HANDLER_TRAIL = 0x20, /* a checksum of what each exception left in the SPRs */
	INTERRUPT_COUNT = 0x24,
	PAGE_RIGHTS = 0x1000, /* for each MMU, the translate register's bits by page */
	ENTRY_TABLE = 0x1200,
	CODE_START = 0x2000,
	PAGE_TABLE = 0x8000,
	PAGE_DIRECTORY = 0xa000,
	DATA_START = 0xb000,
	LOW_SIZE = 0x10000,
};

enum {
	CODE_WINDOW = 0x02000000, /* a virtual page that shows one routine or another */
	ALIAS_BIT = 0x04000000,	  /* translation ignores it */
};

/* Two routines stand at this offset in the second memory's first two pages. */
enum { WINDOW_OFFSET = 0x100 };

enum { CACHE_INHIBIT = 2 }; /* in a translate register or a page table entry */

enum part { PART_LOW, PART_SECOND, PART_ROM, PART_UNCACHED, PART_DEVICE, PART_COUNT };
enum device_register { DEVICE_CLOCK = 0, DEVICE_ACKNOWLEDGE = 4 };
enum hook { HOOK_FINISH = 1, HOOK_OBSERVE, HOOK_ANSWER, HOOK_PAUSE };
enum { ENTRY_COUNT = 4, MAX_PATCHES = 16, DEVICE_LINE = 1 };

struct scenario {
	uint64_t seed;
	/* The program ends, and nothing that it computes depends on time or on its handlers. */
	bool calm;
	uint32_t calm_tick;   /* the cycle of its only interrupt, or 0 */
	uint32_t tick_mask;   /* bounds the time between ticks; 0 for none */
	uint32_t device_wait; /* bounds the time between the device's interrupts */
	uint32_t sr;	      /* at each entry of the program */
	bool observes_branches;
	bool crowds_caches;   /* see crowded_scenario */
	bool groups_accesses; /* see grouping_scenario */
	struct cpu_config config;
	struct region parts[PART_COUNT];
};

/* Instructions whose low half may be given any value. */
struct patches {
	uint32_t count, addresses[MAX_PATCHES];
};

struct scenario random_scenario(uint64_t seed, bool calm);

/* A scenario whose caches have few sets, and whose accesses come close upon each other. */
struct scenario crowded_scenario(uint64_t seed);

/* A scenario with the MMUs off, an unusual map, and many accesses through one register. */
struct scenario grouping_scenario(uint64_t seed);

/* Fill the open bus. The first writes the reset code, the handlers and their tables. */
void random_kernel(const struct scenario *scenario, struct bus *bus);
struct patches random_program(const struct scenario *scenario, struct bus *bus);

/* Often an extreme integer or an ordinary floating-point number. */
uint32_t random_value(struct seeded *random);

#endif
