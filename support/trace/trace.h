/*
 * What a recording says: a sequence of executed blocks, each with its data addresses and register
 * values (values.h), and events between them. The numbers in this file are part of the format.
 *
 * A block is a run of consecutive instructions as they were executed. Where it ends depends
 * only on those instructions (see cpu/core/block.h), never on the engine.
 */
#ifndef SUPPORT_TRACE_TRACE_H
#define SUPPORT_TRACE_TRACE_H

#include <stdint.h>

#include "cpu/isa/exceptions.h"
#include "cpu/isa/memory.h"
#include "support/trace/cost.h"

enum { BLOCK_MAX_INSNS = 64 };

enum block_flags {
	BLOCK_SUPERVISOR = 0x01,
	BLOCK_DMMU = 0x02, /* data addresses go through the TRACE_MAP events seen so far */
	BLOCK_IMMU = 0x04,
	BLOCK_DCACHE = 0x08, /* enabled */
	BLOCK_ICACHE = 0x10,
	BLOCK_FETCH_FAULT = 0x20, /* the last fetch failed: its word is 0 and did not run */
	BLOCK_DATA_FAULT = 0x40,  /* the last instruction's access raised an exception */
	BLOCK_NO_DELAY_SLOT = 0x80,
};

/* One non-zero term of an instruction's cost: stall cycles of one cause, or an event count. */
struct charge {
	uint16_t insn; /* index in the block */
	uint16_t what; /* an enum cause (cost.h) except issue, or CAUSE_COUNT + an event counter */
	uint32_t amount;
};

enum { BLOCK_MAX_CHARGES = BLOCK_MAX_INSNS * CHARGE_KINDS };

/* The same code with other stalls is another block, so a block's cost is a constant. */
struct trace_block {
	uint32_t pc, physical_pc;
	uint32_t flags; /* enum block_flags */
	uint32_t insn_count, charge_count;
	const uint32_t *words;
	const uint8_t *accesses; /* by instruction: enum access_bits, or 0 for no data access */
	const struct charge *charges; /* ordered by insn, then by what */
};

