/*
 * The debug console's `hist` and `stats` commands, as in or1ksim. Nothing is counted for `hist` and
 * `stats 2` to `4` during a run: they go back in the debugger's history and step forward again.
 */
#include <stdlib.h>
#include <string.h>

#include "cpu/isa/spr.h"
#include "cpu/timing/model.h"
#include "tools/debug/console/breakpoints.h"
#include "tools/or1ksim/branch_statistics.h"
#include "tools/or1ksim/commands.h"

enum { RECENT_INSTRUCTIONS = 200 };

struct pc_visitor {
	void (*visit)(void *context, uint32_t pc);
	void *context;
	uint64_t end; /* an instruction count */
};

static bool visit_last(void *self, const struct machine *machine)
{
	const struct pc_visitor *visitor = self;

	visitor->visit(visitor->context, cpu_spr(machine->cpu, SPR_PPC));
	return cpu_instructions(machine->cpu) >= visitor->end;
}

/* Visits the instructions after number `first`, and ends where it began, even if interrupted. */
static bool replay_from(struct session *session, uint64_t first, struct pc_visitor visitor)
{
	const struct cpu *cpu = session->machine->cpu;
	uint64_t now = cpu_instructions(cpu);
	struct history_report history = debugger_history(session->debugger);
	struct resume_request request = {
		.backwards = true,
		.instructions = now - min_u64(now, max_u64(first, history.first_instruction))
	};

	if (!history.budget)
		return fail(session->err, "Simulation history disabled.");
	if (!request.instructions)
		return true;
	visitor.end = now;
	breakpoints_suspend(session, true);
	debugger_resume(session->debugger, &request);
	while (cpu_instructions(cpu) < now && !debugger_must_end(session->debugger)) {
		request = (struct resume_request){ .arrived = visit_last, .context = &visitor };
		if (session_is_interrupted(session))
			request = (struct resume_request){ .instructions =
								   now - cpu_instructions(cpu) };
		if (debugger_resume(session->debugger, &request).reason == STOP_ENDED)
			break;
	}
	breakpoints_suspend(session, false);
	return !session_is_interrupted(session) || fail(session->err, "Interrupted.");
}

struct recent_pcs {
	uint32_t pcs[RECENT_INSTRUCTIONS];
	size_t count;
};

static void note_recent(void *self, uint32_t pc)
{
	struct recent_pcs *recent = self;

	if (recent->count < RECENT_INSTRUCTIONS)
		recent->pcs[recent->count++] = pc;
}

static bool show_recent(struct session *session, char *arguments UNUSED)
{
	uint64_t now = cpu_instructions(session->machine->cpu);
	struct recent_pcs recent = { .count = 0 };

	if (!replay_from(session, now - min_u64(now, RECENT_INSTRUCTIONS),
			 (struct pc_visitor){ note_recent, &recent, 0 }))
		return false;
	for (size_t i = 0; i < recent.count; i++) {
		show_classic_line(session, SPACE_CODE, recent.pcs[i]);
		fputc('\n', session->out);
	}
	return true;
}

static const char *class_name(uint32_t opcode)
{
	static const char *const names[] = {
		[OPCLASS_ARITH] = "arith",     [OPCLASS_LOGIC] = "arith",
		[OPCLASS_EXTEND] = "extend",   [OPCLASS_CONSTANT] = "movimm",
		[OPCLASS_COMPARE] = "compare", [OPCLASS_MAC] = "mac",
		[OPCLASS_READ] = "load",       [OPCLASS_WRITE] = "store",
		[OPCLASS_ATOMIC] = "load",     [OPCLASS_JUMP] = "jump",
		[OPCLASS_BRANCH] = "branch",   [OPCLASS_SINGLE] = "arith",
		[OPCLASS_DOUBLE] = "arith",    [OPCLASS_SYSTEM] = "exception",
	};
	const struct insn_info *info = &insn_table[opcode];

	if (info->opclass == OPCLASS_LOGIC && info->variant >= LOGIC_SLL &&
	    info->variant <= LOGIC_ROR)
		return "shift";
	if (opcode == OP_mfspr || opcode == OP_mtspr || opcode == OP_cmov)
		return "move";
	if (opcode == OP_nop || opcode == OP_swa || opcode == OP_illegal)
		return opcode == OP_nop ? "nop" : opcode == OP_swa ? "store" : "unknown";
	return names[info->opclass];
}

/* The first opcode of its class stands for the class. */
static uint32_t class_of(uint32_t opcode)
{
	uint32_t first = 0;

	while (strcmp(class_name(first), class_name(opcode)) != 0)
		first++;
	return first;
}

