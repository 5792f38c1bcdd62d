#include "testsuite/unit/random_rig.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cpu/core/state.h"
#include "cpu/isa/abi.h"
#include "cpu/isa/spr.h"
#include "cpu/translator/translator.h"
#include "support/trace/recorder/setup.h"
#include "testsuite/unit/harness.h"

static void note(struct rig *rig, uint64_t value)
{
	struct seeded mixer = { rig->trail ^ value };

	rig->trail = seeded_bits(&mixer);
}

static uint32_t read_device(void *self, uint32_t offset, enum width width)
{
	struct rig *rig = self;

	note(rig, rig->clock.now << 32 | offset << 4 | width);
	return (uint32_t)rig->clock.now & (UINT32_MAX >> (32 - 8 * width));
}

static void write_device(void *self, uint32_t offset, enum width width, uint32_t value)
{
	struct rig *rig = self;

	note(rig, read_device(rig, offset, width) ^ value);
	if (offset == DEVICE_ACKNOWLEDGE)
		cpu_set_interrupt_line(rig->cpu, DEVICE_LINE, false);
	/* An event that a store schedules must cut the running block short. */
	else if (offset % 64 == 0)
		clock_schedule(&rig->clock, &rig->alarm, rig->clock.now + value % 16);
}

static void schedule_alarm(struct rig *rig)
{
	clock_schedule(&rig->clock, &rig->alarm,
		       rig->clock.now + 1 + seeded_below(&rig->random, rig->scenario->device_wait));
}

/* Enough of it to leave some cached line stale, now and then. */
static void overwrite_data(struct rig *rig, uint8_t byte)
{
	uint8_t bytes[1024];
	uint32_t offset = seeded_below(&rig->random, LOW_SIZE - DATA_START - sizeof(bytes));

	memset(bytes, byte, sizeof(bytes));
	assert_true(bus_copy(&rig->bus, (struct bus_write){ DATA_START + offset, bytes,
							    sizeof(bytes), .by_dma = true }));
}

static void ring(void *self)
{
	struct rig *rig = self;
	uint8_t byte = (uint8_t)seeded_word(&rig->random);

	note(rig, rig->clock.now);
	cpu_set_interrupt_line(rig->cpu, DEVICE_LINE, true);
	if (rig->patches.count) {
		uint32_t address = rig->patches.addresses[byte % rig->patches.count];

		assert_true(bus_copy(&rig->bus, (struct bus_write){ address + 3, &byte, 1, true,
								    .by_dma = byte & 0x80 }));
	}
	overwrite_data(rig, byte);
	schedule_alarm(rig);
}

static void on_nop(void *self, struct cpu *cpu, uint32_t k)
{
	struct rig *rig = self;

	for (uint32_t i = 0; i < 32; i++)
		note(rig, cpu_gpr(cpu, i));
	note(rig, cpu_spr(cpu, SPR_SR));
	note(rig, cpu_pc(cpu));
	note(rig, cpu_instructions(cpu));
	note(rig, rig->clock.now);
	if (k == HOOK_ANSWER)
		cpu_set_gpr(cpu, 11, cpu_gpr(cpu, 11) ^ 0x10);
	if (k == HOOK_FINISH || k == HOOK_PAUSE)
		cpu_halt(cpu);
	rig->finished |= k == HOOK_FINISH;
}

static void on_event(void *self, const struct cpu_event *event)
{
	struct rig *rig = self;

	if (event->kind == CPU_EVENT_BUS_ERROR)
		note(rig,
		     (uint64_t)event->bus_error.physical_address << 8 | event->bus_error.access);
	else if (event->kind == CPU_EVENT_BRANCH)
		rig->branches = rig->branches * 31 + event->branch.insn->word + event->branch.pc +
				event->branch.taken;
	else if (rig->traced)
		rig->traced(rig->self, rig, event->step);
}

void rig_set_tracing(struct rig *rig, bool on)
{
	rig->observer.events = CPU_EVENT_BUS_ERROR | (on ? CPU_EVENT_STEP : 0) |
			       (rig->observes_branches ? CPU_EVENT_BRANCH : 0);
	cpu_observe(rig->cpu, &rig->observer);
}