enum trace_event_kind {
	/*
	 * The exception handler comes next. Values: the vector's offset, EPCR, EEAR, and for an
	 * interrupt the cycles for which it had been pending. For an external interrupt the third
	 * is instead 1 more than the line that had waited longest.
	 */
	TRACE_EXCEPTION = 1,
	/* The processor slept after the last instruction. Values: the cycles, low half first. */
	TRACE_IDLE = 2,
	/*
	 * From here on data page values[0] is at physical page values[1], both as addresses.
	 * values[2] is 1 if it inhibits caching.
	 */
	TRACE_MAP = 3,
	/* From here on the address space is values[0], the root of its page table. */
	TRACE_SPACE = 4,
	/*
	 * The next block is the entry of a hooked function. Values: r3, r4, r5 and r9. The
	 * event comes again if an exception makes the function start over.
	 */
	TRACE_CALL = 5,
	/*
	 * The next block starts at the return address of a call of a hooked function, even if
	 * control got there in another way this time. Values: r11 and r1.
	 */
	TRACE_RETURN = 6,
	/* From here on r1 is values[0], which need not follow from the blocks. */
	TRACE_STACK = 7,
	/*
	 * A device has moved data by DMA. Values: the physical address, the number of bytes, the
	 * device's base address, and 1 for a write or 0 for a read.
	 */
	TRACE_DMA = 8,
	/* A cache block register was just written. Values: enum cache_control, the address. */
	TRACE_CACHE = 9,
	/*
	 * The run ends with this interrupt requested and not taken. Values: the vector's offset, 1
	 * more than the line or 0 for the tick, and the low and high half of the cycles so far.
	 */
	TRACE_WAITING = 10,
	/* The run ends. Value: enum recorded_ending. */
	TRACE_END = 11,
	/* From here on the mask (values.h) is values[0], which need not follow from the blocks. */
	TRACE_MASK = 12,
	/* The task with id values[0] runs from the next block on. Ids count from 1. */
	TRACE_TASK = 13,
	/*
	 * Describes a task, before its id is used and again after a change. Values: the id, the
	 * control block's address, the tid, the pid, the process's id, the stack's lowest address
	 * and its end, and the priority. Text: the name. No id of a task or process is used twice.
	 */
	TRACE_TASK_INFO = 14,
	/*
	 * Values: a task's id, and its enum task_state from here on. For a blocked task also the
	 * address of what it waits for, the id of that object's holder, and 1 if it has a timeout.
	 * The sixth is 1 if the change came earlier, at some time since the last TRACE_TASK. Text,
	 * if any: the object's name from here on, which is empty if it has none.
	 */
	TRACE_TASK_STATE = 15,
	/*
	 * A part of a file is mapped. Values: the process's id or 0 for the kernel, the address,
	 * the size, and the offset in the file. Text: the guest's path of the file.
	 */
	TRACE_IMAGE = 16,
	/* Precedes a TRACE_IMAGE with the same first two values. Text: its build id, in hex. */
	TRACE_BUILD_ID = 17,
	/* No file is mapped here any more. Values: the process's id, the address and the size. */
	TRACE_UNMAP = 18,
	/* The blocks and events from here on are those of core values[0]. The first is core 0. */
	TRACE_CORE = 19,
	/*
	 * The stack that a task uses in user mode. Values: the task's id, the lowest address that
	 * the stack may reach, and its end. Either address is 0 if it is not known.
	 */
	TRACE_USER_STACK = 20,
	/* The process with id values[0] begins with a copy of the memory of process values[1]. */
	TRACE_FORK = 21,
	/* A process has an allocator, until its code is unmapped. Values: see allocator.h. */
	TRACE_ALLOCATOR = 22,
	/* Precedes the TRACE_CALL of an allocator that needs it. Value: the size in bytes. */
	TRACE_PROBED_SIZE = 23,
	/* A block's address, or 0, before a TRACE_RETURN. In bulk, several: see allocator.h. */
	TRACE_PROBED_RESULT = 24,
	/* The state has been replaced, as by a snapshot. Values: the simulator's clock, low half
	   first. */
	TRACE_RESTORED = 40,
	/*
	 * Only a part of the run follows. The events from here to TRACE_EARLIER_END restate what
	 * came before it; README.md gives their values. Values: the simulator's clock, low half
	 * first; 1 more than the number of the last phase to be marked; and two for the guest
	 * model.
	 */
	TRACE_PART = 41,
	TRACE_EARLIER_TASK = 42,
	TRACE_EARLIER_STACK = 43,
	TRACE_EARLIER_FLOW = 44,
	TRACE_EARLIER_FRAME = 45,
	TRACE_EARLIER_JUMP = 46,
	TRACE_EARLIER_ALLOCATION = 47,
	TRACE_EARLIER_STACK_USE = 48,
	TRACE_EARLIER_END = 49,
	TRACE_EARLIER_AGE = 50,
	TRACE_EARLIER_TRANSFER = 51,
	/*
	 * In a part, a core begins this much after the part has, as it was asleep or ahead. Values:
	 * the cycles, low half first, which move its clock on but are in no total.
	 */
	TRACE_LATE_START = 52,
};

enum task_state { TASK_READY = 1, TASK_BLOCKED = 2, TASK_SUSPENDED = 3, TASK_ENDED = 4 };

enum recorded_ending {
	RECORDED_EXIT = 1,	 /* the guest exited or suspended */
	RECORDED_SCRIPT_END = 2, /* a script ended the run, without failing */
	RECORDED_STOPPED = 3,	 /* by a limit, a signal, a debugger or a failure */
	RECORDED_STUCK = 4,
	RECORDED_PART = 5, /* the run went on past --record-until */
};

/* With neither bit, the I-cache is invalidated. */
enum cache_control { CONTROL_DATA = 1, CONTROL_PREFETCH = 2 };

/* A longer text is cut when it is recorded. */
enum { TRACE_EVENT_VALUES = 8, TRACE_MAX_TEXT = 900 };

struct trace_event {
	uint32_t kind;			     /* enum trace_event_kind */
	uint32_t values[TRACE_EVENT_VALUES]; /* unused ones are 0 */
	const char *text; /* or NULL; a reader's is valid only while it shows the event */
};

#endif
