#include "cpu/pic.h"

#include "cpu/spr.h"
#include "support/bits.h"

/* Without a controller the lines are wired straight to the core (manual, chapter 14). */
static uint32_t unmaskable(const struct pic_config *config)
{
	if (!config->enabled)
		return UINT32_MAX;
	return config->unmaskable_lines ? 3 : 0;
}

static bool latches(const struct pic *pic)
{
	return pic->config.enabled && pic->config.edge_triggered;
}

void pic_init(struct pic *pic, const struct pic_config *config)
{
	*pic = (struct pic){ .config = *config, .mask = unmaskable(config) };
}

/*
 * A falling line withdraws its request even when edges are latched. Guests written for or1ksim
 * rely on that: they acknowledge by writing 0, which by the manual clears nothing.
 */
void pic_set_line(struct pic *pic, uint32_t line, bool raised, uint64_t now)
{
	uint32_t bit = 1U << line % PIC_LINES;

	if (!raised) {
		pic->lines &= ~bit;
		pic->status &= ~bit | pic->pulsed;
	} else if (!(pic->lines & bit)) {
		pic->lines |= bit;
		pic->status |= bit;
		pic->raised_at[line % PIC_LINES] = now;
	}
}

void pic_pulse(struct pic *pic, uint32_t line, uint64_t now)
{
	uint32_t bit = 1U << line % PIC_LINES;

	if (!(pic->status & bit))
		pic->raised_at[line % PIC_LINES] = now;
	pic->status |= bit;
	pic->pulsed |= bit;
}

/*
 * No falling line withdraws a pulse, so a guest written for or1ksim must be able to clear it with
 * a 0. A write that clears none in that way can only be meant as in the manual.
 */
static void acknowledge(struct pic *pic, uint32_t value)
{
	uint32_t zeroed = pic->pulsed & ~value;
	uint32_t pulses = zeroed ? zeroed : pic->pulsed;

	pic->status &= ~(pulses | (latches(pic) ? value & ~pic->pulsed : 0));
	pic->pulsed &= ~pulses;
	if (!latches(pic))
		pic->status |= pic->lines;
}

uint32_t pic_read(const struct pic *pic, uint32_t number)
{
	if (!pic->config.enabled)
		return 0;
	return number == SPR_PICMR ? pic->mask : number == SPR_PICSR ? pic->status : 0;
}

void pic_write(struct pic *pic, uint32_t number, uint32_t value)
{
	if (number == SPR_PICMR)
		pic->mask = value | unmaskable(&pic->config);
	else if (number == SPR_PICSR)
		acknowledge(pic, value);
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
