/* The programmable interrupt controller. */
#ifndef CPU_CORE_PIC_H
#define CPU_CORE_PIC_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/core/cpu.h"

enum { PIC_LINES = 32 };

struct pic {
	struct pic_config config;
	uint32_t lines;	       /* as the devices drive them */
	uint32_t status, mask; /* a line interrupts if its bit is set in both */
	uint32_t latched;      /* what PICSR shows of a PIC_LATCHED_LEVEL */
	uint32_t pulsed;       /* the part of `status` that came from pic_pulse */
	uint64_t raised_at[PIC_LINES];
};

void pic_init(struct pic *pic, const struct pic_config *config);
/* A device may raise a line that is already high, to request the interrupt again. */
void pic_set_line(struct pic *pic, uint32_t line, bool raised, uint64_t now);
void pic_pulse(struct pic *pic, uint32_t line, uint64_t now);
uint32_t pic_read(const struct pic *pic, uint32_t number);
void pic_write(struct pic *pic, uint32_t number, uint32_t value, uint64_t now);

static inline bool pic_is_pending(const struct pic *pic)
{
	return pic->status & pic->mask;
}

/* When the oldest of the unmasked requests was made. */
uint64_t pic_pending_since(const struct pic *pic);

/* Of the pending lines, the one that has waited longest. There must be one. */
uint32_t pic_oldest_line(const struct pic *pic);

#endif
