/*
 * A kernel whose tasks take turns at each tick. `main` is its first task. With -DUART_TICKS a
 * tick is the UART's interrupt after each character, as from a timer outside the processor.
 */
#ifndef KERNEL_H
#define KERNEL_H

#include <stdint.h>

#define SEPARATE __attribute__((noipa))

enum { SPR_SR = 17, SPR_PMR = 0x4000, SPR_PICMR = 0x4800, SPR_TTMR = 0x5000, SPR_TTCR = 0x5001 };
enum { TICK_CYCLES = 20000 };

extern volatile uint32_t ticks;
extern volatile uint32_t alarm; /* counts ticks down to 0, which sets `has_rung` */
extern volatile uint8_t has_rung;

static inline uint32_t spr_read(uint32_t spr)
{
	uint32_t value;

	__asm__ volatile("l.mfspr %0, %1, 0" : "=r"(value) : "r"(spr));
	return value;
}

static inline void spr_write(uint32_t spr, uint32_t value)
{
	__asm__ volatile("l.mtspr %0, %1, 0" : : "r"(spr), "r"(value) : "memory");
}

static inline void yield(void)
{
	__asm__ volatile("l.sys 0" : : : "memory");
}

static volatile uint8_t *const uart = (volatile uint8_t *)0x90000000;

/* A character then takes 160 times so many cycles. */
static inline void open_uart(uint8_t divisor)
{
	uart[3] = 0x83;
	uart[0] = divisor;
	uart[3] = 3;
}

void spawn(void (*body)(void));
void start_ticks(void);

/* Some other task must be ready meanwhile. */
void delay(uint32_t duration);

#endif
