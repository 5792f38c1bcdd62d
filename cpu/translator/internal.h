/*
 * The translator's own structures, and what it needs from a back end: x86_64/, or portable/,
 * whose code is only a note of the block for an interpreter.
 *
 * A translation is the host code for one block (cpu/core/block.h), or for as much of its start as
 * can be translated. It first takes its cost from a budget of cycles, so that cpu_step gets control
 * before any event is due. It ends in exits: jumps that are linked, which is to say patched, to
 * lead straight to the next translation. At anything unusual (a fault, a device, a write to code)
 * the code bails out: it leaves before that instruction has had any effect, and cpu_step runs it.
 *
 * Code is timed if a timing model is on, whose results the memo (memo/memo.h) caches. A position is
 * an offset in the code buffer.
 */
#ifndef CPU_TRANSLATOR_INTERNAL_H
#define CPU_TRANSLATOR_INTERNAL_H

#include "cpu/core/internal.h"
#include "cpu/translator/buffer.h"
#include "cpu/translator/ir.h"
#include "cpu/translator/memo/memo.h"
#include "cpu/translator/memo/run_guards.h"
#include "cpu/translator/pins.h"

enum { MAX_TRANSLATIONS = 1 << 17 };

/* Hot code fills the first half of the buffer, and the rarely taken stubs the second. */
enum { HALF_BUFFER_BYTES = 32 << 20, MAX_TRANSLATION_BYTES = IR_MAX_INSNS * 2048 };

/*
 * Untimed, the budget register has three fields, so that one subtraction counts everything:
 * from the top, instructions, reads and writes. Timed, it is as struct memo_entry says.
 */
enum { FIELD_BITS = 21, FIELD_MASK = (1 << FIELD_BITS) - 1, MAX_BUDGET = FIELD_MASK };

/*
 * Why code returned to C. The translation's number is in the bits above. A value below
 * LEFT_FOR_BUDGET is a bail-out at the instruction with that index.
 */
enum leave_reason {
	LEFT_FOR_BUDGET = IR_MAX_INSNS,
	/* The block's virtual page no longer has the mapping in its key. */
	LEFT_FOR_MAPPING,
	LEFT_FOR_REGISTER_TARGET, /* the target is in cpu->jump_target */
	LEFT_TO_RETURN,		  /* from an exception */
	LEFT_BY_EXIT,		  /* plus the exit's index */
	REASON_BITS = 9,
};

enum exit_index { EXIT_ONWARD, EXIT_TAKEN, EXIT_COUNT };

struct translation_exit {
	uint32_t target_pc;
	bool is_landing; /* the exit is taken when this block's call returns */
	uint32_t jump;	 /* the position after the jump; 0 if there is no such exit */
	uint32_t stub;	 /* where the jump leads while it is not linked */
	struct translation_exit *next_incoming;
};

struct block_key {
	uint32_t pc;
	uint32_t mapping; /* the soft TLB's entry for its page, or 0 */
	uint32_t mode;	  /* enum mode_bits */
};

/* A timed block that reaches its read of TTCR with this key has taken `cost` of the budget. */
struct timer_read {
	uint64_t key;
	uint32_t cost;
};

struct translation {
	struct block_key key;
	uint32_t code;
	uint32_t count;	    /* 0 notes that the first instruction cannot be translated */
	bool slot_is_apart; /* as in struct block_ir: both exits lead to the slot */
	const struct insn *insns;
	uint64_t untimed_cost;		  /* what it takes from the budget register */
	uint8_t guard_counts[SIDE_COUNT]; /* as in struct memo_path */
	uint32_t prefixes;		  /* the position of the first of a list, or 0 */
	struct timer_read timer_read;
	struct translation_exit exits[EXIT_COUNT];
	struct translation_exit *incoming;
	struct translation *next_at_address, *next_in_page;
};

/*
 * An instruction puts at most three words in the raw trace, so a budget that fits the buffer needs
 * no further check. The slack lets the running block finish after a function hook has added words.
 */
enum { TRACE_WORDS_PER_INSN = 3, TRACE_SLACK = 4 * BLOCK_MAX_INSNS };

/* What translated code keeps in host registers besides guest registers, while C code runs. */
struct host_frame {
	uint64_t budget;
	uint32_t *trace;
	uint64_t key; /* the memo's */
};

/* Positions of the code that connects translations with C. */
struct trampolines {
	uint32_t enter, leave, call, time_block, jump_indirect, jump_cache_miss;
	/* For a failed guard: the quick way, and the guard_handler alone. */
	uint32_t look_ups[GUARD_KIND_COUNT], handlers[GUARD_KIND_COUNT];
};

/* The part of a translation that runs before a bail-out. Its guard_list follows it. */
struct prefix {
	_Alignas(struct guard_list) uint32_t count;
	uint32_t path;
	uint32_t next; /* as translation.prefixes */
};

struct translator {
	struct host_frame frame;
	struct cpu *cpu;
	const struct backend *backend;
	struct memo *memo;     /* NULL if untimed */
	struct guards *guards; /* the memo's */
	uint64_t granted;      /* a run's budget; what is gone of it is the time since, plus any
				  backlog */
	uint32_t block_number; /* the high half of that budget, which counts down from run to run */
	uint64_t withheld;     /* cycles taken from the budget only to make the code leave early */