/* On a host without a translator, engines_test says that only the interpreter is compared. */
void rig_connect(struct rig *rig, enum engine engine)
{
	struct error ignored;

	if (engine == ENGINE_TRANSLATOR)
		translator_attach(rig->cpu, &ignored);
	else
		assert_true(interpreter_attach(rig->cpu, &ignored));
	rig->observer = (struct cpu_observer){ on_event, .self = rig };
	rig_set_tracing(rig, false);
}

static void require(bool succeeded, const struct error *err)
{
	if (!succeeded)
		fail_msg("%s", err->message);
}

static void open_bus(struct rig *rig)
{
	struct error err;

	for (uint32_t i = 0; i < PART_COUNT; i++) {
		struct region part = rig->scenario->parts[i];

		if (part.kind == REGION_DEVICE) {
			part.read = read_device;
			part.write = write_device;
			part.self = rig;
		}
		require(bus_attach(&rig->bus, &part, &err), &err);
	}
	require(bus_open(&rig->bus, &err), &err);
}

static void open_recorder(struct rig *rig)
{
	static const enum recording_kind kinds[RECORDING_COUNT] = {
		RECORDING_ACCESSES,
		RECORDING_CONTROL_FLOW,
		RECORDING_CLASSIC,
	};
	const char *temporary = getenv("TMPDIR");
	struct recording_target targets[RECORDING_COUNT];
	struct error err;

	snprintf(rig->folder, sizeof(rig->folder), "%s/orrery-XXXXXX",
		 temporary ? temporary : "/tmp");
	assert_non_null(mkdtemp(rig->folder));
	for (uint32_t i = 0; i < RECORDING_COUNT; i++) {
		snprintf(rig->paths[i], RIG_PATH_SIZE, "%s/%" PRIu32, rig->folder, i);
		targets[i] = (struct recording_target){ .path = rig->paths[i], .kind = kinds[i] };
	}
	rig->recorder = recorder_open(targets, RECORDING_COUNT, &rig->context, &err);
	require(rig->recorder, &err);
}

static void tap_routines(struct rig *rig)
{
	const uint32_t addresses[] = {
		CODE_START,
		CODE_WINDOW + WINDOW_OFFSET,
		rig->scenario->parts[PART_SECOND].base + WINDOW_OFFSET,
		rig->scenario->parts[PART_ROM].base,
	};

	for (size_t i = 0; i < ARRAY_LENGTH(addresses); i++)
		if (seeded_one_in(&rig->random, 3))
			assert_true(cpu_hook_function(rig->cpu, addresses[i], true));
}

/* Puts what a probe would see into the recording, which the engines must agree on. */
static void on_stack_switch(void *self, const struct cpu_event *event)
{
	const struct rig *rig = self;
	uint32_t sum = cpu_spr(rig->cpu, SPR_SR) & (SR_IEE | SR_TEE);

	(void)event;
	for (uint32_t i = 0; i < GPR_COUNT; i++)
		sum = sum * 31 + cpu_gpr(rig->cpu, i);
	cpu_record(rig->cpu, &(struct trace_event){ TRACE_TASK_INFO, .values = { sum },
						    .text = &"a task's name"[sum % 14] });
}

struct rig *rig_create(const struct scenario *scenario, enum engine engine, bool recorded)
{
	struct rig *rig = calloc(1, sizeof(*rig));
	struct cpu_config config = scenario->config;
	struct error err;

	if (!rig)
		abort();
	rig->scenario = scenario;
	rig->random.state = scenario->seed + 1;
	rig->alarm = (struct event){ .fire = ring, .self = rig };
	clock_init(&rig->clock);
	open_bus(rig);
	random_kernel(scenario, &rig->bus);
	rig->patches = random_program(scenario, &rig->bus);
	if (recorded)
		open_recorder(rig);
	rig->cpu = cpu_create(&config,
			      &(struct cpu_wiring){ .bus = &rig->bus,
						    .clock = &rig->clock,
						    .recorder = rig->recorder,
						    .host = { on_nop, rig } },
			      &err);
	require(rig->cpu, &err);
	rig->observes_branches = scenario->observes_branches;
	rig_connect(rig, engine);
	/* Enough that blocks start at some of them, and at the places that those return to. */
	for (uint32_t pc = CODE_START; scenario->seed % 3 == 0 && pc < PAGE_TABLE; pc += 20)
		assert_true(cpu_hook_function(rig->cpu, pc, true));
	tap_routines(rig);
	rig->switch_observer =
		(struct cpu_observer){ on_stack_switch, rig, .events = CPU_EVENT_STACK_SWITCH };
	if (scenario->seed % 2)
		cpu_observe(rig->cpu, &rig->switch_observer);
	if (scenario->device_wait)
		schedule_alarm(rig);
	return rig;
}

