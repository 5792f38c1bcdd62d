/*
 * The debugging core behind the console and the GDB server: it runs a machine forwards and
 * backwards, stops it, and edits it. Every write to the machine must go through here, so that
 * history (history.h) stays true. To read the machine, use debugger_machine.
 */
#ifndef TOOLS_DEBUG_DEBUGGER_H
#define TOOLS_DEBUG_DEBUGGER_H

#include "cpu/core/debug.h"
#include "tools/run/run.h"

#define UNUSED __attribute__((unused))

struct debugger;

/* A front end takes the user's commands: the console or the GDB server. */
struct frontend {
	/*
	 * The simulation ends when `run` returns: with the guest's ending if that was reached, or
	 * else as END_QUIT. `run` must return soon once debugger_must_end holds. False, with `err`
	 * set, gives END_ERROR.
	 */
	bool (*run)(void *self, struct debugger *debugger, struct error *err);
	void *self;
	/*
	 * If false, the guest runs without a debugger, and `run` is called only when the user
	 * interrupts or the debug unit stalls the processor. debugger_last_stop then says which.
	 */
	bool from_start;
};

/* Runs a started machine to its end, and finishes it. The front end may be NULL. */
struct outcome debug_machine(struct machine *machine, const struct run_control *control,
			     const struct frontend *frontend);

struct machine *debugger_machine(const struct debugger *debugger);
const struct run_control *debugger_control(const struct debugger *debugger);

/* Whether a fatal signal or the time limit has come, or output has failed. */
bool debugger_must_end(const struct debugger *debugger);

/* A stoppoint is a breakpoint at one address, or a watchpoint on one range. */

enum stoppoint_kind { STOPPOINT_BREAK, STOPPOINT_WRITE, STOPPOINT_READ, STOPPOINT_ACCESS };

struct stoppoint {
	enum stoppoint_kind kind;
	uint32_t address;  /* virtual */
	uint32_t size;	   /* of a watched range */
	bool only_changes; /* STOPPOINT_WRITE: ignore a store of the same value */
	/*
	 * NULL, or whether to stop. The condition sees the machine before the instruction for a
	 * breakpoint, and after it for a watchpoint. It must have no effects, since running
	 * backwards evaluates it again.
	 */
	bool (*condition)(void *context, const struct machine *machine);
	void *context;
	const void *owner; /* lets a front end recognise its own stoppoints */

	/* Filled in by the debugger. */
	int number;
	bool disabled;
};

/* Returns the stoppoint's number, counting from 1, or 0 on failure. */
int debugger_add_stoppoint(struct debugger *debugger, const struct stoppoint *point,
			   struct error *err);

/* False if there is no such stoppoint. */
bool debugger_remove_stoppoint(struct debugger *debugger, int number);
bool debugger_enable_stoppoint(struct debugger *debugger, int number, bool enabled,
			       struct error *err);

/* NULL if there is none. The pointers last until a stoppoint is added or removed. */
const struct stoppoint *debugger_find_stoppoint(const struct debugger *debugger, int number);
const struct stoppoint *debugger_stoppoint_at(const struct debugger *debugger, size_t index);

/* Running */

enum stop_reason {
	STOP_NONE,    /* nothing has run yet */
	STOP_ARRIVED, /* the resume request has reached its goal */
	STOP_BREAKPOINT,
	STOP_WATCHPOINT,
	STOP_INTERRUPTED, /* by requests.interrupts or the poll */
	STOP_FINDING,	  /* a check failed; the guest can go on */
	STOP_STALLED,	  /* the guest's debug unit handed it to the debugger */
	STOP_HISTORY_START,
	/*
	 * The guest exited or is stuck, or a limit was reached. The machine can still be examined,
	 * changed and run backwards.
	 */
	STOP_ENDED,
};

struct stop_event {
	enum stop_reason reason;
	int point;	      /* the number of the stoppoint that was hit */
	struct watch_hit hit; /* STOP_WATCHPOINT */
	enum ending ending;   /* STOP_ENDED, with the status that sim would exit with */
	int status;
	struct error message; /* STOP_FINDING, and STOP_ENDED unless the guest ended itself */
};

