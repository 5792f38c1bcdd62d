/*
 * A polled shell in which each letter does one thing. Capitals hang, and the line that the report
 * must name says so. Small letters take long or look odd, but end.
 */
#include <stdint.h>

enum { SR = 17, EPCR = 32, PMR = 0x4000, PICMR = 0x4800, TTMR = 0x5000, TTCR = 0x5001 };
enum { SR_TICK = 2, SR_INTERRUPTS = 4, DOZE = 0x10, TICKING = 0x60000000 | 19999 };
enum { BUS_ERROR = 2, TICK = 5, ALIGNMENT = 6, INTERRUPT = 8 };
enum { DATA = 0, IER = 1, LCR = 3, LSR = 5, MSR = 6 };

// NOLINTBEGIN(performance-no-int-to-ptr): devices and bad pointers are the point
#define PORT ((volatile uint8_t *)0x90000000)
#define WORD(address) (*(volatile uint32_t *)(address))

void (*hooks[16])(void);
static volatile uint32_t jiffies, spins, ready, odd = 0x8001;

static uint32_t get(uint32_t number)
{
	uint32_t value;

	__asm__ volatile("l.mfspr %0, %1, 0" : "=r"(value) : "r"(number));
	return value;
}

static void set(uint32_t number, uint32_t value)
{
	__asm__ volatile("l.mtspr %0, %1, 0" : : "r"(number), "r"(value) : "memory");
}

static void say(const char *text)
{
	for (; *text; text++) {
		while (!(PORT[LSR] & 0x20))
			continue;
		PORT[DATA] = *text;
	}
}

static __attribute__((noinline)) int clear_to_send(void)
{
	uint8_t lines = PORT[MSR];

	return lines >> 4 & 1;
}

static void count_tick(void)
{
	set(TTMR, TICKING);
	jiffies++;
}

static void count_only(void)
{
	jiffies++;
}

static void skip_instruction(void)
{
	set(EPCR, get(EPCR) + 4);
}

static void fault_again(void)
{
	WORD(odd) = 0;
}

static void start_ticks(void (*handler)(void))
{
	hooks[TICK] = handler;
	set(TTMR, TICKING);
	set(SR, get(SR) | SR_TICK);
}

static uint32_t fibonacci(uint32_t n) // NOLINT(misc-no-recursion): few values, but no loop
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static void wait_for_modem(int counts)
{
	while (!clear_to_send()) { /* HANGS C D T */
		spins += counts;
		for (volatile int i = 0; i < 20 * counts; i++)
			continue;
	}
}

static void hang_in_fault(char letter)
{
	if (letter == 'N')
		hooks[BUS_ERROR] = fault_again;
	if (letter == 'A')
		spins = WORD(odd); /* HANGS A */
	if (letter == 'B' || letter == 'N')
		WORD(0x50000000) = 1; /* HANGS B N */
	if (letter == 'E')
		__asm__ volatile("l.cust8"); /* HANGS E */
	if (letter == 'J')
		((void (*)(void))0x60000000)(); /* HANGS J */
	if (letter == 'Z')
		((void (*)(void))0x200000)(); /* HANGS Z */
	spins++;
}

static void hang_with_interrupts(char letter)
{
	if (letter == 'K')
		start_ticks(count_only);
	if (letter == 'I' || letter == 'M') {
		hooks[INTERRUPT] = count_only;
		PORT[IER] = 2;
		set(PICMR, letter == 'I' ? 4 : 0);
		set(SR, get(SR) | SR_INTERRUPTS);
	}
	if (letter == 'W')
		start_ticks(count_tick);
	while (!ready) /* HANGS F K M W */
		continue;
}

static void hang(char letter)
{
	if (letter == 'T' || letter == 'R')
		start_ticks(count_tick);
	if (letter == 'C' || letter == 'D' || letter == 'T')
		wait_for_modem(letter == 'D');
	if (letter == 'S')
		while (get(TTCR) < 1000) /* HANGS S */
			continue;
	if (letter == 'R' || letter == 'P')
		for (;;)
			spins += letter == 'P';
	hang_in_fault(letter);
	hang_with_interrupts(letter);
}

static void wait_for_time(char letter)
{
	if (letter == 't' || letter == 'z' || letter == 'h')
		start_ticks(count_tick);
	while (letter == 't' && jiffies < 200)
		continue;
	while (letter == 'z' && jiffies < 200)
		set(PMR, DOZE);
	while (letter == 'h' && !(jiffies >> 8))
		(void)PORT[MSR];
	if (letter == 'c')
		for (set(TTMR, 0xc0000000); !(get(TTCR) >> 21);)
			continue;
	if (letter == 'i')
		for (set(TTMR, 0x60000000 | 2500000); !(get(TTMR) >> 28 & 1);)
			continue;
}

static void take_long(char letter)
{
	hooks[ALIGNMENT] = skip_instruction;
	if (letter == 'f')
		spins = fibonacci(25);
	for (spins = 0; letter == 'p' && !clear_to_send() && spins < 100000;)
		spins++;
	for (uint32_t i = 0; letter == 'u' && i < 30000; i++)
		__asm__ volatile("l.sw 0(%0), r0\n l.nop" : : "r"(odd));
	wait_for_time(letter);
	set(SR, get(SR) & ~SR_TICK);
	set(TTMR, 0);
	jiffies = 0;
}

int shell(void)
{
	PORT[LCR] = 0x83;
	PORT[DATA] = 27;
	PORT[LCR] = 0x03;
	for (;;) {
		char letter;

		say("> ");
		while (!(PORT[LSR] & 1)) /* HANGS input */
			continue;
		letter = (char)PORT[DATA];
		if (letter >= '0' && letter <= '9')
			return letter - '0';
		if (letter >= 'A' && letter <= 'Z')
			hang(letter);
		if (letter == 'b')
			start_ticks(count_tick);
		else
			take_long(letter);
		say((const char[]){ letter, ' ', 'd', 'o', 'n', 'e', '\r', '\n', '\0' });
	}
}
// NOLINTEND(performance-no-int-to-ptr)
