/* The programs paint their stacks, so they can report the true depths themselves. */
#include <stdint.h>

#define APART __attribute__((noipa))
#define PAINT 0xa5a5a5a5U

enum { PC = 0, SP = 1, LINK = 9, FIRST_SAVED = 14, SR = 32, CONTEXT_WORDS = 33 };

extern uint32_t *volatile current;

void swap(uint32_t *from, const uint32_t *to);
void push_and_swap(uint32_t **from, uint32_t *to);
void trampoline(void);
void report(uint32_t value);
void write_spr(uint32_t number, uint32_t value);

static inline void paint(volatile uint32_t *stack, uint32_t words)
{
	while (words)
		stack[--words] = PAINT;
}

static inline void report_depth(const volatile uint32_t *stack, uint32_t words)
{
	for (; *stack == PAINT; stack++)
		words--;
	report(4 * words);
}

/* Each level writes the lowest word of its frame. */
static APART __attribute__((unused)) uint32_t dig(uint32_t levels) /* NOLINT(misc-no-recursion) */
{
	volatile uint32_t frame[4] = { levels };

	return levels ? dig(levels - 1) + frame[0] : frame[0];
}
