/* The processor's special registers and the board's addresses. Assembly includes this too. */
#ifndef BOARD_H
#define BOARD_H

#define CLOCK_HZ 50000000
#define UART_BASE 0x90000000
#define UART_IRQ 2

#define SPR_UPR 0x0001
#define SPR_DCCFGR 0x0005
#define SPR_ICCFGR 0x0006
#define SPR_SR 0x0011
#define SPR_EPCR 0x0020
#define SPR_EEAR 0x0030
#define SPR_ESR 0x0040
#define SPR_DCBIR 0x1803
#define SPR_ICBIR 0x2002
#define SPR_PMR 0x4000
#define SPR_PICMR 0x4800
#define SPR_PICSR 0x4802
#define SPR_TTMR 0x5000

#define UPR_DCACHE 0x02
#define UPR_ICACHE 0x04
#define SR_TICK 0x02
#define SR_INTERRUPTS 0x04
#define SR_DCACHE 0x08
#define SR_ICACHE 0x10
#define PMR_DOZE 0x10
#define TTMR_INTERRUPT 0x20000000
#define TTMR_RESTART 0x40000000

/* A function may use this much below the stack pointer, so an exception must leave it alone. */
#define RED_ZONE 128

#ifndef __ASSEMBLER__
#include <stdint.h>

static inline uint32_t spr_read(uint32_t number)
{
	uint32_t value;

	__asm__ volatile("l.mfspr %0, %1, 0" : "=r"(value) : "r"(number));
	return value;
}

static inline void spr_write(uint32_t number, uint32_t value)
{
	__asm__ volatile("l.mtspr %0, %1, 0" : : "r"(number), "r"(value) : "memory");
}

/* Begins a critical section, which may be nested. interrupts_restore takes the result. */
static inline uint32_t interrupts_disable(void)
{
	uint32_t sr = spr_read(SPR_SR);

	spr_write(SPR_SR, sr & ~(uint32_t)(SR_TICK | SR_INTERRUPTS));
	return sr;
}

static inline void interrupts_restore(uint32_t sr)
{
	spr_write(SPR_SR, sr);
}

/* Ends the simulation with this exit status. */
_Noreturn void halt(int status);
#endif

#endif
