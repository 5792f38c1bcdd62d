/* The mor1kx model's state between two instructions. stages.h defines the terms. */
#ifndef CPU_TIMING_MOR1KX_STATE_H
#define CPU_TIMING_MOR1KX_STATE_H

#include <stdint.h>

#include "cpu/timing/store_queue.h"
#include "cpu/timing/system_bus.h"

/* A register number that no instruction names. */
enum { NO_REGISTER = 0xff };

/* Why the fetch stage has just left the program's own path. */
enum restart { RESTART_NONE, RESTART_VECTOR, RESTART_RETURN };

/* A cache's latest refill. */
struct refill {
	int32_t end;  /* its last cycle */
	int32_t gaps; /* the cycles without a word between two of its words; 0 in a burst */
};

struct fetch_port {
	int32_t start; /* of the next instruction's fetch */
	struct refill refill;
	int32_t switch_at; /* until then, fetches see the opposite of `enabled` */
	int32_t bypass_at; /* an invalidation sends the fetch of this cycle to the bus */
	int32_t busy_at;   /* an access to the ITLB puts the fetch of this cycle off by one */
	uint8_t enabled, asleep;
	uint8_t promoted; /* the fetch just before `start` changed a set's LRU order */
	uint8_t restart;  /* enum restart */
};

/* What an instruction does in the memory stage. */
enum operation_kind {
	OPERATION_NONE,
	OPERATION_LOAD,
	OPERATION_STORE,
	OPERATION_ATOMIC_STORE,
	OPERATION_FAILED_STORE,
	OPERATION_SYNC,
	OPERATION_LOAD_FAULT,
	OPERATION_STORE_FAULT,
	OPERATION_BUS_ERROR,
	OPERATION_GPR_READ, /* this and the two MMU reads: by l.mfspr */
	OPERATION_DMMU_READ,
	OPERATION_IMMU_READ,
	OPERATION_DMMU_WRITE,
	OPERATION_IMMU_WRITE,
	OPERATION_DCACHE_INVALIDATE,
	OPERATION_ICACHE_INVALIDATE,
};

struct memory_op {
	uint32_t kind;	   /* enum operation_kind */
	uint32_t response; /* to a load's or a store's request */
	uint32_t walk;	   /* cycles of a hardware TLB refill that comes first */
};

/* What put the D-cache to sleep, which decides the cause that the cycle of waking is charged to. */
enum dcache_sleep { DCACHE_AWAKE, DCACHE_ASLEEP, DCACHE_ASLEEP_AFTER_STORE };

struct data_port {
	struct store_queue stores;
	struct refill refill;
	struct bus_tenure
		bus;	  /* of any master; in this struct, since operations run on copies of it */
	uint8_t sleep;	  /* enum dcache_sleep */
	uint8_t promoted; /* the last instruction changed LRU order in its last cycle */
	uint16_t spr_access; /* enum operation_kind, while an SPR unit is busy */
};

/* When the last instruction's result is ready, which decides the next one's time in decode. */
enum producer { PRODUCER_EARLY, PRODUCER_LATE, PRODUCER_ATOMIC_STORE };

/* Where fetch goes after a delay slot, before any misprediction is noticed. */
enum after_slot { SLOT_NONE, SLOT_THEN_ONWARD, SLOT_THEN_TARGET, SLOT_THEN_REGISTER };

struct decode_stage {
	int32_t left;	      /* the cycle in which the last instruction left decode */
	int32_t displacement; /* of the jump whose delay slot comes next */
	uint8_t producer;     /* enum producer */
	uint8_t written;      /* the register that the last instruction writes */
	uint8_t written_late; /* the one written by a load or l.mfspr just before that */
	uint8_t slot;	      /* enum after_slot */
	uint8_t mispredicted; /* whether that jump was mispredicted */
	uint8_t counter;      /* of the saturating predictor */
	uint16_t owed_events; /* misses of flushed instructions, not yet counted; see mor1kx.c */
};

struct logged_operation {
	struct memory_op operation;
	int32_t entry;
	int32_t request; /* when it asks for the bus; LONG_AGO if it need not compete for it */
};

/* A store asks for the bus before the fifth instruction after it is fetched. */
enum { LOGGED_OPERATIONS = 4 };

/* The latest memory operations, before which a fetch may yet get a shared bus. All zero if none. */
struct operation_log {
	uint32_t count;
	int32_t done; /* the last one's last cycle in the memory stage */
	struct data_port before;
	struct logged_operation operations[LOGGED_OPERATIONS];
};

/* Times are relative to the last completion, as cpu/timing/model.h requires. */
struct mor1kx_state {
	struct fetch_port fetch;
	struct decode_stage decode;
	/* If an instruction is held in execute: its last frozen cycle, else LONG_AGO. */
	int32_t held_until;
	struct memory_op pending; /* the held instruction's memory operation */
	struct data_port data;
	struct operation_log log; /* last, as it is left out where the bus has no arbiter */
};

#endif
