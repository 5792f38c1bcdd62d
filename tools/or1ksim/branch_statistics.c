#include "tools/or1ksim/branch_statistics.h"

#include <stdlib.h>

#include "support/base/snapshot.h"

enum { BUFFER_ENTRIES = 64, TARGET_SETS = 128, TARGET_WAYS = 2 };

const char *const bpb_count_names[BPB_COUNTS] = {
	"branches",    "taken",		 "forward",	"static_correct",
	"buffer_hits", "buffer_correct", "target_hits", "target_correct",
};

/* An entry of a predictor. Snapshots store it as three 32-bit words. */
struct bpb_entry {
	uint32_t valid, pc, prediction;
};

struct bpb {
	struct branch_statistics statistics;
	struct machine *machine;
	struct cpu_observer observer;
	bool has_target_cache, forward_bf_taken, forward_bnf_taken;
	struct bpb_entry directions[BUFFER_ENTRIES];
	struct bpb_entry targets[TARGET_SETS][TARGET_WAYS]; /* the most recently used first */
};

static bool holds(const struct bpb_entry *entry, uint32_t pc)
{
	return entry->valid && entry->pc == pc;
}

static void predict(struct bpb_entry *entry, uint32_t pc, uint32_t outcome, uint64_t *hits,
		    uint64_t *correct)
{
	if (holds(entry, pc)) {
		++*hits;
		*correct += entry->prediction == outcome;
	}
	*entry = (struct bpb_entry){ true, pc, outcome };
}

static void predict_target(struct bpb *bpb, uint32_t pc, uint32_t next_pc)
{
	struct bpb_entry *set = bpb->targets[pc / 4 % TARGET_SETS];
	uint64_t *counts = bpb->statistics.counts;

	if (!holds(&set[0], pc)) {
		struct bpb_entry older = set[1];

		set[1] = set[0];
		set[0] = older;
	}
	predict(&set[0], pc, next_pc, &counts[BPB_TARGET_HITS], &counts[BPB_TARGET_CORRECT]);
}

static void on_branch(void *self, const struct cpu_event *event)
{
	struct bpb *bpb = self;
	uint64_t *counts = bpb->statistics.counts;
	const struct insn *insn = event->branch.insn;
	uint32_t pc = event->branch.pc;
	bool taken = event->branch.taken;
	bool forward = (int32_t)insn->immediate > 0;
	bool forward_taken = insn->opcode == OP_bf ? bpb->forward_bf_taken : bpb->forward_bnf_taken;

	counts[BPB_BRANCHES]++;
	counts[BPB_TAKEN] += taken;
	counts[BPB_FORWARD] += forward;
	counts[BPB_STATIC_CORRECT] += taken == (!forward || forward_taken);
	predict(&bpb->directions[pc / 4 % BUFFER_ENTRIES], pc, taken, &counts[BPB_BUFFER_HITS],
		&counts[BPB_BUFFER_CORRECT]);
	if (bpb->has_target_cache)
		predict_target(bpb, pc, pc + (taken ? insn->immediate : 4));
}

static void on_started(void *self)
{
	struct bpb *bpb = self;

	cpu_observe(bpb->machine->cpu, &bpb->observer);
}

static void visit(void *self, struct snapshot *snapshot)
{
	struct bpb *bpb = self;

	snapshot_part(snapshot, "bpb");
	for (size_t i = 0; i < BPB_COUNTS; i++)
		SNAPSHOT_NUMBER(snapshot, bpb_count_names[i], bpb->statistics.counts[i],
				UINT64_MAX);
	snapshot_numbers(snapshot, "directions", bpb->directions, 4, sizeof(bpb->directions) / 4,
			 UINT32_MAX);
	snapshot_numbers(snapshot, "targets", bpb->targets, 4, sizeof(bpb->targets) / 4,
			 UINT32_MAX);
}

bool branch_statistics_attach(struct machine *machine, struct error *err)
{
	const struct section *section = config_section(machine->setup.config, "bpb");
	struct bpb *bpb;

	if (!section_is_enabled(section))
		return true;
	bpb = malloc(sizeof(*bpb));
	if (!bpb)
		return fail_no_memory(err);
	*bpb = (struct bpb){ .has_target_cache = section_flag(section, "btic"),
			     .machine = machine,
			     .observer = { on_branch, bpb, .events = CPU_EVENT_BRANCH },
			     .forward_bf_taken = section_flag(section, "sbp_bf_fwd"),
			     .forward_bnf_taken = section_flag(section, "sbp_bnf_fwd") };
	machine_observe(machine, (struct machine_observer){ bpb, .started = on_started,
							    .snapshot = visit, .destroy = free });
	return true;
}

struct branch_statistics *branch_statistics_of(const struct machine *machine)
{
	FOR_OBSERVERS (at, machine, snapshot)
		if (at->snapshot == visit)
			return &((struct bpb *)at->self)->statistics;
	return NULL;
}
