/*
 * The translator's own structures.
 *
 * A translation is one block (cpu/core/block.h) or as much of its start as can be translated. It
 * first takes its cost from a budget, so the interpreter gets control before any event is due,
 * and it ends in jumps that are patched to lead straight to the next translation. Whatever is
 * unusual (a fault, a device, a write to code) is handed over: the code leaves before that
 * instruction has had any effect, and cpu_step runs it.
 */
#ifndef CPU_TRANSLATOR_INTERNAL_H
#define CPU_TRANSLATOR_INTERNAL_H

#include "cpu/core/internal.h"
#include "cpu/translator/buffer.h"
#include "cpu/translator/ir.h"
#include "cpu/translator/memo/memo.h"
#include "cpu/translator/pins.h"
#include "cpu/translator/x86_64/compiled_walks.h"
#include "cpu/translator/x86_64/x86.h"

enum { MAX_TRANSLATIONS = MEMO_MAX_PATHS / 2 };

/* Hot code fills the first half of the buffer, and the rarely taken stubs the second. */
enum { HALF_BUFFER_BYTES = 32 << 20, MAX_TRANSLATION_BYTES = IR_MAX_INSNS * 2048 };

/* RAX and RCX are scratch, RSP has the landings of guest calls, and the rest are pinned. */
#define REG_CPU RBP /* points CPU_BIAS bytes into struct cpu */
#define REG_MEMORY R15
#define REG_BUDGET R14
#define REG_FLAG R11	 /* SR[F], in its low byte */
#define REG_TRACE R13	 /* when recording: the window's cursor */
#define REG_PIPELINE R12 /* when timed: the memo's state */

enum { CPU_BIAS = 128 };

/*
 * Untimed, the budget register has three fields, so that one subtraction counts everything:
 * from the top, instructions, reads and writes. Timed, it is as struct memo_entry says.
 */
enum { FIELD_BITS = 21, FIELD_MASK = (1 << FIELD_BITS) - 1, MAX_BUDGET = FIELD_MASK };

/* Code leaves with its translation's number above one of these, or above an instruction's index. */
enum leave_reason {
	LEFT_FOR_BUDGET = IR_MAX_INSNS,
	LEFT_FOR_MAPPING,
	LEFT_FOR_REGISTER_TARGET, /* which is in cpu->jump_target */
	LEFT_BY_EXIT,		  /* plus the exit's index */
	REASON_BITS = 9,
};

enum exit_index { EXIT_ONWARD, EXIT_TAKEN, EXIT_COUNT };

struct translation_exit {
	uint32_t target_pc;
	bool is_landing; /* taken when a call returns */
	uint32_t jump;	 /* 0 if the block has no such exit */
	uint32_t stub;	 /* where the jump leads while it is not linked */
	struct translation_exit *next_incoming;
};

struct block_key {
	uint32_t pc;
	uint32_t mapping; /* of its page, or 0 */
	uint32_t mode;	  /* enum mode_bits */
};

struct translation {
	struct block_key key;
	uint32_t code;
	uint32_t count; /* 0 notes that the first instruction cannot be translated */
	const struct insn *insns;
	uint64_t untimed_cost; /* what it takes from the budget register */
	struct translation_exit exits[EXIT_COUNT];
	struct translation_exit *incoming;
	struct translation *next_at_address, *next_in_page;
};

/*
 * An instruction puts at most two words in the trace, so a budget that fits the window needs no
 * further check. The slack is for the block that is running when a tap takes more.
 */
enum { TRACE_WORDS_PER_INSN = 2, TRACE_SLACK = 4 * BLOCK_MAX_INSNS };

/* The registers that are not the guest's, while C code runs. */
struct host_frame {
	uint64_t budget;
	uint32_t *trace;
	uintptr_t pipeline;
};

/* Positions of the code that connects translations with C. */
struct trampolines {
	uint32_t enter, leave, call;
	uint32_t time_block;  /* the number of a side_exit is in ECX */
	uint32_t jump_to_rax; /* a guest address */
	uint32_t jump_cache_miss;
};

struct translator {
	struct host_frame frame;
	struct cpu *cpu;
	struct memo *memo; /* NULL if untimed */
	uint64_t withheld; /* from the budget, to make the code leave */

	struct code_buffer buffer;
	struct assembler hot, cold;
	struct trampolines trampolines;
	bool has_movbe;
	struct pins pins;

	struct watchpoints watchpoints; /* that the translations look out for */

	bool bailed_out; /* the last run ended at an instruction that it could not do */
	bool must_flush; /* before the next run */
	uint32_t hot_uses_mask;
	uint32_t count, side_exit_count;
	struct translation translations[MAX_TRANSLATIONS];
	struct side_exit side_exits[MAX_SIDE_EXITS];
};

/* trampoline.c */
void emit_trampolines(struct translator *translator);
uint32_t enter_code(struct translator *translator, uint32_t code);

/* cache.c. NULL if the block is to be interpreted. */
struct translation *find_or_translate(struct translator *translator, const struct block_key *key);
bool has_room(const struct translator *translator);
void link_exit(struct translator *translator, struct translation_exit *exit,
	       struct translation *to);
void link_register_jumps(struct translator *translator, const struct translation *to);
void unlink_translation(struct translator *translator, struct translation *translation);

/* emit_block.c. Fills in all but the key and the lists. */
void emit_translation(struct translator *translator, struct translation *translation);

/* calls.c: what translated code calls. The argument is as that for leaving. */
typedef void translator_call(struct translator *translator, uint32_t argument);
void call_for_instruction(struct translator *translator, uint32_t argument);
void call_for_function_hook(struct translator *translator, uint32_t pc);
void call_for_timing(struct translator *translator, uint32_t side_exit);
void call_for_branch_statistics(struct translator *translator, uint32_t argument);

static inline uint32_t physical_pc(const struct block_key *key)
{
	return mapped_address(key->mapping, key->pc);
}

static inline uint32_t *block_addresses(const struct translator *translator)
{
	struct cpu *cpu = translator->cpu;

	return 1 + (cpu->recorder ? translator->frame.trace : cpu->translator_tables.trace);
}

#endif
