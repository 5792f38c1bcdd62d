/*
 * The schedule depends only on the guest's state and the seed: never on the engine, on idle
 * detection, on a recording, or on where cpu_run is made to stop.
 */
#include "cpu/core/cluster.h"

#include "cpu/core/access.h"
#include "cpu/core/snoop_filter.h"
#include "cpu/core/spin.h"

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

/* A shorter turn is stepped, if the fast paths would need preparing. */
enum { LONG_TURN = 256 };

/* Spins are looked for after turns of at least SPIN_TURN cycles. A proof may take more steps. */
enum { SPIN_TURN = 16, SPIN_STEPS = 24, PROOF_STEPS = 256 };

static bool is_dormant(const struct cpu *cpu)
{
	return power_is_asleep(&cpu->power) && !pic_is_pending(&cpu->pic) &&
	       !tick_is_pending(&cpu->tick);
}

/* When the core next does something, unless an interrupt wakes it. */
static uint64_t ready_time(const struct cpu *cpu)
{
	return is_dormant(cpu) ? cpu->clock->deadline : cpu->clock->now;
}

static bool spins_in_cache(const struct cpu *cpu)
{
	return cpu->member.spin_digest && cpu->member.spins_in_cache;
}

static void find_horizon(struct cluster *cluster)
{
	cluster->horizon = NEVER;
	FOR_OTHER_CORES (other, cluster->running)
		cluster->horizon = min_u64(cluster->horizon, ready_time(other));
}

