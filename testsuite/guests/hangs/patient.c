/*
 * Correct programs that look hung for tens of millions of cycles. PROGRAM names the one to run.
 * Each ends with status 0.
 */
#include <stdint.h>

#ifndef LATER
#define LATER 0
#endif

enum { SR = 17, EPCR = 32, PMR = 0x4000, PICMR = 0x4800, TTMR = 0x5000, TTCR = 0x5001 };
enum { SR_TICK = 2, SR_INTERRUPTS = 4, DOZE = 0x10 };
enum { PENDING = 1 << 28, PERIODIC = 3 << 29, ONE_SHOT = 0xa << 28, PERIOD = 20010 };
enum { BUS_ERROR = 2, TICK = 5, ALIGNMENT = 6, INTERRUPT = 8 };
enum { DATA = 0, IER = 1, LCR = 3, MSR = 6, CTS = 0x10, UART_LINE = 1 << 2 };
enum { TICKS = 4000, ENTRIES = 100000 };

// NOLINTBEGIN(performance-no-int-to-ptr): devices and bad pointers are the point
#define PORT ((volatile uint8_t *)0x90000000)
#define WORD(address) (*(volatile uint32_t *)(address))

void (*hooks[16])(void);
static volatile uint32_t count, done, busy, odd = 0x8001;

static inline uint32_t get(uint32_t number)
{
	uint32_t value;

	__asm__ volatile("l.mfspr %0, %1, 0" : "=r"(value) : "r"(number));
	return value;
}

static inline void set(uint32_t number, uint32_t value)
{
	__asm__ volatile("l.mtspr %0, %1, 0" : : "r"(number), "r"(value) : "memory");
}

static void leave(void)
{
	__asm__ volatile("l.ori r3, r0, 0\n l.nop 12");
}

static void acknowledge(void)
{
	set(TTMR, get(TTMR) & ~PENDING);
}

static void start_timer(uint32_t mode, void (*handler)(void))
{
	hooks[TICK] = handler;
	set(TTMR, mode);
	set(SR, get(SR) | SR_TICK);
}

static void spin(void)
{
	for (;;)
		continue;
}

/* Time-outs. */

static void count_tick(void)
{
	acknowledge();
	count++;
}

static void flag_time_out(void)
{
	count_tick();
	done = count >= TICKS;
}

void poll_until_count(void)
{
	start_timer(PERIODIC | PERIOD, count_tick);
	while (!(PORT[MSR] & CTS) && count < TICKS)
		continue;
}

void poll_until_flag(void)
{
	start_timer(PERIODIC | PERIOD, flag_time_out);
	while (!(PORT[MSR] & CTS) && !done)
		continue;
}

void poll_with_slow_tick(void)
{
	start_timer(PERIODIC | 30000000, count_tick);
	while (!(PORT[MSR] & CTS) && count < 3)
		continue;
}

/* The timer runs out this many cycles after the first survey has begun. */
void poll_timer(void)
{
	set(TTMR, ONE_SHOT | ((1 << 19) + LATER));
	while (!(get(TTMR) & PENDING))
		continue;
	for (count = 0; count < 500000; count++)
		continue;
}

/* Watchdogs. */

static void bark(void)
{
	count_tick();
	if (count == TICKS)
		leave();
}

static void recover(void)
{
	count_tick();
	if (count == TICKS)
		set(EPCR, (uintptr_t)leave);
}

static void reset(void)
{
	count_tick();
	if (count == TICKS)
		set(EPCR, 0x100);
}

static void spin_with_tick(void)
{
	set(SR, get(SR) | SR_TICK);
	spin();
}

static void do_nothing(void)
{
}

void watch_poll(void)
{
	start_timer(PERIODIC | PERIOD, bark);
	while (!(PORT[MSR] & CTS))
		continue;
}

void watch_sleep(void)
{
	start_timer(PERIODIC | PERIOD, recover);
	while (!done)
		set(PMR, DOZE);
}

void watch_and_reset(void)
{
	if (count)
		return;
	start_timer(PERIODIC | PERIOD, reset);
	while (!(PORT[MSR] & CTS))
		continue;
}

void watch_once(void)
{
	start_timer(ONE_SHOT | 80000000, leave);
	while (!(PORT[MSR] & CTS))
		continue;
}

void watch_runaway(void)
{
	start_timer(PERIODIC | PERIOD, recover);
	((void (*)(void))0x200000)();
}

void watch_null_call(void)
{
	count = TICKS - 20;
	start_timer(PERIODIC | 1000000, bark);
	((void (*)(void))(uintptr_t)done)();
}