	struct code_buffer buffer;
	struct assembler hot, cold;
	struct trampolines trampolines;
	uint32_t host_features; /* the back end's own bits */
	struct pins pins;

	struct watchpoints watchpoints; /* those that the translations have checks for */

	bool bailed_out;  /* the last run ended at an instruction that needs cpu_step */
	bool must_return; /* it ended with l.rfe */
	bool must_flush;  /* before the next run */
	bool must_leave;  /* the running code may lead, or return, into dropped translations */
	uint32_t hot_uses_mask; /* a slow path is optimised once in every mask + 1 uses */
	uint32_t count;
	struct translation translations[MAX_TRANSLATIONS];
	struct memo_entry no_cost; /* stands in for a result when memory has run out */
};

/* What turns a block into code, and runs that. */
struct backend {
	enum engine engine;
	/* Opens the code buffer. */
	bool (*init)(struct translator *translator, struct error *err);
	/* Starts an empty buffer. */
	void (*start)(struct translator *translator);
	/* Writes the code for a translation that has all but its exits and costs. */
	void (*emit)(struct translator *translator, struct translation *translation,
		     const struct block_ir *ir);
	void (*patch_jump)(struct translator *translator, uint32_t jump, uint32_t target);
	/* Runs the code at this position. Returns an enum leave_reason. */
	uint32_t (*enter)(struct translator *translator, uint32_t code);

	/* The rest may be NULL. Moves the hot position on to a good place for a jump's target. */
	void (*align)(struct translator *translator);
	/* Takes back the jump with which the hot code ends, so that it falls through. */
	void (*drop_last_jump)(struct translator *translator);
	/* Patches the range of unwatched addresses that an access tests for. */
	void (*move_window)(struct translator *translator, struct window_move move);
};

extern const struct backend x86_64_backend, portable_backend;

/* translator.c. What these instructions take from the budget register of an untimed run. */
uint64_t untimed_cost(const struct insn *insns, uint32_t count);

/* The word that stands for a block in the trace of a run without a timing model. */
uint32_t untimed_tag(struct cpu *cpu, const struct translation *translation);

/* cache.c. NULL if the block is to be interpreted. */
struct translation *find_or_translate(struct translator *translator, const struct block_key *key);
bool has_room(const struct translator *translator);
void link_exit(struct translator *translator, struct translation_exit *exit,
	       struct translation *to);
void link_register_jumps(struct translator *translator, const struct translation *to);
/* The position that the jump cache has for this address in the present mode, or 0. */
uint32_t cached_code(const struct translator *translator, uint32_t pc);
void unlink_translation(struct translator *translator, struct translation *translation);

/* calls.c: what translated code calls. `argument` is (translation << REASON_BITS) | index. */
typedef void translator_call(struct translator *translator, uint32_t argument);
void call_for_instruction(struct translator *translator, uint32_t argument);
void call_for_function_hook(struct translator *translator, uint32_t pc);
void call_for_stack_switch(struct translator *translator, uint32_t unused);
void call_for_branch_event(struct translator *translator, uint32_t argument);

/* timer.c. The call sets the instruction's register, or else timer_line.is_unknown. */
void call_for_timer(struct translator *translator, uint32_t argument);
void forget_timer(struct translator *translator);

/* Makes the code return to C before the next block. */
void withhold_budget(struct translator *translator);

/*
 * timing.c. Makes the block's path without its exit. Watches its lines, and returns a bit for each
 * that it cannot. `guards_run_early` tells that a bail-out must undo their look-ups.
 */
uint32_t prepare_timing(struct cpu *cpu, struct translation *translation, bool guards_run_early,
			struct memo_path *path);

/* For a block that is not in the memo's table. Of the frame, it may change the budget. */
struct memo_entry *time_block(struct translator *translator, uint32_t path);

/* What the running block's first instructions take from the budget. False if a walk must tell. */
bool foresee_timing(struct translator *translator, const struct translation *translation,
		    uint32_t count, uint32_t *cost);

/* At a bail-out: takes the first `count` instructions from the frame, in place of the block. */
void time_prefix(struct translator *translator, struct translation *translation, uint32_t count);

static inline uint32_t leave_value(const struct translator *translator,
				   const struct translation *translation, uint32_t reason)
{
	return (uint32_t)(translation - translator->translations) << REASON_BITS | reason;
}

static inline uint32_t physical_pc(const struct block_key *key)
{
	return mapped_address(key->mapping, key->pc);
}

/* Where the running block stores the addresses of its loads and stores. */
static inline uint32_t *block_addresses(const struct translator *translator)
{
	struct cpu *cpu = translator->cpu;

	return cpu->recorder ? translator->frame.trace + 1 : cpu->block_addresses;
}

static inline struct guard_run guards_of_frame(const struct translator *translator,
					       uint32_t plain_end)
{
	return (struct guard_run){ translator->cpu, translator->guards, translator->frame.key,
				   translator->frame.budget, plain_end };
}

/* cache.c's members of struct translator_ops, which describes them. */
void translator_flush(struct translator *translator);
void translator_drop_page(struct translator *translator, struct code_page *page);
void translator_drop_address(struct translator *translator, uint32_t pc);

#endif
