/*
 * The cores' turns. Their schedule depends only on the guest's state and the seed: never on the
 * engine, on idle detection, on a recording, or on where cpu_run is made to stop.
 */
#include "cpu/core/cluster.h"

#include "cpu/core/snoop_filter.h"
#include "cpu/core/spinners.h"
#include "cpu/core/turn.h"

/*
 * The quantum is how many cycles a core may run ahead of the others. It is a share of the time for
 * which they have not interacted, so an interaction is late or early by at most that share.
 */
enum {
	SHARED_BUS_SHARE = 64,
	TIMED_SHARE = 8,
	UNTIMED_SHARE = 4,
	LEAST_UNTIMED_QUANTUM = 64,
	MOST_QUANTUM = 1 << 17
};

/* A seed adds up to 2^n cycles to a quantum, for a random n below this. */
enum { SEED_SCALES = 12 };

/* Where cores compete for a bus, it instead stalls one turn in so many, for up to 2^n cycles. */
enum { STALLED_TURNS = 128, STALL_SCALES = 7 };

static void find_horizon(struct cluster *cluster)
{
	cluster->horizon = NEVER;
	FOR_OTHER_CORES (other, cluster->running)
		cluster->horizon = min_u64(cluster->horizon, ready_time(other));
}

void cluster_catch_up(struct cpu *cpu)
{
	if (is_dormant(cpu) && cpu->clock->now < cpu->cluster->clock->now)
		power_sleep_until(cpu, cpu->cluster->clock->now);
}