/* Whether the run was only paused for a debugger. */
static bool note_stop(struct rig *rig, enum cpu_stop stop)
{
	struct watch_hit hit = cpu_watch_hit(rig->cpu);
	uint32_t place = stop == CPU_AT_BREAKPOINT
				 ? cpu_pc(rig->cpu)
				 : hit.address ^ hit.pc ^ (hit.before + hit.after);
	struct seeded mixer = { rig->stops ^ cpu_instructions(rig->cpu) << 32 ^ place };

	if (stop != CPU_AT_BREAKPOINT && stop != CPU_AT_WATCHPOINT)
		return false;
	rig->stops = seeded_bits(&mixer);
	return true;
}

bool rig_run(struct rig *rig, uint64_t cycle_limit, uint64_t instruction_limit)
{
	enum cpu_stop stop = CPU_HALTED;

	while ((stop == CPU_HALTED && !rig->finished) || note_stop(rig, stop))
		stop = cpu_run(rig->cpu, cycle_limit, instruction_limit);
	assert_int_not_equal(stop, CPU_OUT_OF_MEMORY);
	return stop == CPU_AT_LIMIT;
}

void rig_end_recording(struct rig *rig)
{
	struct error err;

	if (!rig->recorder)
		return;
	cpu_finish_recording(rig->cpu);

	struct totals totals = cpu_totals(rig->cpu);

	require(recorder_close(rig->recorder, &totals, &err), &err);
	rig->recorder = NULL;
}

void rig_destroy(struct rig *rig)
{
	rig_end_recording(rig);
	if (rig->folder[0]) {
		for (uint32_t i = 0; i < RECORDING_COUNT; i++)
			assert_int_equal(unlink(rig->paths[i]), 0);
		assert_int_equal(rmdir(rig->folder), 0);
	}
	cpu_destroy(rig->cpu);
	bus_close(&rig->bus);
	free(rig);
}

struct bytes rig_save(struct rig *rig)
{
	struct bytes state = { 0 };
	struct snapshot snapshot = snapshot_saving(&state, &rig->clock);

	cpu_snapshot(rig->cpu, &snapshot);
	assert_true(snapshot_finish(&snapshot));
	return state;
}

struct comparison {
	struct rig *expected, *actual;
	bool explain;
	uint32_t differences;
};

static void compare(struct comparison *c, const char *what, uint32_t which, uint64_t expected,
		    uint64_t actual)
{
	if (expected != actual && ++c->differences <= 40 && c->explain)
		print_error("  %s %" PRIu32 " (%#" PRIx32 ") is %#" PRIx64 ", not %#" PRIx64 "\n",
			    what, which, which, actual, expected);
}

static void compare_registers(struct comparison *c)
{
	static const struct {
		uint32_t first, count;
	} sprs[] = {
		{ 0, SPR_ESR + 1 }, { SPR_GPR0 + 32, 64 }, { 0x0a00, 0x400 },
		{ 0x1200, 0x400 },  { SPR_MACLO, 2 },	   { SPR_PCCR0, 16 },
		{ SPR_PMR, 1 },	    { SPR_PICMR, 3 },	   { SPR_TTMR, 2 },
	};
	const struct cpu *expected = c->expected->cpu;
	const struct cpu *actual = c->actual->cpu;

	for (uint32_t i = 0; i < 32; i++)
		compare(c, "register", i, cpu_gpr(expected, i), cpu_gpr(actual, i));
	for (size_t i = 0; i < ARRAY_LENGTH(sprs); i++)
		for (uint32_t n = sprs[i].first; n < sprs[i].first + sprs[i].count; n++)
			compare(c, "SPR", n, cpu_spr(expected, n), cpu_spr(actual, n));
}