/* The values are the N of `stats N`. */
enum usage_group { USAGE_SINGLES = 2, USAGE_PAIRS, USAGE_CLASS_PAIRS };
enum { PAIR_COUNT = OPCODE_COUNT * OPCODE_COUNT };

struct insn_usage {
	const struct machine *machine;
	enum usage_group group;
	uint8_t kinds[OPCODE_COUNT];
	struct insn previous;
	uint64_t seen, total, counts[PAIR_COUNT], dependent[PAIR_COUNT];
	uint32_t order[PAIR_COUNT], used; /* the keys of `counts`, in order of first use */
};

/* SPR moves and l.rfe might use SR[F], but that is not counted as a dependency. */
static bool depends_on(const struct insn *insn, const struct insn *previous)
{
	bool is_system = insn_info(insn)->opclass == OPCLASS_SYSTEM ||
			 insn_info(previous)->opclass == OPCLASS_SYSTEM;

	return insn_reads(insn) & insn_writes(previous) & (is_system ? ~FLAG_BIT : UINT64_MAX);
}

static void note_usage(void *self, uint32_t pc)
{
	struct insn_usage *usage = self;
	struct insn insn = inspect_insn(usage->machine, pc);
	uint32_t key = usage->kinds[insn.opcode];

	if (usage->group != USAGE_SINGLES)
		key += OPCODE_COUNT * usage->kinds[usage->previous.opcode];
	if (usage->seen++ || usage->group == USAGE_SINGLES) {
		if (!usage->counts[key]++)
			usage->order[usage->used++] = key;
		usage->dependent[key] += depends_on(&insn, &usage->previous);
		usage->total++;
	}
	usage->previous = insn;
}

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void print_usage_row(FILE *out, const struct insn_usage *usage, uint32_t key)
{
	uint32_t first = key / OPCODE_COUNT, second = key % OPCODE_COUNT;
	bool by_class = usage->group == USAGE_CLASS_PAIRS;
	uint64_t count = usage->counts[key];
	char pair[64];

	snprintf(pair, sizeof(pair), "%s, %s",
		 by_class ? class_name(first) : insn_table[first].mnemonic,
		 by_class ? class_name(second) : insn_table[second].mnemonic);
	if (usage->group == USAGE_SINGLES)
		fprintf(out, "  %-15s used %6" PRIu64 "x (%5.1f%%)\n", insn_table[second].mnemonic,
			count, percent(count, usage->total));
	else
		fprintf(out, "  %-30s %6" PRIu64 "x (%5.1f%%)   depend: %5.1f%%\n", pair, count,
			percent(count, usage->total), percent(usage->dependent[key], count));
}

static bool show_usage(struct session *session, enum usage_group group)
{
	struct insn_usage *usage = calloc(1, sizeof(*usage));
	bool replayed;

	if (!usage)
		return fail_no_memory(session->err);
	usage->machine = session->machine;
	usage->group = group;
	for (uint32_t opcode = 0; opcode < OPCODE_COUNT; opcode++)
		usage->kinds[opcode] =
			(uint8_t)(group == USAGE_CLASS_PAIRS ? class_of(opcode) : opcode);
	replayed = replay_from(session, session->counted_from.instructions,
			       (struct pc_visitor){ note_usage, usage, 0 });
	for (uint32_t i = 0; replayed && i < usage->used; i++)
		print_usage_row(session->out, usage, usage->order[i]);
	if (replayed)
		fprintf(session->out, "%" PRIu64 " instructions (dynamic, %s stats)\n",
			usage->total, group == USAGE_SINGLES ? "single" : "dependency");
	free(usage);
	return replayed;
}

static void clear_counts(struct session *session)
{
	struct branch_statistics *bpb = branch_statistics_of(session->machine);

	session->counted_from = cpu_totals(session->machine->cpu);
	if (bpb)
		memcpy(bpb->cleared, bpb->counts, sizeof(bpb->cleared));
}

/* Going back to before `stats clear` undoes it, and so does a reset or a restore. */
static bool is_cleared(const struct session *session)
{
	uint64_t from = session->counted_from.instructions;

	return from && cpu_instructions(session->machine->cpu) >= from;
}

static struct totals totals_since_clearing(const struct session *session)
{
	struct totals totals = cpu_totals(session->machine->cpu);

	if (is_cleared(session))
		/* A factor of UINT64_MAX subtracts. */
		totals_add(&totals, &session->counted_from, UINT64_MAX);
	return totals;
}

static void print_hits(FILE *out, const char *title, bool is_modelled, uint64_t uses,
		       uint64_t misses)
{
	uint64_t hits = uses - min_u64(uses, misses);

	if (is_modelled && uses && !misses)
		fprintf(out, "%snot used\n", title);
	else if (is_modelled)
		fprintf(out, "%shit %" PRIu64 "(%.0f%%), miss %" PRIu64 "\n", title, hits,
			percent(hits, uses), misses);
	else
		fprintf(out, "%snot modelled in this configuration\n", title);
}

