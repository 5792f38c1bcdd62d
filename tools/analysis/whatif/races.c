#include "tools/analysis/whatif/races.h"

/* A spin is proved in fewer polls. */
enum { WORKING_POLLS = 8 };

/* A wait tests a value within so many instructions, and then has no more use for it. */
enum { MOST_WAITING_INSNS = 200 };

static uint32_t source_among(const struct racer *self, uint64_t registers)
{
	registers &= self->tainted;
	return registers ? self->sources[__builtin_ctzll(registers)] : 0;
}

static void set_source(struct racer *self, uint64_t registers, uint32_t source)
{
	self->tainted = source ? self->tainted | registers : self->tainted & ~registers;
	for (; source && registers; registers &= registers - 1)
		self->sources[__builtin_ctzll(registers)] = source;
}

uint32_t racer_run_insn(struct racer *racer, const struct path_insn *insn, uint32_t paddr,
			bool is_racing_load)
{
	const struct insn *decoded = &insn->decoded;
	struct tainted_word *word = &racer->words[paddr / 4 % TAINTED_WORDS];
	uint32_t source = 0;

	racer->since_race++;
	if (insn->access & ACCESS_WRITE) {
		const uint32_t stored = source_among(racer, UINT64_C(1) << decoded->b);

		if (stored || word->paddr == paddr)
			*word = (struct tainted_word){ paddr, stored };
	} else if (is_racing_load || (insn->access && word->source == paddr)) {
		source = paddr;
		racer->since_race = 0;
	} else if (insn->access) {
		source = word->paddr == paddr ? word->source : 0;
	} else if (racer->tainted && decoded->opcode != OP_mfspr) {
		source = source_among(racer, insn_reads(decoded));
	}
	if (!source && !racer->tainted)
		return 0;
	if (insn_is_jump(decoded))
		return source;
	if (decoded->opcode != OP_mtspr)
		set_source(racer, insn_writes(decoded) & ~UINT64_C(1), source);
	return 0;
}

void race_see_poll(struct raced_word *word, uint32_t core, uint32_t pc)
{
	word->polls += word->polls < WORKING_POLLS;
	word->pollers |= 1U << core;
	word->poll_pc = pc;
}

void race_see_store(struct raced_word *word, uint32_t core, bool is_exchange)
{
	if (word->polls == WORKING_POLLS && word->pollers & ~(1U << core))
		word->overtaken_pc = word->poll_pc;
	word->polls = word->pollers = 0;
	word->is_counter |= is_exchange && word->exchangers & 1U << core;
	word->exchangers = is_exchange ? (uint8_t)(word->exchangers | 1U << core) : 0;
}

void race_see_test(struct raced_word *word, const struct racer *racer)
{
	word->is_tested = true;
	word->is_kept |= racer->since_race > MOST_WAITING_INSNS;
}

bool race_steers(const struct raced_word *word, bool is_atomic)
{
	if (is_atomic && (word->spin_pc || !word->is_counter))
		return false;
	return word->is_kept || (word->is_tested && !word->spin_pc) ||
	       (word->overtaken_pc && word->overtaken_pc != word->spin_pc);
}
