/* The OR1200 model's state between two instructions. README.md has the rules. */
#ifndef CPU_TIMING_OR1200_STATE_H
#define CPU_TIMING_OR1200_STATE_H

#include "cpu/timing/system_bus.h"

/* What a stage holds, as far as time depends on it. */
enum op_kind {
	KIND_BUBBLE,
	KIND_PLAIN,
	KIND_UNTAKEN_BRANCH,
	KIND_JUMP,   /* or a taken branch */
	KIND_RETURN, /* l.rfe, or a jump without a delay slot: the next word is discarded */
	KIND_ACCESS,
	KIND_REFUSED_ACCESS, /* by the DMMU */
	KIND_SPR,
	KIND_ITLB_SPR,	 /* with the IMMU on */
	KIND_ICACHE_SPR, /* an invalidation, with the I-cache on */
	KIND_MUL,	 /* from here on, the kinds of CAUSE_MULDIV */
	KIND_MAC,
	KIND_MAC_READ,
	KIND_DIV,
	KIND_FADD, /* from here on, those of the FPU */
	KIND_FMUL,
	KIND_FDIV,
	KIND_FCONV,
	KIND_FCMP,
	KIND_COUNT
};

struct op {
	uint16_t kind;	   /* enum op_kind */
	uint16_t modes;	   /* enum block_flags: the caches and MMUs that it finds on */
	uint32_t response; /* of a KIND_ACCESS */
};

struct execute_stage {
	struct op op;
	int32_t done;	      /* the first cycle in which `op` may leave, once no request is left */
	int32_t request;      /* the cycle from which `op` asks for the bus, or LONG_AGO */
	int32_t dcache_ready; /* the first cycle in which the D-cache accepts an address */
	int32_t mac_ready;    /* the first cycle in which l.macrc may leave */
};

enum icache_phase { ICACHE_IDLE, ICACHE_COMPARING, ICACHE_MISSED, ICACHE_REFILLING };

/* The outcome of a look-up that was made before its cycle. */
enum known_outcome { KNOWN_NOTHING, KNOWN_HIT, KNOWN_MISS };

/* The addresses are physical. They are 0 except during a miss, which few steps end in. */
struct icache {
	uint32_t address;   /* that is being compared or read */
	uint32_t indexed;   /* the last cycle's, which chose the tag that is compared now */
	uint32_t unfilled;  /* 1 more than a line that the tags do not have yet, or 0 */
	uint8_t phase;	    /* enum icache_phase */
	uint8_t known;	    /* enum known_outcome */
	uint8_t words_left; /* of the refill */
	bool has_hit;	    /* since it was last idle */
};

/* The Wishbone interface of the instruction side. It is idle while `words` is 0. */
struct fetch_port {
	uint32_t response;
	int32_t next_word; /* the cycle of the next acknowledge; LONG_AGO before the grant */
	uint8_t words;
	bool strobed; /* the cache asked in the last cycle too */
	bool bursts;
	bool discards; /* the cache has given up the burst */
};

/* The cycles of an exception's flush. FLUSH_BEGUN lasts until a fetch is answered. */
enum flush_phase { FLUSH_NONE, FLUSH_LAST, FLUSH_THIRD, FLUSH_SECOND, FLUSH_BEGUN };

struct fetch_stage {
	struct icache icache;
	struct fetch_port port;
	uint32_t page;	       /* virtual, of the last cycle's address */
	uint16_t owed_refills; /* made before an interrupt, and not yet counted */
	uint16_t modes;	       /* BLOCK_ICACHE and BLOCK_IMMU, as the hardware has them by now */
	bool went_to_target;   /* in the last cycle, whose step could not know the address */
	bool tags_busy;	       /* with an invalidation, in the last cycle */
	uint8_t flush;	       /* enum flush_phase */
	bool flush_is_short;
	bool saved;	    /* a word has come that decode could not yet take */
	bool translated;    /* the ITLB was read in the last cycle */
	bool stopped;	    /* by a flush */
	bool awaits_access; /* stopped by a load or store just before a jump */
};

struct or1200_state {
	int32_t now; /* the next cycle to be run, which is usually in the past */
	struct fetch_stage fetch;
	struct op decode;
	struct execute_stage execute;
	struct bus_tenure bus;
};

void or1200_snapshot(const struct timing_config *config, void *pipeline, struct snapshot *snapshot);

#endif
