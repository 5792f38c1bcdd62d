/* A kernel whose tasks take turns at each tick. `main` is its first task. */
#ifndef KERNEL_H
#define KERNEL_H

#include <stdint.h>

#define SEPARATE __attribute__((noipa))

enum { SPR_SR = 17, SPR_PMR = 0x4000, SPR_TTMR = 0x5000, SPR_TTCR = 0x5001 };
enum { TICK_CYCLES = 20000 };

extern volatile uint32_t ticks;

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

void spawn(void (*body)(void));
void start_ticks(void);

/* Some other task must be ready meanwhile. */
void delay(uint32_t duration);

#endif