static void advance_machine(struct cluster *cluster)
{
	cluster->clock->now = max_u64(cluster->clock->now,
				      min_u64(cluster->running->clock->now, cluster->horizon));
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

static bool shares_bus(const struct cpu *cpu)
{
	return cpu->config.timing.arbiter != ARBITER_NONE;
}

/* Whether more than one core may want the bus. */
static bool finds_contention(const struct cluster *cluster)
{
	uint32_t count = 0;

	if (!shares_bus(cluster->running))
		return false;
	FOR_EACH_CORE (cpu, cluster->running)
		count += !is_dormant(cpu) && !spins_in_cache(cpu);
	return count > 1 ||
	       cluster->clock->now - cluster->last_interaction < SHARED_BUS_SHARE * LONG_TURN;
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

void cluster_retire(struct cpu *cpu, struct attempt *attempt)
{
	struct cluster *cluster = cpu->cluster;
	uint64_t began;

	if (cluster->is_contended && attempt->access & ACCESS_READ)
		shared_bus_await_store(cpu, attempt->data_paddr);
	began = cpu->clock->now;
	if (cluster->is_contended)
		attempt->timed.tenures = &cluster->bus.log;
	retire_attempt(cpu, attempt);
	if (cluster->bus.log.count)
		disturb_idle(cpu);
	if (cluster->is_contended)
		shared_bus_add(cpu, attempt, began);
	if (cpu->member.bus_stalls[0] | cpu->member.bus_stalls[1])
		shared_bus_charge(cpu);
}

static bool is_cached_by_spinner(const struct cpu *cpu, uint32_t address)
{
	FOR_OTHER_CORES (other, cpu)
		if (spins_in_cache(other) && cache_holds(&other->timed_memory.dcache, address))
			return true;
	return false;
}

static bool access_must_be_in_order(struct cpu *cpu, const struct insn *insn)
{
	const struct region *region;
	uint32_t address;

	if (!access_look_ahead(cpu, insn, &address))
		return false;
	region = bus_find(cpu->bus, address);
	if (!region_is_plain(region))
		return region != NULL;
	return insn_access(insn) & ACCESS_WRITE &&
	       (region->write || is_cached_by_spinner(cpu, address));
}

static bool must_be_in_order(struct cpu *cpu, const struct insn *insn)
{
	if (insn->opcode == OP_nop)
		return insn->immediate != 0;
	if (insn->opcode == OP_mfspr)
		return ((cpu->gpr[insn->a] | insn->immediate) & SPR_NUMBER_MASK) == SPR_TTCR;
	return insn_access(insn) && access_must_be_in_order(cpu, insn);
}

/* A fetch that has refilled the TLB cannot be taken back, as the walk's cycles would be lost. */
bool cluster_defers(struct cpu *cpu, const struct attempt *attempt)
{
	struct cluster *cluster = cpu->cluster;

	advance_machine(cluster);
	if (cpu->clock->now <= cluster->horizon || attempt->itlb_miss ||
	    !must_be_in_order(cpu, &attempt->timed.insn))
		return false;
	disturb_idle(cpu);
	cluster->is_deferred = cluster->must_yield = true;
	return true;
}

bool cluster_will_defer(struct cpu *cpu)
{
	const struct insn *insn = NULL;
	uint32_t mapping;

	if (cpu->clock->now > cpu->cluster->horizon && fetch_is_direct(cpu, cpu->pc, &mapping))
		insn = code_at(cpu, &cpu->code, mapped_address(mapping, cpu->pc));
	return insn && must_be_in_order(cpu, insn);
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

/* Blocks have virtual addresses, of which only the offset in the page is sure to be comparable. */
static bool conflicts(const struct open_block *block, uint32_t address, bool is_write)
{
	const uint32_t *other = block->addresses;

	for (uint32_t i = 0; i < block->insn_count; i++)
		if (block->accesses[i] && (*other++ ^ address) % PAGE_BYTES < MOST_LINE_BYTES &&
		    (is_write || block->accesses[i] & ACCESS_WRITE))
			return true;
	return false;
}

void cluster_order_recording(struct cpu *cpu, uint32_t address, bool is_write)
{
	FOR_OTHER_CORES (other, cpu)
		if (conflicts(&other->block, address, is_write))
			cut_block(other);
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

static void end_turn(struct cluster *cluster)
{
	struct cpu *cpu = cluster->running;
	const uint64_t length = cpu->clock->now - cluster->turn_start;

	if (cluster->is_deferred && length < LONG_TURN)
		cluster->last_interaction = cluster->clock->now;
	cpu->member.position = cpu_position_of_core(cpu);
	cpu->member.instructions = cpu->totals.instructions;
	cluster->changes += cpu->idle_disturbances != cluster->quiet_disturbances;
	cpu->member.seen_changes = cluster->changes;
	if (cluster->is_contended ? cpu->clock->now >= cpu->member.next_look : length >= SPIN_TURN)
		look_for_spin(cpu);
	else
		cpu->member.spin_digest = 0;
	if (cpu->recorder && cpu->stepped_until != NEVER)
		end_block(cpu);
}

static struct cpu *choose_core(struct cluster *cluster)
{
	const uint32_t first =
		cluster->running->config.schedule_seed ? next_random(cluster) % cluster->count : 0;
	struct cpu *chosen = cluster->cores[first];
	uint64_t earliest = ready_time(chosen);

	FOR_OTHER_CORES (other, cluster->cores[first]) {
		if (ready_time(other) < earliest) {
			earliest = ready_time(other);
			chosen = other;
		}
	}
	return chosen;
}

/* A spin that is as it was stays idle. One whose words have changed has been interacted with. */
static void review_spin(struct cluster *cluster)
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
}

/* A core that spins in its cache stays behind those that may release it, and so is never late. */
static uint64_t end_of_spin(const struct cluster *cluster)
{
	uint64_t end = NEVER;

	FOR_OTHER_CORES (other, cluster->running)
		if (!spins_in_cache(other))
			end = min_u64(end, ready_time(other));
	return end == NEVER ? NEVER : end + 1;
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
	find_horizon(cluster);
	review_spin(cluster);
	cluster->turns++;
	cluster->is_deferred = false;
	cluster->turn_start = cpu->clock->now;
	cluster->turn_end = NEVER;
	shorten_turn(cluster);
	if (spins_in_cache(cpu))
		cluster->turn_end = min_u64(cluster->turn_end, end_of_spin(cluster));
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

/* Whether no core will ever do anything new, unless the host does. */
static bool is_waiting(struct cluster *cluster)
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
	const uint64_t limit = turn_limit(cluster);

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
				return is_waiting(cluster) ? CPU_WAITING : CPU_AT_LIMIT;
			if (is_endless(cluster, cycle_limit, instruction_limit) &&
			    is_waiting(cluster))
				return CPU_WAITING;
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
	/* It cannot be found anew here, as the sleeping cores' ticks are scheduled only afterwards.
	 */
	SNAPSHOT_NUMBER(snapshot, "horizon", cluster->horizon, NEVER);
	SNAPSHOT_NUMBER(snapshot, "is_short", cluster->is_short, 1);
	SNAPSHOT_NUMBER(snapshot, "is_contended", cluster->is_contended,
			shares_bus(cluster->running));
	if (!snapshot->epoch)
		SNAPSHOT_NUMBER(snapshot, "turns", cluster->turns, INT64_MAX);
	snapshot_require(snapshot, cluster->last_interaction <= cluster->clock->now,
			 "last_interaction");
	if (shares_bus(cluster->running))
		shared_bus_snapshot(&cluster->bus, cluster->count, snapshot);
	if (!snapshot->loading)
		return;
	*cluster->current = cluster->running = cluster->cores[running];
	cluster->quiet_disturbances = NEVER;
	swa_log_clear(cluster->running);
	prepare_engine(cluster);
}
