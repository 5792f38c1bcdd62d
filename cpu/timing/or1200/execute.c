/* The OR1200's execute stage, in which loads and stores do all their work too. */
#include "cpu/timing/or1200/stages.h"

enum {
	CACHE_TO_BUS = 3,    /* from the D-cache's accepting an address to the request */
	DIRECT_TO_BUS = 2,   /* the same with the cache off */
	REFILL_RECOVERY = 3, /* from a refill's last word to the next address accepted */
	MAC_LATENCY = 5,
};

static enum op_kind access_kind(const struct timed_insn *insn)
{
	if (insn->accessed || insn->exception == VECTOR_BUS_ERROR)
		return KIND_ACCESS;
	return insn->exception == VECTOR_DTLB_MISS || insn->exception == VECTOR_DATA_PAGE_FAULT
		       ? KIND_REFUSED_ACCESS
		       : KIND_PLAIN;
}

static enum op_kind jump_kind(const struct timed_insn *insn)
{
	return insn->flags & BLOCK_NO_DELAY_SLOT ? KIND_RETURN : KIND_JUMP;
}

static enum op_kind spr_kind(const struct timed_insn *insn)
{
	if (insn->flags & BLOCK_IMMU && insn->spr >> SPR_GROUP_SHIFT == GROUP_IMMU)
		return KIND_ITLB_SPR;
	if (insn->flags & BLOCK_ICACHE && insn->spr == SPR_ICBIR && insn->insn.opcode == OP_mtspr)
		return KIND_ICACHE_SPR;
	return KIND_SPR;
}

static enum op_kind kind_of(const struct timed_insn *insn)
{
	const struct insn_info *info = insn_info(&insn->insn);

	switch (info->timing) {
	case TIMING_ALU:
	case TIMING_MSYNC:
		break;
	case TIMING_MUL:
		return info->opclass == OPCLASS_MAC ? KIND_MAC : KIND_MUL;
	case TIMING_DIV:
		return KIND_DIV;
	case TIMING_FADD:
		return KIND_FADD;
	case TIMING_FMUL:
		return KIND_FMUL;
	case TIMING_FDIV:
		return KIND_FDIV;
	case TIMING_FCONV:
		return KIND_FCONV;
	case TIMING_FCMP:
		return KIND_FCMP;
	case TIMING_LOAD:
	case TIMING_STORE:
	case TIMING_SWA:
		return access_kind(insn);
	case TIMING_JUMP:
	case TIMING_JR:
		return jump_kind(insn);
	case TIMING_BRANCH:
		return insn->taken ? jump_kind(insn) : KIND_UNTAKEN_BRANCH;
	case TIMING_MFSPR:
	case TIMING_MTSPR:
		return spr_kind(insn);
	case TIMING_RFE:
		return KIND_RETURN;
	}
	return insn->insn.opcode == OP_macrc ? KIND_MAC_READ : KIND_PLAIN;
}

struct op or1200_classify(const struct timed_insn *insn)
{
	return (struct op){ .kind = (uint16_t)kind_of(insn),
			    .modes = insn->flags & (FETCH_MODES | DATA_MODES) };
}

int32_t or1200_execute_cycles(enum op_kind kind)
{
	static const uint8_t cycles[KIND_COUNT] = {
		[KIND_BUBBLE] = 1,     [KIND_PLAIN] = 1,    [KIND_UNTAKEN_BRANCH] = 1,
		[KIND_JUMP] = 1,       [KIND_RETURN] = 2,   [KIND_ACCESS] = 2,
		[KIND_SPR] = 2,	       [KIND_ITLB_SPR] = 2, [KIND_REFUSED_ACCESS] = 2,
		[KIND_MUL] = 5,	       [KIND_MAC] = 2,	    [KIND_MAC_READ] = 2,
		[KIND_DIV] = 35,       [KIND_FADD] = 11,    [KIND_FMUL] = 39,
		[KIND_FDIV] = 38,      [KIND_FCONV] = 8,    [KIND_FCMP] = 3,
		[KIND_ICACHE_SPR] = 2,
	};

	return cycles[kind];
}

/* With the D-cache off, the DTLB is read while the bus interface gets ready. */
static void start_access(struct execute_stage *stage, struct op op, int32_t entry)
{
	const int32_t accepted = later(entry + !!(op.modes & BLOCK_DMMU), stage->dcache_ready);

	if (response_outcome(op.response) == OUTCOME_HIT) {
		stage->done = accepted + 1;
		return;
	}
	stage->request = op.modes & BLOCK_DCACHE ? accepted + CACHE_TO_BUS : entry + DIRECT_TO_BUS;
	stage->op.response = op.response;
}

void or1200_enter_execute(struct execute_stage *stage, struct op op, int32_t entry)
{
	stage->op = (struct op){ .kind = op.kind };
	stage->done = entry + or1200_execute_cycles(op.kind) - 1;
	if (op.kind == KIND_ACCESS)
		start_access(stage, op, entry);
	else if (op.kind == KIND_MAC)
		stage->mac_ready = entry + MAC_LATENCY;
	else if (op.kind == KIND_MAC_READ)
		stage->done = later(stage->done, stage->mac_ready);
}

/* A load that misses goes on with the first word of its refill. */
int32_t or1200_grant_data(const struct timing_config *config, struct execute_stage *stage,
			  struct bus_tenure *bus)
{
	const uint32_t response = stage->op.response;
	const int32_t granted =
		bus_grant(config, *bus, MASTER_DATA, later(stage->request, bus->released));
	const int32_t first = granted + response_latency(response);
	const bool refills = response_outcome(response) == OUTCOME_MISS;
	const int32_t last =
		first + (refills ? (line_words(&config->dcache) - 1) * response_beat(response) : 0);

	bus_hold(config, bus, MASTER_DATA, last);
	if (refills)
		stage->dcache_ready = last + REFILL_RECOVERY;
	stage->done = first;
	stage->request = LONG_AGO;
	return granted;
}
