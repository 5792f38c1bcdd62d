/* Runs the integer workloads as Linux's first process, and prints their checksums. */
#include "workload.h"

enum { SYS_WRITE = 64 };

#define EACH(m) m(bytecode) m(cipher) m(compress) m(matrix) m(queens) m(sort) m(tree)
#define DECLARE(name) uint32_t run_##name(uint32_t seed);
#define REPORT(name) report(run_##name);

EACH(DECLARE)

void system_call(uint32_t a, uintptr_t b, uint32_t c, uint32_t number);
void start(void);

__asm__(".global system_call\n"
	"system_call: l.or r11, r6, r6\n l.sys 1\n l.jr r9\n l.nop");

static void print(const char *text, uint32_t length)
{
	system_call(1, (uintptr_t)text, length, SYS_WRITE);
}

static void report(uint32_t (*round)(uint32_t seed))
{
	char line[] = "user: 0x00000000\n";
	uint32_t sum = 0;

	for (uint32_t i = 1; i <= ROUNDS; i++)
		sum = mix(sum, round(i * 2654435761U));
	for (char *digit = line + sizeof(line) - 3; sum; sum >>= 4)
		*digit-- = "0123456789abcdef"[sum % 16];
	print(line, sizeof(line) - 1);
}

void start(void)
{
	print("user: start\n", 12);
	EACH(REPORT)
	print("user: end\n", 10);
	/* The UART still has text to send. Whoever waits for it ends the run. */
	for (;;)
		;
}
