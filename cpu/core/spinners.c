#include "cpu/core/spinners.h"

#include "cpu/core/spin.h"
#include "cpu/core/turn.h"

/* Spins are looked for after turns of at least SPIN_TURN cycles. A proof may take more steps. */
enum { SPIN_TURN = 16, SPIN_STEPS = 24, PROOF_STEPS = 256 };

/* Within a turn, looks are a share of the time since the cores interacted apart. */
enum { LOOK_SHARE = 64, LEAST_LOOK_CYCLES = 1 << 9 };

static void look_for_spin(struct cpu *cpu)
{
	const uint32_t cached = BLOCK_ICACHE | BLOCK_DCACHE;
	struct spin spin;
	const bool spins = !power_is_asleep(&cpu->power) && cpu_find_spin(cpu, SPIN_STEPS, &spin);

	cpu->member.spin_digest = spins ? spin_digest(&spin) : 0;
	cpu->member.spins_in_cache =
		spins && is_timed(cpu) && !spin.stores && (cpu->flags & cached) == cached;
	for (uint32_t i = 0; cpu->member.spins_in_cache && i < spin.word_count; i++)
		cpu->member.spins_in_cache =
			cache_holds(&cpu->timed_memory.dcache, spin.words[i].physical_address);
	cpu->member.next_look = cpu->clock->now + LONG_TURN;
}

/* With an arbiter the turns are as short as that already. */
static bool looks_within_turns(const struct cpu *cpu)
{
	return is_timed(cpu) && !shares_bus(cpu);
}

static void plan_look(struct cluster *cluster)
{
	struct cpu *cpu = cluster->running;
	const uint64_t quiet = cluster->clock->now - cluster->last_interaction;
	const uint64_t from = max_u64(cpu->clock->now, cluster->horizon);

	cpu->member.next_look =
		from + min_u64(max_u64(quiet / LOOK_SHARE, LEAST_LOOK_CYCLES), NEVER - from);
}

uint64_t spinners_next_look(const struct cluster *cluster)
{
	return looks_within_turns(cluster->running) ? cluster->running->member.next_look : NEVER;
}

void spinners_look(struct cluster *cluster)
{
	struct cpu *cpu = cluster->running;
	struct spin spin;

	if (cpu->clock->now < spinners_next_look(cluster))
		return;
	if (!power_is_asleep(&cpu->power) && cpu_find_spin(cpu, SPIN_STEPS, &spin))
		cluster->turn_end = cpu->clock->now;
	plan_look(cluster);
}

void spinners_end_turn(struct cluster *cluster)
{
	struct cpu *cpu = cluster->running;
	const uint64_t length = cpu->clock->now - cluster->turn_start;

	cluster->changes += cpu->idle_disturbances != cluster->quiet_disturbances;
	cpu->member.seen_changes = cluster->changes;
	if (cluster->is_contended ? cpu->clock->now >= cpu->member.next_look : length >= SPIN_TURN)
		look_for_spin(cpu);
	else
		cpu->member.spin_digest = 0;
}

void spinners_begin_turn(struct cluster *cluster)
{
	struct cpu *cpu = cluster->running;
	struct spin spin;
	const bool still_spins = cpu->member.spin_digest && cpu_find_spin(cpu, SPIN_STEPS, &spin) &&
				 spin_digest(&spin) == cpu->member.spin_digest;
	const bool is_quiet = still_spins && !spin.stores;

	if (cpu->member.spin_digest && !still_spins) {
		cluster->last_interaction = cluster->clock->now;
		cpu->member.spin_digest = 0;
	}
	if (!is_quiet && cpu->member.seen_changes != cluster->changes)
		disturb_idle(cpu);
	cluster->quiet_disturbances = is_quiet ? cpu->idle_disturbances : NEVER;
	if (looks_within_turns(cpu))
		plan_look(cluster);
}

uint64_t spinners_turn_end(const struct cluster *cluster)
{
	uint64_t end = NEVER;

	FOR_OTHER_CORES (other, cluster->running)
		if (!spins_in_cache(other))
			end = min_u64(end, ready_time(other));
	return end == NEVER ? NEVER : end + 1;
}

bool spinners_wait_for_ever(struct cluster *cluster)
{
	struct spin spins[MAX_CORES];
	uint32_t count = 0;
	const struct cpu *idler = NULL;

	if (cluster->clock->deadline != NEVER)
		return false;
	FOR_EACH_CORE (cpu, cluster->running)
		if (cpu_expects_interrupt(cpu))
			return false;
	FOR_EACH_CORE (cpu, cluster->running) {
		if (is_dormant(cpu))
			continue;
		if (cpu_find_disturbed_spin(cpu, PROOF_STEPS, &spins[count]))
			count++;
		else if (idler || !idle_is_settled(cpu))
			return false;
		else
			idler = cpu;
	}
	for (uint32_t i = 0; i < count; i++) {
		for (uint32_t j = 0; j < i; j++)
			if (spins_interfere(&spins[i], &spins[j]))
				return false;
		if (idler && (spins[i].stores || idle_stores_to(idler, &spins[i])))
			return false;
	}
	/* `changes` does not count the present turn yet. */
	return !idler || idler == cluster->running ||
	       (idler->member.seen_changes == cluster->changes &&
		cluster->running->idle_disturbances == cluster->quiet_disturbances);
}