static void compare_memory(struct comparison *c, const struct region *part)
{
	const struct bus *expected = &c->expected->bus;
	const struct bus *actual = &c->actual->bus;

	if (memcmp(expected->memory + part->base, actual->memory + part->base, part->size) != 0)
		for (uint32_t at = part->base; at < part->base + part->size; at += 4)
			compare(c, "word", at, bus_peek(expected, at, WIDTH_32),
				bus_peek(actual, at, WIDTH_32));
}

static void compare_counts(struct comparison *c)
{
	struct totals expected = cpu_totals(c->expected->cpu);
	struct totals actual = cpu_totals(c->actual->cpu);

	compare(c, "clock", 0, c->expected->clock.now, c->actual->clock.now);
	compare(c, "sum of the causes", 0, c->actual->clock.now, totals_cycles(&actual));
	compare(c, "instructions", 0, expected.instructions, actual.instructions);
	compare(c, "reads", 0, expected.reads, actual.reads);
	compare(c, "writes", 0, expected.writes, actual.writes);
	for (uint32_t i = 0; i < CAUSE_COUNT; i++)
		compare(c, cause_name(i), i, expected.cycles[i], actual.cycles[i]);
	for (uint32_t i = 0; i < EVENT_COUNTER_COUNT; i++)
		compare(c, event_counter_name(i), i, expected.event_counts[i],
			actual.event_counts[i]);
	compare(c, "checksum of branches", 0, c->expected->branches, c->actual->branches);
	compare(c, "checksum of hooks and device", 0, c->expected->trail, c->actual->trail);
}

static void compare_cache(struct comparison *c, bool for_code)
{
	const struct cache *expected = cpu_cache(c->expected->cpu, for_code);
	const struct cache *actual = cpu_cache(c->actual->cpu, for_code);

	if (!expected)
		return;
	for (uint32_t i = 0; i < expected->sets * expected->ways; i++) {
		compare(c, "cache line", i, expected->lines[i], actual->lines[i]);
		compare(c, "age of cache line", i, expected->ages[i], actual->ages[i]);
	}
	compare(c, "promoted set", for_code, expected->promoted.set, actual->promoted.set);
	compare(c, "promoted way", for_code, expected->promoted.way, actual->promoted.way);
}

/* A snapshot also has what shows only later, such as the pipeline and the refills. */
static void compare_snapshots(struct comparison *c)
{
	struct bytes expected = rig_save(c->expected);
	struct bytes actual = rig_save(c->actual);

	compare(c, "snapshot's size", 0, expected.size, actual.size);
	for (uint32_t i = 0; i < min_u64(expected.size, actual.size); i++)
		compare(c, "snapshot's byte", i, expected.data[i], actual.data[i]);
	bytes_free(&expected);
	bytes_free(&actual);
}

static void compare_recording(struct comparison *c, uint32_t index)
{
	static const char *const names[RECORDING_COUNT] = {
		"access recording's byte",
		"control-flow recording's byte",
		"classic recording's byte",
	};
	FILE *expected = fopen(c->expected->paths[index], "rb");
	FILE *actual = fopen(c->actual->paths[index], "rb");
	uint32_t offset = 0;
	int wanted = 0;
	int found = 0;

	assert_true(expected && actual);
	for (; wanted == found && wanted != EOF; offset++) {
		wanted = getc_unlocked(expected);
		found = getc_unlocked(actual);
	}
	assert_true(offset > 1);
	compare(c, names[index], offset - 1, (uint64_t)wanted, (uint64_t)found);
	fclose(expected);
	fclose(actual);
}

bool rigs_agree(struct rig *expected, struct rig *actual, bool explain)
{
	struct comparison c = { expected, actual, explain, 0 };

	compare_counts(&c);
	compare_registers(&c);
	compare_cache(&c, true);
	compare_cache(&c, false);
	compare_snapshots(&c);
	for (uint32_t i = 0; i < PART_DEVICE; i++)
		compare_memory(&c, &expected->scenario->parts[i]);
	for (uint32_t i = 0; i < RECORDING_COUNT && expected->folder[0] && actual->folder[0]; i++)
		compare_recording(&c, i);
	return !c.differences;
}
