/*
 * Two preemptive tasks and a tick handler that share variables in the way that SCENARIO names.
 * Comments mark the lines of each race's two sides.
 */
#include <stdint.h>

enum scenario {
	/* Races */
	WITH_HANDLER,
	WITH_TASK,
	BIT_FIELD,
	SLOWLY,
	LIST,
	ONCE,
	/* Perhaps races */
	NEARLY,
	ACROSS_YIELD,
	/* Correct sharing */
	MASKED,
	MUTEX,
	ATOMIC,
	RING,
	COOPERATIVE,
	SCHEDULER_LOCK,
	NEIGHBOURS,
	RETRY,
	TURNS,
	PER_TASK,
	/* Registers that are changed on purpose, or not at all */
	ALONE,
	SPIN,
	SIGNAL,
	SERVICES,
	RESTARTED,
	MAC_IN_ONE,
};

#ifndef SCENARIO
#define SCENARIO SPIN
#endif

enum { SR = 17, TTMR = 0x5000, TTCR = 0x5001, SR_TEE = 2, RUNNING = 0x8003 };
enum { TICK = 5, ILLEGAL = 7, PERIOD = 1009, ROUNDS = 3000, STACK_WORDS = 512 };
enum call { YIELD, ANSWER, END_SIGNAL };

#define WRITE_SPR(spr, value) \
	__asm__ volatile("l.mtspr r0, %0, %1" : : "r"(value), "i"(spr) : "memory")
#define NOINLINE __attribute__((noinline))

struct context {
	uint32_t pc, sr, r[30], red_zone[32];
};
#define R(context, n) (context)->r[(n)-2]

struct task {
	const char *name;
	struct context *context, *signalled;
	uint32_t own;
};

struct node {
	struct node *volatile next;
};

uint32_t handler_stack[256], left_stack[STACK_WORDS], right_stack[STACK_WORDS];
struct task tasks[2] = { { "left" }, { "right" } }, *running = tasks;

volatile uint32_t counter, ticks, finished[2], owner, locks, head, tail, ring[4], turn, own, sink;
volatile uint8_t bytes[4];
volatile struct {
	uint32_t of_task : 13, of_handler : 19;
} fields;
struct node nodes[3] = { { &nodes[1] }, { &nodes[2] }, { &nodes[0] } }, *volatile list = nodes;

/* In start.S. */
_Noreturn void resume(struct context *context);
uint32_t call(enum call number);
void spin_holding(uint32_t value);
void run_emulated(void);

static void mask(void)
{
	WRITE_SPR(SR, RUNNING & ~SR_TEE);
}

static void unmask(void)
{
	WRITE_SPR(SR, RUNNING);
}

static NOINLINE void delay(uint32_t count)
{
	for (volatile uint32_t i = 0; i < count; i++)
		continue;
}

static void take_mutex(uint32_t me)
{
	for (mask(); owner; mask()) {
		unmask();
		call(YIELD);
	}
	owner = me + 1;
	unmask();
}

static void add_atomically(void)
{
	uint32_t value;

	__asm__ volatile("1: l.lwa %0, 0(%1); l.addi %0, %0, 1; l.swa 0(%1), %0; l.bnf 1b; l.nop"
			 : "=&r"(value)
			 : "r"(&counter)
			 : "memory", "cc");
}

static void add_unless_changed(void)
{
	uint32_t old = counter;

	delay(3);
	mask();
	if (counter == old)
		counter = old + 1;
	unmask();
}

static void sum_products(void)
{
	uint32_t sum;

	__asm__ volatile(".rept 20; l.mac %1, %1; .endr; l.macrc %0" : "=r"(sum) : "r"(3));
}

static void work_correctly(uint32_t me, uint32_t round)
{
	uint32_t old;

	switch ((enum scenario)SCENARIO) {
	case MASKED:
		mask();
		counter++;
		unmask();
		break;
	case MUTEX:
		take_mutex(me);
		old = counter;
		delay(5);
		counter = old + 1;
		owner = 0;
		break;
	case ATOMIC:
		add_atomically();
		break;
	case RING:
		if (!me && head - tail < 4)
			ring[head % 4] = round, head++;
		else if (me && head != tail)
			sink = ring[tail % 4], tail++;
		break;
	case COOPERATIVE:
		counter++;
		if (round % 64 == 0)
			call(YIELD);
		break;
	case SCHEDULER_LOCK:
		locks++;
		counter++;
		locks--;
		break;
	case NEIGHBOURS:
		bytes[me]++;
		break;
	case RETRY:
		add_unless_changed();
		break;
	case TURNS:
		while (round < 50 && turn != me)
			continue;
		if (round < 50)
			counter++, turn ^= 1;
		break;
	case PER_TASK:
		own += me + 1;
		break;
	case SPIN:
		spin_holding(me);
		break;
	case SERVICES:
		run_emulated();
		while (call(ANSWER) != 42)
			continue;
		break;
	case MAC_IN_ONE:
		if (!me)
			sum_products();
		break;
	default:
		delay(2);
	}
}

