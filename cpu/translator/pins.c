#include "cpu/translator/pins.h"

#include <string.h>

#include "cpu/translator/ir.h"

/* Registers are chosen again only if that pins another tenth of all operands. */
enum { SAMPLES_TO_JUDGE = 32, WORTHWHILE_SHARE = 10 };

/* Guest registers in order of use in GCC's output, which is much the same in most programs. */
static const uint8_t usual_favourites[] = { 17, 19, 3, 1, 21, 4, 11, 23 };

/* A bit for each of the `count` registers that are used most. A favourite wins a tie. */
static uint32_t most_used(const struct pins *pins, uint32_t count)
{
	uint32_t chosen = 0;

	for (const uint8_t *favourite = usual_favourites; count; count--) {
		uint32_t best;

		while (chosen >> *favourite & 1)
			favourite++;
		best = *favourite;
		for (uint32_t number = 1; number < GPR_COUNT; number++)
			if (!(chosen >> number & 1) && pins->uses[number] > pins->uses[best])
				best = number;
		chosen |= 1U << best;
	}
	return chosen;
}

void pins_choose(struct pins *pins, uint32_t free_hosts)
{
	uint32_t chosen = most_used(pins, (uint32_t)__builtin_popcount(free_hosts));

	memset(pins->hosts, NOT_PINNED, sizeof(pins->hosts));
	for (; chosen; chosen &= chosen - 1, free_hosts &= free_hosts - 1)
		pins->hosts[__builtin_ctz(chosen)] = (uint8_t)__builtin_ctz(free_hosts);
}

static bool has_better_choice(const struct pins *pins)
{
	uint32_t pinned = 0;
	uint32_t best;
	int64_t gain = 0;
	int64_t all = 0;

	for (uint32_t number = 1; number < GPR_COUNT; number++)
		pinned |= (uint32_t)(pins->hosts[number] != NOT_PINNED) << number;
	best = most_used(pins, (uint32_t)__builtin_popcount(pinned));
	for (uint32_t number = 1; number < GPR_COUNT; number++) {
		gain += ((int64_t)(best >> number & 1) - (pinned >> number & 1)) *
			pins->uses[number];
		all += pins->uses[number];
	}
	return gain * WORTHWHILE_SHARE > all;
}

bool pins_sample(struct pins *pins, const struct insn *insns, uint32_t count)
{
	/* A long block is sampled more often than a short one that runs as often. */
	uint32_t weight = IR_MAX_INSNS / count;

	for (const struct insn *insn = insns; insn < insns + count; insn++) {
		enum format format = insn_info(insn)->format;

		pins->uses[insn->d] += format & OPERAND_D ? weight : 0;
		pins->uses[insn->a] += format & OPERAND_A ? weight : 0;
		pins->uses[insn->b] += format & OPERAND_B ? weight : 0;
	}
	pins->samples++;
	return pins->samples >= SAMPLES_TO_JUDGE && is_power_of_two(pins->samples) &&
	       has_better_choice(pins);
}