/*
 * How far to run; all zero means "continue". Stoppoints stop every run, except a breakpoint at the
 * starting PC. Going forwards, a watchpoint stops after the access; going backwards, before it,
 * with the PC at the instruction.
 *
 * All cores run, but a request counts and follows the one that is machine->cpu when it is made.
 * Afterwards machine->cpu is the core that caused the stop.
 */
struct resume_request {
	bool backwards;
	/*
	 * Arrive after this many instructions, if not 0. A delay slot counts, and so does an
	 * instruction that raises an exception, after which the PC is at the vector.
	 */
	uint64_t instructions;
	/* Arrive before an instruction at one of these, if `arrived` is NULL or agrees. */
	const uint32_t *addresses;
	size_t address_count;
	/*
	 * Without addresses, `arrived` is called after every instruction, in the direction of the
	 * run, so it may keep state. That is slow: some millions of instructions a second forwards,
	 * and some thousands backwards. With addresses it must have no effects, like a condition.
	 */
	bool (*arrived)(void *context, const struct machine *machine);
	void *context;
	/* To continue backwards from this later count of instructions, if a step has passed stops.
	 */
	uint64_t unsearched_until;
	/* The last stop was another core's, so a breakpoint at the current one's PC is still due.
	 */
	bool heeds_breakpoint_at_pc;
};

/* The guest's output has been flushed on return. */
struct stop_event debugger_resume(struct debugger *debugger, const struct resume_request *request);
struct stop_event debugger_last_stop(const struct debugger *debugger);

/* Whether the PC is at one of the request's addresses, and `arrived` agrees. */
bool debugger_is_at_goal(const struct debugger *debugger, const struct resume_request *request);

/* `poll` is called every 20 ms or so while the guest runs; true interrupts. It may be NULL. */
void debugger_set_poll(struct debugger *debugger, bool (*poll)(void *context), void *context);

/* While a core is given, the others run through stoppoints. NULL ends that. */
void debugger_heed_only(struct debugger *debugger, const struct cpu *core);

/* Edits, of the current core. An edit made in the past drops the future that history held. */

void debugger_set_gpr(struct debugger *debugger, uint32_t number, uint32_t value);
/* Writes the SPR as l.mtspr would in supervisor mode. */
void debugger_set_spr(struct debugger *debugger, uint32_t number, uint32_t value);
/* Cancels a pending jump if the PC is in a delay slot, unless `pc` is the present value. */
void debugger_set_pc(struct debugger *debugger, uint32_t pc);

/*
 * Writes RAM, ROM or device registers at a physical address, the bytes in guest order. A device
 * gets the widest aligned accesses that it accepts. Nothing is written if any of it would fail.
 */
bool debugger_write(struct debugger *debugger, uint32_t address, const void *bytes, size_t size,
		    struct error *err);

/* Needed after writing to the machine by other means than the functions above. */
void debugger_clear_history(struct debugger *debugger);

/* Goes back to the state at power-on, with the program loaded and the counters at zero. */
bool debugger_reset(struct debugger *debugger, struct error *err);

/* Snapshot files. Restoring starts history afresh; if it fails, the machine is unchanged. */
bool debugger_save(struct debugger *debugger, const char *path, struct error *err);
bool debugger_restore(struct debugger *debugger, const char *path, struct error *err);

/* History */

#define DEFAULT_HISTORY_BYTES (256ULL << 20)

struct history_report {
	uint64_t first_instruction, last_instruction; /* the counts that history spans */
	size_t checkpoints;
	uint64_t bytes, budget;
};

struct history_report debugger_history(const struct debugger *debugger);

/* Whether the machine is at a time that it has already run through. */
/* In the past: runs on for a while, to the present at most. Reports no stop. */
void debugger_replay_slice(struct debugger *debugger);

bool debugger_is_in_past(const struct debugger *debugger);

#endif