static NOINLINE void work(uint32_t me, uint32_t round)
{
	uint32_t old;

	switch ((enum scenario)SCENARIO) {
	case WITH_HANDLER:
	case WITH_TASK:
		counter++; /* loses WITH_HANDLER WITH_TASK, changes WITH_TASK */
		break;
	case BIT_FIELD:
		fields.of_task++; /* loses BIT_FIELD */
		break;
	case SLOWLY:
		old = counter;
		delay(40);
		counter = old + 1; /* loses SLOWLY, changes SLOWLY */
		break;
	case LIST:
		list = list->next; /* loses LIST */
		break;
	case ONCE:
		old = round ? 0 : counter;
		while (!ticks)
			continue;
		if (!round && !me)
			counter = old + 2; /* loses ONCE */
		break;
	case NEARLY:
		if (!round && !me)
			counter++; /* loses NEARLY */
		while (!ticks)
			continue;
		break;
	case ACROSS_YIELD:
		old = counter;
		call(YIELD);
		counter = old + 1 + me; /* loses ACROSS_YIELD, changes ACROSS_YIELD */
		break;
	default:
		work_correctly(me, round);
	}
}

static _Noreturn void run_task(uint32_t me)
{
	for (uint32_t round = 0; round < ROUNDS; round++)
		work(me, round);
	finished[me] = 1;
	while (!finished[0] || !(finished[1] || SCENARIO == ALONE || SCENARIO == RESTARTED))
		call(YIELD);
	__asm__ volatile("l.ori r3, r0, 0; l.nop 1");
	__builtin_unreachable();
}

static struct context *make_context(void *top, void *entry, uint32_t argument)
{
	struct context *context = (struct context *)top - 1;

	for (uint32_t i = 0; i < 30; i++)
		context->r[i] = 0;
	context->pc = (uintptr_t)entry;
	context->sr = RUNNING;
	R(context, 3) = argument;
	return context;
}

/* As a handler of POSIX signals may, it changes a register of the code that it has interrupted. */
static void on_signal(struct context *interrupted)
{
	R(interrupted, 31)++;
	call(END_SIGNAL);
}

static void share_in_handler(void)
{
	switch ((enum scenario)SCENARIO) {
	case WITH_HANDLER:
	case ONCE:
	case NEARLY:
	case MASKED:
	case ATOMIC:
	case RETRY:
		counter++; /* changes WITH_HANDLER ONCE NEARLY */
		break;
	case BIT_FIELD:
		fields.of_handler++; /* changes BIT_FIELD */
		break;
	case LIST:
		list = list->next; /* changes LIST */
		break;
	case SCHEDULER_LOCK:
		if (locks++ == 0)
			counter++;
		locks--;
		break;
	case NEIGHBOURS:
		bytes[2]++;
		break;
	default:
		break;
	}
}

static int may_preempt(void)
{
	enum scenario scenario = SCENARIO;

	return !locks && scenario != COOPERATIVE && scenario != WITH_HANDLER &&
	       scenario != BIT_FIELD && scenario != LIST && scenario != ONCE &&
	       scenario != NEARLY && scenario != ACROSS_YIELD;
}

static struct context *switch_task(void)
{
	running->own = own;
	if (SCENARIO != ALONE)
		running = &tasks[running == tasks];
	own = running->own;
	return running->context;
}

static struct context *handle_tick(struct context *context)
{
	WRITE_SPR(TTMR, 0x60000000 | PERIOD);
	ticks++;
	share_in_handler();
	if (SCENARIO == SIGNAL && ticks % 3 == 0 && !running->signalled) {
		running->signalled = context;
		return make_context(context, on_signal, (uintptr_t)context);
	}
	if (SCENARIO == RESTARTED && running == tasks) {
		/* The new task is interrupted before its first instruction, and never resumed. */
		tasks[1].context = make_context(right_stack + STACK_WORDS, run_task, 1);
		R(tasks[1].context, 20) = ticks;
		WRITE_SPR(TTCR, PERIOD - 2);
	}
	return may_preempt() ? switch_task() : context;
}

struct context *handle(uint32_t vector, struct context *context)
{
	running->context = context;
	if (vector == TICK)
		return handle_tick(context);
	if (vector == ILLEGAL) {
		R(context, 21)++;
		context->pc += 4;
	} else if (R(context, 11) == ANSWER) {
		R(context, 11) = 42;
	} else if (R(context, 11) == END_SIGNAL) {
		context = running->signalled;
		running->signalled = 0;
	} else {
		return switch_task();
	}
	return context;
}

void main(void)
{
	tasks[0].context = make_context(left_stack + STACK_WORDS, run_task, 0);
	tasks[1].context = make_context(right_stack + STACK_WORDS, run_task, 1);
	WRITE_SPR(TTMR, 0x60000000 | PERIOD);
	resume(tasks[0].context);
}