void watch_fault_handler(void)
{
	hooks[ALIGNMENT] = spin_with_tick;
	start_timer(PERIODIC | PERIOD, bark);
	WORD(odd) = 0;
}

void watch_fault_storm(void)
{
	hooks[BUS_ERROR] = do_nothing;
	count = TICKS - 1200;
	start_timer(PERIODIC | PERIOD, bark);
	WORD(0x50000000) = 0;
}

/* The transmitter is slow enough to serve as a timer. */
void watch_by_device(void)
{
	hooks[INTERRUPT] = leave;
	PORT[LCR] = 0x83;
	PORT[DATA] = PORT[IER] = 0xff;
	PORT[LCR] = 0x03;
	PORT[DATA] = '.';
	PORT[DATA] = '.';
	PORT[IER] = 2;
	set(PICMR, UART_LINE);
	set(SR, get(SR) | SR_INTERRUPTS);
	spin();
}

/* Handlers that act only if the tick strikes at one place in a long loop. */

/* With these lengths, and without timing, the tick comes to that place after some hundred tries. */
#define NOPS(count) ".rept " #count "\n l.nop\n .endr\n"

extern const char rare_place[];

static void look_at_place(void)
{
	acknowledge();
	if (get(EPCR) == (uintptr_t)rare_place)
		leave();
}

static void look_at_variable(void)
{
	acknowledge();
	if (busy)
		leave();
}

static void toggle(void)
{
	acknowledge();
	busy ^= 1;
}

__attribute__((noinline)) void race_for_place(void)
{
	start_timer(PERIODIC | PERIOD, look_at_place);
	while (!done)
		__asm__ volatile(NOPS(691) "rare_place: l.nop");
}

void race_for_variable(void)
{
	start_timer(PERIODIC | PERIOD, look_at_variable);
	while (!done) {
		__asm__ volatile(NOPS(690));
		busy = 1;
		__asm__ volatile("l.nop\n l.nop");
		busy = 0;
	}
}

void race_between_reads(void)
{
	start_timer(PERIODIC | PERIOD, toggle);
	for (uint32_t first = busy; first == busy && !done; first = busy)
		__asm__ volatile(NOPS(691));
}

/* Handlers that are entered again at once, and get further each time. */

static void skip_at_last(void)
{
	if (++count == ENTRIES)
		set(EPCR, get(EPCR) + 4);
}

static void emulate(void)
{
	count++;
	set(EPCR, get(EPCR) + 4);
}

static void acknowledge_at_last(void)
{
	if (++count == ENTRIES)
		set(TTMR, 0);
}

static void mask_at_last(void)
{
	if (++count == ENTRIES)
		set(PICMR, 0);
}

static void fill_memory(void)
{
	WORD(0x400000 + 4 * count) = 1;
	count++;
	if (WORD(0x400000 + 4 * ENTRIES))
		set(TTMR, 0);
}

static void acknowledge_in_time(void)
{
	if (get(TTCR) > 20000000)
		set(TTMR, 0);
}

static void drain(void)
{
	count += PORT[DATA];
}

void retry_fault(void)
{
	hooks[ALIGNMENT] = skip_at_last;
	WORD(odd) = 0;
}

void emulate_stores(void)
{
	hooks[ALIGNMENT] = emulate;
	__asm__ volatile(".rept 30000\n l.sw 1(r0), r0\n .endr");
}

void count_in_tick(void)
{
	start_timer(PERIODIC | PERIOD, acknowledge_at_last);
	while (!count)
		continue;
}

void fill_in_tick(void)
{
	start_timer(PERIODIC | PERIOD, fill_memory);
	while (!count)
		continue;
}

void wait_in_tick(void)
{
	start_timer(0xe0000000 | PERIOD, acknowledge_in_time);
	while (get(TTMR))
		continue;
}

static void interrupt_on(uint8_t cause, void (*handler)(void))
{
	hooks[INTERRUPT] = handler;
	PORT[LCR] = 0x83;
	PORT[DATA] = 1;
	PORT[LCR] = 0x03;
	PORT[IER] = cause;
	set(PICMR, UART_LINE);
	set(SR, get(SR) | SR_INTERRUPTS);
}

void count_in_interrupt(void)
{
	interrupt_on(2, mask_at_last);
	while (!count)
		continue;
}

/* For ENTRIES bytes of input that are all 1. */
void drain_input(void)
{
	interrupt_on(1, drain);
	while (count < ENTRIES)
		continue;
}
// NOLINTEND(performance-no-int-to-ptr)

#ifndef PROGRAM
#define PROGRAM poll_until_count
#endif

/* As boot.S calls it. */
int shell(void)
{
	PROGRAM();
	return 0;
}
