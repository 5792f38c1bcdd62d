/*
 * Tells whether a word that cores race for steers them: a stop flag, say, or the number of the next
 * job. How much work each core does then depends on the others' speed, and a recording shows only
 * one outcome. A word that is only waited for, as a lock is, decides no more than when a core goes
 * on. handoffs.c keeps these records.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_RACES_H
#define TOOLS_ANALYSIS_WHATIF_RACES_H

#include "tools/analysis/whatif/path.h"

enum { TAINTED_WORDS = 64 };

/*
 * Follows the values that one core has raced for, through its registers and memory. A source is the
 * paddr that such a value was loaded from, or 0 for none. Starts as zeros.
 */
struct racer {
	uint64_t tainted; /* a bit for each register that has a source */
	uint32_t sources[FLAG_REGISTER + 1];
	struct tainted_word {
		uint32_t paddr, source;
	} words[TAINTED_WORDS]; /* by a hash; a later one replaces an earlier */
	uint64_t since_race;	/* in instructions */
};

/* `paddr` is that of the access, if any. Returns the source that a jump depends on, or 0. */
uint32_t racer_run_insn(struct racer *racer, const struct path_insn *insn, uint32_t paddr,
			bool is_racing_load);

/* Starts as zeros. */
struct raced_word {
	uint32_t spin_pc;	/* of a wait's access to it, or 0 */
	uint32_t poll_pc;	/* of the latest poll in the midst of work */
	uint32_t overtaken_pc;	/* of such polls that another core's store has followed, or 0 */
	uint8_t polls, pollers; /* since the latest store; the second has a bit for each core */
	uint8_t exchangers;	/* since the latest plain store, a bit for each core */
	bool is_counter; /* one of those has exchanged again, unlike at a lock or a barrier */
	bool is_tested, is_kept; /* by a jump; and by one that comes after other work */
};

/* A poll is a load, outside a spin, that goes to the same word as the last time. */
void race_see_poll(struct raced_word *word, uint32_t core, uint32_t pc);
void race_see_store(struct raced_word *word, uint32_t core, bool is_exchange);

/* For a source that racer_run_insn has just returned. */
void race_see_test(struct raced_word *word, const struct racer *racer);
bool race_steers(const struct raced_word *word, bool is_atomic);

#endif
