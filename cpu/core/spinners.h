/*
 * The cores of a cluster that spin (spin.h). One that spins in its cache needs no bus and stays
 * behind the others. When all spin or sleep, the machine hangs.
 */
#ifndef CPU_CORE_SPINNERS_H
#define CPU_CORE_SPINNERS_H

#include "cpu/core/cluster.h"

/* Finds whether the running core has ended its turn in a spin. */
void spinners_end_turn(struct cluster *cluster);

/*
 * A core that is ahead, and begins to spin, would be released late by the rest of its turn. So it
 * is looked at now and then: the first returns when, or NEVER, and the second does it if it is due.
 */
uint64_t spinners_next_look(const struct cluster *cluster);
void spinners_look(struct cluster *cluster);

/* A spin that is as it was stays idle. One whose words have changed has been interacted with. */
void spinners_begin_turn(struct cluster *cluster);

/* A core that spins in its cache stays behind those that may release it, and so is never late. */
uint64_t spinners_turn_end(const struct cluster *cluster);

/* Whether no core will ever do anything new, unless the host does. */
bool spinners_wait_for_ever(struct cluster *cluster);

#endif
