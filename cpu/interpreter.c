#include "cpu/interpreter.h"

#include "cpu/access.h"
#include "cpu/compute.h"
#include "cpu/fpu.h"

/* Locals of the loop, which the compiler keeps in registers. */
struct walk {
	struct cpu *cpu;
	struct bus *bus;
	uint64_t reads, writes;
	uint32_t pc, target;
};

enum progress { WENT_ON, JUMPED, STOPPED };

static ALWAYS_INLINE bool find_directly(const struct walk *walk, const struct insn *insn,
					enum width width, bool write, uint32_t *physical)
{
	const struct cpu *cpu = walk->cpu;
	uint32_t address = cpu->gpr[insn->a] + insn->immediate;

	if (UNLIKELY(address % width))
		return false;
	if (cpu->flags & BLOCK_DMMU) {
		uint32_t mapping = cpu->dmmu.soft[address >> PAGE_BITS];

		*physical = mapped_address(mapping, address);
		return mapping & data_permission(cpu->flags & BLOCK_SUPERVISOR, write) >>
					 MAPPING_DIRECT_SHIFT;
	}
	*physical = address;
	return walk->bus->granules[address >> GRANULE_BITS] &
	       (write ? GRANULE_WRITE : GRANULE_READ);
}

static ALWAYS_INLINE enum progress load(struct walk *walk, const struct insn *insn,
					enum datum datum)
{
	uint32_t address;

	if (UNLIKELY(!find_directly(walk, insn, datum_width(datum), false, &address)))
		return STOPPED;
	walk->cpu->gpr[insn->d] =
		alu_extend(datum, bus_peek(walk->bus, address, datum_width(datum)));
	walk->reads++;
	return WENT_ON;
}

static ALWAYS_INLINE enum progress store(struct walk *walk, const struct insn *insn,
					 enum datum datum)
{
	uint32_t address;

	if (UNLIKELY(!find_directly(walk, insn, datum_width(datum), true, &address) ||
		     walk->bus->marks[address / 4]))
		return STOPPED;
	bus_poke(walk->bus, address, datum_width(datum), walk->cpu->gpr[insn->b]);
	walk->writes++;
	return WENT_ON;
}

static ALWAYS_INLINE enum progress jump(struct walk *walk, const struct insn *insn,
					enum format format, enum jump kind)
{
	walk->target = format & OPERAND_B ? walk->cpu->gpr[insn->b] : walk->pc + insn->immediate;
	if (format & OPERAND_B && UNLIKELY(walk->target % 4))
		return STOPPED;
	if (kind == JUMP_LINK)
		walk->cpu->gpr[LINK_REGISTER] = after_jump(walk->cpu->flags, walk->pc);
	return JUMPED;
}

static ALWAYS_INLINE enum progress branch(struct walk *walk, const struct insn *insn,
					  enum branch sense)
{
	if (walk->cpu->flag == (sense == BRANCH_SET))
		walk->target = walk->pc + insn->immediate;
	else
		walk->target = after_jump(walk->cpu->flags, walk->pc);
	return JUMPED;
}

static ALWAYS_INLINE enum progress run_row(struct walk *walk, const struct insn *insn, bool in_slot,
					   enum format format, enum meaning meaning,
					   uint32_t variant)
{
	if (is_computation(meaning)) {
		compute(walk->cpu, insn, walk->pc, format, meaning, variant);
		return WENT_ON;
	}
	if (meaning == MEANING_READ)
		return load(walk, insn, variant);
	if (meaning == MEANING_WRITE)
		return store(walk, insn, variant);
	if (meaning == MEANING_JUMP && !in_slot)
		return jump(walk, insn, format, variant);
	if (meaning == MEANING_BRANCH && !in_slot)
		return branch(walk, insn, variant);
	if (meaning == MEANING_SYSTEM && variant == SYSTEM_NOP && !insn->immediate)
		return WENT_ON;
	return STOPPED;
}

static ALWAYS_INLINE enum progress run_insn(struct walk *walk, const struct insn *insn,
					    bool in_slot)
{
	switch (insn->opcode) {
#define INSN(name, mnemonic, match, mask, format, timing, meaning) \
	case OP_##name:                                            \
		return run_row(walk, insn, in_slot, FORMAT_##format, EXPAND_##meaning);
#include "cpu/insns.def"
#undef INSN
	default:
		return STOPPED;
	}
}

/* Runs up to the next jump and through its slot. False if it had to stop on the way. */
static ALWAYS_INLINE bool run_to_jump(struct walk *walk, const struct insn *insn, uint64_t *done)
{
	struct cpu *cpu = walk->cpu;
	uint32_t start = walk->pc;
	enum progress progress;

	while ((progress = run_insn(walk, insn, false)) == WENT_ON) {
		insn++;
		walk->pc += 4;
	}
	if (progress == JUMPED) {
		walk->pc += 4;
		if (!(cpu->flags & BLOCK_NO_DELAY_SLOT)) {
			progress = run_insn(walk, insn + 1, true);
			cpu->in_delay_slot = progress == STOPPED;
			walk->pc += progress == STOPPED ? 0 : 4;
		}
	}
	*done += (walk->pc - start) / 4;
	if (walk->pc != start)
		cpu->previous_pc = walk->pc - 4;
	if (progress == STOPPED)
		return false;
	walk->pc = walk->target;
	return true;
}

/* Straight-line code ends with its page, so the budget need only be checked at jumps. */
static ALWAYS_INLINE void run_page(struct walk *walk, const struct code_page *page, uint64_t budget,
				   uint64_t *done, bool *stopped)
{
	uint32_t virtual_page = walk->pc & PAGE_MASK;

	do
		*stopped = !run_to_jump(walk, &page->insns[walk->pc / 4 % PAGE_INSNS], done);
	while (!*stopped && (walk->pc & PAGE_MASK) == virtual_page && *done + PAGE_INSNS <= budget);
}

static bool needs_every_step(const struct cpu *cpu)
{
	return cpu->in_delay_slot || cpu->sr & SR_OVE || cpu->fpcsr & FPCSR_FPEE ||
	       cpu->bpb.config.enabled || cpu->watch.breakpoint_count ||
	       cpu->watch.watchpoints.count;
}

void interpret(struct cpu *cpu, uint64_t budget)
{
	struct walk walk = {
		.cpu = cpu, .bus = cpu->bus, .pc = cpu->pc, .target = cpu->jump_target
	};
	bool stopped = needs_every_step(cpu);
	uint64_t done = 0;
	uint32_t mapping;

	while (!stopped && done + PAGE_INSNS <= budget && fetch_is_direct(cpu, walk.pc, &mapping)) {
		const struct code_page *page =
			cpu->code.pages[mapped_address(mapping, walk.pc) >> PAGE_BITS];

		if (!page)
			break;
		run_page(&walk, page, budget, &done, &stopped);
	}
	cpu->pc = walk.pc;
	cpu->jump_target = walk.target;
	cpu->clock->now += done;
	cpu->totals.instructions += done;
	cpu->totals.reads += walk.reads;
	cpu->totals.writes += walk.writes;
}