/* SplitMix64, whose state is one number. */
static uint64_t next_random(struct cluster *cluster)
{
	uint64_t bits = cluster->random += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

/* Whether more than one core may want the bus. */
static bool finds_contention(const struct cluster *cluster)
{
	uint32_t count = 0;

	if (!shares_bus(cluster->running))
		return false;
	FOR_EACH_CORE (cpu, cluster->running)
		if (!is_dormant(cpu) && !spins_in_cache(cpu) && ++count > 1)
			return true;
	return cluster->clock->now - cluster->last_interaction < SHARED_BUS_SHARE * LONG_TURN;
}

static uint64_t choose_quantum(struct cluster *cluster)
{
	const struct cpu *cpu = cluster->running;
	const uint64_t quiet = cluster->clock->now - cluster->last_interaction;
	uint64_t quantum = is_timed(cpu) ? quiet / TIMED_SHARE : quiet / UNTIMED_SHARE;
	uint64_t bits;

	if (shares_bus(cpu))
		return finds_contention(cluster) ? 0
						 : min_u64(quiet / SHARED_BUS_SHARE, MOST_QUANTUM);
	quantum = min_u64(quantum, MOST_QUANTUM);
	if (!cpu->config.schedule_seed)
		return is_timed(cpu) ? quantum : max_u64(quantum, LEAST_UNTIMED_QUANTUM);
	bits = next_random(cluster);
	return (bits >> 32) % (quantum + (2U << (uint32_t)bits % SEED_SCALES));
}

static void shorten_turn(struct cluster *cluster)
{
	if (cluster->horizon != NEVER)
		cluster->turn_end =
			min_u64(cluster->turn_end, cluster->horizon + choose_quantum(cluster) + 1);
	cluster->must_yield = true;
}

void cluster_note_interaction(struct cluster *cluster)
{
	cluster->last_interaction = cluster->clock->now;
	shorten_turn(cluster);
}

void cluster_after_interrupt(struct cpu *cpu)
{
	struct cluster *cluster = cpu->cluster;

	find_horizon(cluster);
	if (cpu != cluster->running && pic_is_pending(&cpu->pic))
		cluster_note_interaction(cluster);
	cluster->must_yield = true;
}

void cluster_note_stalls(struct cluster *cluster)
{
	find_horizon(cluster);
	cluster->must_yield = true;
}

struct cpu *cluster_make_current(struct cpu *cpu)
{
	struct cpu *before;

	if (!cpu->cluster)
		return cpu;
	before = *cpu->cluster->current;
	*cpu->cluster->current = cpu;
	return before;
}

/* Decides whether the running core may use a fast path, whose accesses nobody else sees. */
static void prepare_engine(struct cluster *cluster)
{
	struct cpu *cpu = cluster->running;
	const bool snoops = cpu_cache(cpu, false);

	if (snoops)
		snoop_filter_withdraw(cpu);
	if ((is_timed(cpu) || cpu->recorder) && cluster->is_short) {
		cpu->stepped_until = NEVER;
		return;
	}
	/* The turn may start within a block, from where no translation is worth making. */
	cpu->stepped_until = cpu->totals.instructions + 1;
	coherence_unwatch_stale_code(cpu);
	FOR_OTHER_CORES (other, cpu) {
		if (snoops)
			snoop_filter_publish(other);
		if (cpu->recorder)
			cut_block(other);
	}
}

static void end_turn(struct cluster *cluster)
{
	struct cpu *cpu = cluster->running;
	const uint64_t length = cpu->clock->now - cluster->turn_start;

	if (cluster->is_deferred && length < LONG_TURN)
		cluster->last_interaction = cluster->clock->now;
	cpu->member.position = cpu_position_of_core(cpu);
	cpu->member.instructions = cpu->totals.instructions;
	spinners_end_turn(cluster);
	if (cpu->recorder && cpu->stepped_until != NEVER)
		end_block(cpu);
}

/* The core that is furthest behind. Sets the horizon for it, from the same look at each core. */
static struct cpu *choose_core(struct cluster *cluster)
{
	const uint32_t first =
		cluster->running->config.schedule_seed ? next_random(cluster) % cluster->count : 0;
	uint64_t earliest = ready_time(cluster->cores[first]), horizon = NEVER;
	uint32_t chosen = first;

	for (uint32_t i = 0; i < cluster->count; i++) {
		const uint64_t time = i == first ? NEVER : ready_time(cluster->cores[i]);

		horizon = min_u64(horizon, max_u64(time, earliest));
		chosen = time < earliest ? i : chosen;
		earliest = min_u64(earliest, time);
	}
	cluster->horizon = horizon;
	return cluster->cores[chosen];
}

static void stall_at_random(struct cluster *cluster)
{
	const uint64_t bits = next_random(cluster);

	if (bits % STALLED_TURNS == 0 && !power_is_asleep(&cluster->running->power))
		shared_bus_stall(cluster->running,
				 (bits >> 32) % (2U << (uint32_t)(bits >> 16) % STALL_SCALES),
				 CAUSE_DBUS);
}

/* There is one L2 and one SDRAM, which the running core has in place of its own. */
static void pass_hierarchy(struct cpu *from, struct cpu *to)
{
	struct hierarchy own;

	if (!hierarchy_exists(&to->config.timing.hierarchy))
		return;
	own = to->timed_memory.hierarchy;
	to->timed_memory.hierarchy = from->timed_memory.hierarchy;
	from->timed_memory.hierarchy = own;
}

static void begin_turn(struct cluster *cluster)
{
	struct cpu *cpu = choose_core(cluster);

	pass_hierarchy(cluster->running, cpu);
	*cluster->current = cluster->running = cpu;
	cluster_catch_up(cpu);
	spinners_begin_turn(cluster);
	cluster->turns++;
	cluster->is_deferred = false;
	cluster->turn_start = cpu->clock->now;
	cluster->turn_end = NEVER;
	shorten_turn(cluster);
	if (spins_in_cache(cpu))
		cluster->turn_end = min_u64(cluster->turn_end, spinners_turn_end(cluster));
	cluster->is_contended =
		finds_contention(cluster) && cluster->horizon - cpu->clock->now < MOST_QUANTUM;
	cluster->is_short =
		cluster->is_contended || cluster->turn_end - cluster->turn_start < LONG_TURN;
	if (cluster->is_contended && cpu->config.schedule_seed)
		stall_at_random(cluster);
	prepare_engine(cluster);
}

/* No core passes a device's event, and none sleeps past the time when another could wake it. */
static uint64_t turn_limit(const struct cluster *cluster)
{
	const struct cpu *cpu = cluster->running;
	const uint64_t limit = min_u64(cluster->turn_end, cluster->clock->deadline);

	return is_dormant(cpu) ? min_u64(limit, cluster->horizon) : limit;
}

static bool turn_is_over(const struct cluster *cluster)
{
	const struct cpu *cpu = cluster->running;

	return cluster->is_deferred ||
	       (cpu->clock->now >= turn_limit(cluster) && cpu->clock->now < cpu->clock->deadline);
}

static void fire_events(struct cluster *cluster)
{
	advance_machine(cluster);
	if (cluster->clock->now < cluster->clock->deadline)
		return;
	clock_fire_due(cluster->clock);
	FOR_EACH_CORE (cpu, cluster->running)
		disturb_idle(cpu);
}

static enum cpu_stop run_turn(struct cluster *cluster, uint64_t cycle_limit, uint64_t instructions)
{
	struct cpu *cpu = cluster->running;
	const uint64_t limit = min_u64(turn_limit(cluster), spinners_next_look(cluster));

	cluster->must_yield = false;
	cluster->seen_deadline = cluster->clock->deadline;
	if (cpu->recorder && cpu->stepped_until != NEVER)
		record_as_core(cpu);
	return core_run(cpu, cycle_limit <= cluster->horizon ? min_u64(limit, cycle_limit) : limit,
			min_u64(cpu->member.instruction_limit,
				cpu->totals.instructions +
					min_u64(instructions, NEVER - cpu->totals.instructions)));
}

static bool is_at_debuggers_limit(const struct cluster *cluster)
{
	return cluster->turns >= cluster->turn_limit ||
	       cluster->running->totals.instructions >= cluster->running->member.instruction_limit;
}

/* Whether no limit can end the run. A sleeping core comes no nearer to a count. */
static bool is_endless(const struct cluster *cluster, uint64_t cycle_limit,
		       uint64_t instruction_limit)
{
	return cycle_limit == NEVER &&
	       (instruction_limit == NEVER || ready_time(cluster->running) == NEVER);
}

static enum cpu_stop take_turns(struct cluster *cluster, uint64_t cycle_limit,
				uint64_t instruction_limit)
{
	enum cpu_stop stop = CPU_AT_LIMIT;

	for (;;) {
		const uint64_t done =
			instruction_limit == NEVER ? 0 : cpu_instructions(cluster->running);

		fire_events(cluster);
		if (stop != CPU_AT_LIMIT && stop != CPU_WAITING)
			return stop;
		if (!cluster->running->halted) {
			if (cluster->clock->now >= cycle_limit || done >= instruction_limit ||
			    is_at_debuggers_limit(cluster))
				return spinners_wait_for_ever(cluster) ? CPU_WAITING : CPU_AT_LIMIT;
			if (is_endless(cluster, cycle_limit, instruction_limit) &&
			    spinners_wait_for_ever(cluster))
				return CPU_WAITING;
			spinners_look(cluster);
			if (turn_is_over(cluster)) {
				end_turn(cluster);
				begin_turn(cluster);
			}
		}
		stop = run_turn(cluster, cycle_limit,
				cluster->turns >= cluster->turn_limit ? 0
								      : instruction_limit - done);
	}
}

static uint64_t busy_cycles(const struct cluster *cluster)
{
	uint64_t cycles = 0;

	FOR_EACH_CORE (cpu, cluster->running)
		cycles += cpu->clock->now - cpu->skipped_cycles;
	return cycles;
}

enum cpu_stop cluster_run(struct cluster *cluster, uint64_t cycle_limit, uint64_t instruction_limit)
{
	const uint64_t start = cluster->clock->now, busy = busy_cycles(cluster);
	const uint64_t horizon = cluster->horizon;
	enum cpu_stop stop;
	uint64_t elapsed;

	*cluster->current = cluster->running;
	/* A debugger may have woken a core. */
	find_horizon(cluster);
	if (cluster->horizon < horizon)
		shorten_turn(cluster);
	FOR_EACH_CORE (cpu, cluster->running)
		idle_resume(cpu);
	stop = take_turns(cluster, cycle_limit, instruction_limit);
	FOR_EACH_CORE (cpu, cluster->running)
		cluster_catch_up(cpu);
	elapsed = cluster->clock->now - start;
	cluster->skipped_cycles += elapsed - min_u64(elapsed, busy_cycles(cluster) - busy);
	return stop;
}

void cluster_add(struct cluster *cluster, struct cpu *cpu)
{
	clock_init(&cpu->member.clock);
	cpu->member.instruction_limit = cluster->turn_limit = NEVER;
	cpu->cluster = cluster;
	cpu->number = cluster->count;
	cpu->timed_memory.snooped_lines = cpu->snooped_lines;
	cluster->cores[cluster->count++] = cpu;
	cpu->first_core = cluster->cores[0];
	if (cpu->number)
		cluster->cores[cpu->number - 1]->next_core = cpu;
}

void cluster_start(struct cluster *cluster)
{
	cluster->running = cluster->cores[0];
	shared_bus_connect(cluster);
	cluster->random = cluster->running->config.schedule_seed;
	cluster->last_interaction = cluster->clock->now;
	begin_turn(cluster);
}

void cluster_snapshot(struct cluster *cluster, struct snapshot *snapshot)
{
	static const struct field fields[] = {
		FIELD(struct cluster, turn_start),	 FIELD(struct cluster, turn_end),
		FIELD(struct cluster, last_interaction), FIELD(struct cluster, random),
		FLAG_FIELD(struct cluster, is_deferred), { 0 },
	};
	uint32_t running = cluster->running->number;

	snapshot_part(snapshot, "schedule");
	SNAPSHOT_NUMBER(snapshot, "running", running, cluster->count - 1);
	snapshot_fields(snapshot, fields, cluster);
	/* The horizon cannot be found anew: sleeping cores' ticks are scheduled only later. */
	SNAPSHOT_NUMBER(snapshot, "horizon", cluster->horizon, NEVER);
	SNAPSHOT_NUMBER(snapshot, "is_short", cluster->is_short, 1);
	SNAPSHOT_NUMBER(snapshot, "is_contended", cluster->is_contended,
			shares_bus(cluster->running));
	if (!snapshot->epoch)
		SNAPSHOT_NUMBER(snapshot, "turns", cluster->turns, INT64_MAX);
	snapshot_require(snapshot, cluster->last_interaction <= cluster->clock->now,
			 "last_interaction");
	if (shares_bus(cluster->running))
		arbiter_snapshot(&cluster->bus, cluster->count, snapshot);
	if (!snapshot->loading)
		return;
	*cluster->current = cluster->running = cluster->cores[running];
	cluster->quiet_disturbances = NEVER;
	swa_log_clear(cluster->running);
	prepare_engine(cluster);
}