static void show_units(struct session *session)
{
	const struct cpu_config *config = &session->machine->processor;
	const struct branch_statistics *attached = branch_statistics_of(session->machine);
	uint64_t bpb[BPB_COUNTS] = { 0 };
	const struct totals totals = totals_since_clearing(session);
	bool is_timed = timing_is_on(&config->timing);
	FILE *out = session->out;

	for (size_t i = 0; attached && i < BPB_COUNTS; i++)
		bpb[i] = attached->counts[i] - (is_cleared(session) ? attached->cleared[i] : 0);
	if (attached)
		fprintf(out,
			"Branches: %" PRIu64 ", %.0f%% taken, %.0f%% forward; predicted %.0f%% "
			"statically, %.0f%% by the buffer\n",
			bpb[BPB_BRANCHES], percent(bpb[BPB_TAKEN], bpb[BPB_BRANCHES]),
			percent(bpb[BPB_FORWARD], bpb[BPB_BRANCHES]),
			percent(bpb[BPB_STATIC_CORRECT], bpb[BPB_BRANCHES]),
			percent(bpb[BPB_BUFFER_CORRECT], bpb[BPB_BUFFER_HITS]));
	if (timing_model(&config->timing)->keys & KEY_MOR1KX)
		fprintf(out, "Mispredicted branches: %" PRIu64 "\n",
			totals.event_counts[EVENT_COUNTER_MISPREDICTION]);
	print_hits(out, "BTIC: ",
		   section_flag(config_section(session->machine->setup.config, "bpb"), "btic"),
		   bpb[BPB_BRANCHES], bpb[BPB_BRANCHES] - bpb[BPB_TARGET_HITS]);
	print_hits(out, "IC read:  ", is_timed && config->timing.icache.enabled,
		   totals.instructions, totals.event_counts[EVENT_COUNTER_IMISS]);
	print_hits(out, "DC read:  ", is_timed && config->timing.dcache.enabled, totals.reads,
		   totals.event_counts[EVENT_COUNTER_DMISS]);
	fprintf(out, "DC write: %" PRIu64 " written through\n", totals.writes);
	print_hits(out, "IMMU read:  ", config->immu.enabled, totals.instructions,
		   totals.event_counts[EVENT_COUNTER_ITLB_MISS]);
	print_hits(out, "DMMU read:  ", config->dmmu.enabled, totals.reads + totals.writes,
		   totals.event_counts[EVENT_COUNTER_DTLB_MISS]);
	fprintf(out, "Additional LOAD CYCLES: %" PRIu64 "  STORE CYCLES: %" PRIu64 "\n",
		totals.cycles[CAUSE_DMISS], totals.cycles[CAUSE_STORE_BUFFER]);
}

static void show_store_buffer(struct session *session)
{
	struct totals totals = totals_since_clearing(session);

	fprintf(session->out,
		"Entries: %" PRIu32 "\nStores: %" PRIu64 "\nCycles waited for them: %" PRIu64
		" (%.1f%% of all)\n",
		session->machine->processor.timing.store_buffer_entries, totals.writes,
		totals.cycles[CAUSE_STORE_BUFFER],
		percent(totals.cycles[CAUSE_STORE_BUFFER], totals_cycles(&totals)));
}

static bool show_statistics(struct session *session, char *arguments)
{
	static const char *const titles[] = { "Misc stats",
					      "Instruction usage",
					      "Instruction dependencies",
					      "Functional units dependencies",
					      "Raw register usage over time",
					      "Store buffer analysis" };
	int group = arguments[0] - '0';

	if (strcmp(arguments, "clear") == 0) {
		clear_counts(session);
		fputs("Cleared.\n", session->out);
		return true;
	}
	if (group < 1 || group > (int)ARRAY_LENGTH(titles) || arguments[1])
		return fail(session->err, "Usage: stats 1 to 6, or stats clear");
	fprintf(session->out, "stats %d: %s\n", group, titles[group - 1]);
	if (group == 1)
		show_units(session);
	else if (group == 6)
		show_store_buffer(session);
	return group < USAGE_SINGLES || group > USAGE_CLASS_PAIRS || show_usage(session, group);
}

const struct command statistics_commands[] = {
	{ "hist", "", "", "the last 200 instructions", show_recent, BARE },
	{ "stats", "", "N|clear", "1 units, 2 instructions, 3 pairs, 4 classes, 6 stores",
	  show_statistics, 0 },
	{ 0 },
};
