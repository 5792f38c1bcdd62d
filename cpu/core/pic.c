#include "cpu/core/pic.h"

#include "cpu/isa/spr.h"

/* Without a controller the lines are wired straight to the core (manual, chapter 14). */
static uint32_t unmaskable(const struct pic_config *config)
{
	if (!config->enabled)
		return UINT32_MAX;
	return config->unmaskable_lines ? 3 : 0;
}

static enum pic_kind kind_of(const struct pic *pic)
{
	return pic->config.enabled ? pic->config.kind : PIC_LEVEL;
}

void pic_init(struct pic *pic, const struct pic_config *config)
{
	*pic = (struct pic){ .config = *config, .mask = unmaskable(config) };
}

static void set_status(struct pic *pic, uint32_t status, uint64_t now)
{
	for (uint32_t added = status & ~pic->status; added; added &= added - 1)
		pic->raised_at[__builtin_ctz(added)] = now;
	pic->status = status;
	pic->pulsed &= status;
	if (kind_of(pic) == PIC_LATCHED_LEVEL)
		pic->latched |= status & pic->mask;
}

void pic_set_line(struct pic *pic, uint32_t line, bool raised, uint64_t now)
{
	uint32_t bit = 1U << line % PIC_LINES;
	uint32_t before = pic->lines;

	pic->lines = raised ? before | bit : before & ~bit;
	if (kind_of(pic) == PIC_EDGE)
		set_status(pic, pic->status | (pic->lines & ~before), now);
	else
		set_status(pic, raised ? pic->status | bit : pic->status & (~bit | pic->pulsed),
			   now);
}

void pic_pulse(struct pic *pic, uint32_t line, uint64_t now)
{
	pic->pulsed |= 1U << line % PIC_LINES;
	set_status(pic, pic->status | pic->pulsed, now);
}

static void acknowledge(struct pic *pic, uint32_t value, uint64_t now)
{
	switch (kind_of(pic)) {
	case PIC_LEVEL:
		/* Real level PICs hold no pulse, so writing either 0 or 1 acknowledges one. */
		pic->pulsed &= pic->pulsed & ~value ? value : 0;
		set_status(pic, pic->lines | pic->pulsed, now);
		break;
	case PIC_LATCHED_LEVEL:
		pic->latched = value;
		pic->pulsed &= value;
		set_status(pic, pic->lines | pic->pulsed, now);
		break;
	case PIC_OR1KSIM:
		set_status(pic, value, now);
		break;
	case PIC_EDGE:
	case PIC_QEMU:
		set_status(pic, pic->status & ~value, now);
		break;
	}
}

/* mor1kx detects edges after masking, so unmasking a line that is high counts as an edge. */
static void write_mask(struct pic *pic, uint32_t value, uint64_t now)
{
	uint32_t edges = kind_of(pic) == PIC_EDGE ? pic->lines & value & ~pic->mask : 0;

	pic->mask = value | unmaskable(&pic->config);
	set_status(pic, pic->status | edges, now);
}

uint32_t pic_read(const struct pic *pic, uint32_t number)
{
	if (!pic->config.enabled)
		return 0;
	if (number == SPR_PICSR)
		return kind_of(pic) == PIC_LATCHED_LEVEL ? pic->latched : pic->status;
	return number == SPR_PICMR ? pic->mask : 0;
}

void pic_write(struct pic *pic, uint32_t number, uint32_t value, uint64_t now)
{
	if (number == SPR_PICMR)
		write_mask(pic, value, now);
	else if (number == SPR_PICSR)
		acknowledge(pic, value, now);
}

uint32_t pic_oldest_line(const struct pic *pic)
{
	uint32_t lines = pic->status & pic->mask;
	uint32_t oldest = (uint32_t)__builtin_ctz(lines);

	for (; lines; lines &= lines - 1)
		if (pic->raised_at[__builtin_ctz(lines)] < pic->raised_at[oldest])
			oldest = (uint32_t)__builtin_ctz(lines);
	return oldest;
}

uint64_t pic_pending_since(const struct pic *pic)
{
	return pic_is_pending(pic) ? pic->raised_at[pic_oldest_line(pic)] : NEVER;
}
