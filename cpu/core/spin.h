/*
 * A core "spins" if it is in a loop that comes back to the same registers and memory, and uses no
 * device: only another core, DMA or an interrupt can end it. idle.h finds such loops by running
 * them, at moments that depend on the host. This looks ahead instead, and changes nothing, so the
 * cores' schedule may depend on it.
 */
#ifndef CPU_CORE_SPIN_H
#define CPU_CORE_SPIN_H

#include "cpu/core/cpu.h"

enum { SPIN_MAX_WORDS = 24 };

struct spin_word {
	uint32_t address, physical_address;
	uint32_t value;
	bool is_read;
	bool is_reserved; /* by l.lwa */
	bool changes;	  /* for a part of each lap */
};

struct spin {
	uint32_t steps; /* that it took to find, so at least those of a lap */
	uint32_t word_count;
	struct spin_word words[SPIN_MAX_WORDS];
	bool stores; /* if only the values that are there */
};

/* Whether the core spins, in laps of at most so many instructions. */
bool cpu_find_spin(struct cpu *cpu, uint32_t most_steps, struct spin *spin);

/*
 * The same, but the first laps may differ from the rest. Cores that wait for one lock with
 * l.swa keep ending each other's reservations, so they are seldom all in an undisturbed lap.
 */
bool cpu_find_disturbed_spin(struct cpu *cpu, uint32_t most_steps, struct spin *spin);

/* Stands for the words and their values. Never 0. */
uint64_t spin_digest(const struct spin *spin);

/* Whether one loop changes, for a moment, a word that the other uses. */
bool spins_interfere(const struct spin *a, const struct spin *b);

#endif
