/* The processor's observer list, on a short program, with each engine. */
#include "cpu/core/observer.h"
#include "cpu/isa/spr.h"
#include "cpu/translator/translator.h"
#include "testsuite/unit/harness.h"

enum { RAM_SIZE = 0x2000, LOOP_INSNS = 6, LAPS = 1000, INSNS = LOOP_INSNS * LAPS };

struct rig {
	struct bus bus;
	struct clock clock;
	struct cpu *cpu;
};

struct listener {
	struct cpu_observer observer;
	struct cpu *cpu;
	uint64_t events, first_insn, last_insn;
	uint64_t leaves_after; /* this many events, unless 0 */
};

static void count_event(void *self, const struct cpu_event *event)
{
	struct listener *listener = self;

	assert_true(event->kind & listener->observer.events);
	listener->last_insn = cpu_instructions(listener->cpu);
	if (!listener->events++)
		listener->first_insn = listener->last_insn;
	if (listener->events == listener->leaves_after)
		cpu_unobserve(listener->cpu, &listener->observer);
}

static void listen_to(struct rig *rig, struct listener *listener, uint32_t events,
		      struct step_window steps)
{
	*listener = (struct listener){ { count_event, listener, events, steps, NULL },
				       .cpu = rig->cpu };
	cpu_observe(rig->cpu, &listener->observer);
}

/* Each lap has one system call and one taken branch. */
static int open_interpreter(void **state)
{
	static const uint32_t loop[] = {
		0x20000000, /* l.sys 0 */
		0x9c630001, /* l.addi r3, r3, 1 */
		0xbc230000, /* l.sfnei r3, 0 */
		0x13fffffd, /* l.bf -12 */
		0x15000000, /* l.nop */
	};
	struct rig *rig = calloc(1, sizeof(*rig));
	const struct region ram = { .name = "RAM", .kind = REGION_RAM, .size = RAM_SIZE };
	struct error err;

	*state = rig;
	assert_non_null(rig);
	clock_init(&rig->clock);
	assert_true(bus_attach(&rig->bus, &ram, &err) && bus_open(&rig->bus, &err));
	for (uint32_t i = 0; i < ARRAY_LENGTH(loop); i++)
		bus_poke(&rig->bus, VECTOR_RESET + 4 * i, WIDTH_32, loop[i]);
	bus_poke(&rig->bus, VECTOR_SYSCALL, WIDTH_32, 0x24000000); /* l.rfe */
	rig->cpu = cpu_create(&(struct cpu_config){ .sr = SR_SM },
			      &(struct cpu_wiring){ .bus = &rig->bus, .clock = &rig->clock }, &err);
	assert_non_null(rig->cpu);
	return 0;
}

/* A host without a translator repeats the interpreter's tests. */
static int open_translator(void **state)
{
	struct error ignored;

	open_interpreter(state);
	translator_attach(((struct rig *)*state)->cpu, &ignored);
	return 0;
}

static int close_rig(void **state)
{
	struct rig *rig = *state;

	cpu_destroy(rig->cpu);
	bus_close(&rig->bus);
	free(rig);
	return 0;
}

static void every_observer_gets_each_of_its_events_once(void **state)
{
	const uint32_t both = CPU_EVENT_EXCEPTION | CPU_EVENT_EXCEPTION_RETURN;
	struct rig *rig = *state;
	struct listener listeners[20];

	for (size_t i = 0; i < ARRAY_LENGTH(listeners); i++) {
		listen_to(rig, &listeners[i], i % 2 ? both : CPU_EVENT_EXCEPTION,
			  (struct step_window){ 0 });
		cpu_observe(rig->cpu, &listeners[i / 2].observer); /* only updates */
	}
	cpu_run(rig->cpu, NEVER, INSNS);
	for (size_t i = 0; i < ARRAY_LENGTH(listeners); i++)
		assert_int_equal(listeners[i].events, i % 2 ? 2 * LAPS : LAPS);
}

static void step_windows_are_independent(void **state)
{
	struct rig *rig = *state;
	struct listener early, late, by_cycle;

	listen_to(rig, &early, CPU_EVENT_STEP,
		  (struct step_window){ .first_insn = 101, .last_insn = 110 });
	listen_to(rig, &late, CPU_EVENT_STEP,
		  (struct step_window){ .first_insn = 2001, .last_insn = 2003 });
	listen_to(rig, &by_cycle, CPU_EVENT_STEP,
		  (struct step_window){ .first_cycle = INSNS - 50 });
	cpu_run(rig->cpu, NEVER, INSNS);
	assert_int_equal(early.events, 10);
	assert_int_equal(early.first_insn, 101);
	assert_int_equal(late.events, 3);
	assert_int_equal(late.last_insn, 2003);
	assert_int_equal(by_cycle.events, 50); /* untimed, an instruction takes one cycle */
}

static void an_observer_may_leave_from_its_callback(void **state)
{
	struct rig *rig = *state;
	struct listener leaving, staying;

	listen_to(rig, &leaving, CPU_EVENT_STEP, (struct step_window){ 0 });
	listen_to(rig, &staying, CPU_EVENT_STEP, (struct step_window){ 0 });
	leaving.leaves_after = 7;
	cpu_run(rig->cpu, NEVER, INSNS);
	assert_int_equal(leaving.events, 7);
	assert_int_equal(staying.events, INSNS);
}

static void branches_are_seen_in_code_that_has_run_unobserved(void **state)
{
	struct rig *rig = *state;
	struct listener listener;

	cpu_run(rig->cpu, NEVER, INSNS);
	listen_to(rig, &listener, CPU_EVENT_BRANCH, (struct step_window){ 0 });
	cpu_run(rig->cpu, NEVER, 2ULL * INSNS);
	assert_int_equal(listener.events, LAPS);
}

#define ON_BOTH_ENGINES(test)                                               \
	cmocka_unit_test_setup_teardown(test, open_interpreter, close_rig), \
		cmocka_unit_test_setup_teardown(test, open_translator, close_rig)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_BOTH_ENGINES(every_observer_gets_each_of_its_events_once),
		ON_BOTH_ENGINES(step_windows_are_independent),
		ON_BOTH_ENGINES(an_observer_may_leave_from_its_callback),
		ON_BOTH_ENGINES(branches_are_seen_in_code_that_has_run_unobserved),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
