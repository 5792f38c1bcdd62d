/* LiteX's timer. It counts down once a cycle, then reloads; while it is off it holds `load`. */
#include "peripheral/litex/csr.h"

enum {
	LOAD,
	RELOAD,
	EN,
	UPDATE_VALUE,
	VALUE,
	EV_STATUS,
	EV_PENDING,
	EV_ENABLE,
	UPTIME_LATCH,
	UPTIME_CYCLES
};

static const struct bit_field timer_events[] = { { "ZERO", 0, 1 }, { .name = NULL } };

static const struct csr_kind timer_csrs[] = {
	[LOAD] = { .name = "load", .bits = 32 },
	[RELOAD] = { .name = "reload", .bits = 32 },
	[EN] = { .name = "en", .bits = 1 },
	[UPDATE_VALUE] = { .name = "update_value", .bits = 1 },
	[VALUE] = { .name = "value", .bits = 32 },
	[EV_STATUS] = { "ev_status", 1, .fields = timer_events },
	[EV_PENDING] = { "ev_pending", 1, .fields = timer_events },
	[EV_ENABLE] = { "ev_enable", 1, .fields = timer_events },
	[UPTIME_LATCH] = { "uptime_latch", 1, .is_optional = true },
	[UPTIME_CYCLES] = { "uptime_cycles", 64, .is_optional = true },
	{ .name = NULL },
};

struct litex_timer {
	struct csr_block csrs;
	/* The count was `start` in cycle `since`, and has followed these settings from then on. */
	uint64_t since;
	uint32_t start, reload;
	bool runs;

	bool pending;
	uint32_t latched_count;
	uint64_t latched_uptime;
	struct event reaches_zero;
	struct event status_changes;
};

static uint64_t now_of(const struct litex_timer *timer)
{
	return timer->csrs.dev.wiring->clock->now;
}

static uint32_t count_of(const struct litex_timer *timer)
{
	uint64_t elapsed = timer->runs ? now_of(timer) - timer->since : 0;

	if (elapsed <= timer->start)
		return timer->start - (uint32_t)elapsed;
	return timer->reload - (uint32_t)((elapsed - timer->start - 1) % (timer->reload + 1ULL));
}

/* A further zero changes nothing while one is pending, so an idle timer costs nothing. */
static void update(struct litex_timer *timer)
{
	const uint32_t count = count_of(timer);

	if (timer->runs && !timer->pending && (count || timer->reload))
		device_wake_after(&timer->csrs.dev, &timer->reaches_zero,
				  count ? count : timer->reload + 1ULL);
	else
		clock_cancel(timer->csrs.dev.wiring->clock, &timer->reaches_zero);
	device_set_irq(&timer->csrs.dev, timer->pending && timer->csrs.stored[EV_ENABLE]);
}

static void on_zero(void *self)
{
	struct litex_timer *timer = self;

	timer->pending = true;
	update(timer);
}

static uint64_t timer_value(const void *self, uint32_t kind)
{
	const struct litex_timer *timer = self;

	switch (kind) {
	case VALUE:
		return timer->latched_count;
	case EV_STATUS:
		return count_of(timer) == 0;
	case EV_PENDING:
		return timer->pending;
	case UPTIME_CYCLES:
		return timer->latched_uptime;
	default:
		return timer->csrs.stored[kind];
	}
}

static void take_settings(struct litex_timer *timer)
{
	const uint64_t *stored = timer->csrs.stored;
	const uint32_t count = count_of(timer);

	timer->start = timer->runs && stored[EN] ? count : (uint32_t)stored[LOAD];
	timer->pending |= count && !timer->start;
	timer->since = now_of(timer);
	timer->reload = (uint32_t)stored[RELOAD];
	timer->runs = stored[EN];
}

static void timer_written(void *self, uint32_t kind)
{
	struct litex_timer *timer = self;

	if (kind == UPDATE_VALUE) {
		timer->latched_count = count_of(timer);
	} else if (kind == UPTIME_LATCH) {
		timer->latched_uptime = now_of(timer) - timer->csrs.dev.wiring->reset_at;
	} else {
		timer->pending |=
			timer->reaches_zero.scheduled && timer->reaches_zero.when <= now_of(timer);
		if (kind == EV_PENDING && timer->csrs.stored[EV_PENDING])
			timer->pending = false;
		take_settings(timer);
		update(timer);
	}
}

static uint32_t timer_read(void *self, uint32_t offset, enum width width)
{
	struct litex_timer *timer = self;

	if (csr_kind_at(&timer->csrs, offset) == EV_STATUS && timer->runs &&
	    (count_of(timer) || timer->reload))
		device_wake_after(&timer->csrs.dev, &timer->status_changes,
				  max_u64(count_of(timer), 1));
	return csr_read(self, offset, width);
}

static bool timer_describe(void *self, struct region *region, struct error *err)
{
	static const struct csr_model model = { timer_csrs, timer_value, timer_written };

	return csr_describe(self, &model, region, err);
}

/* The count is 0 after reset, which the hardware takes for a rising edge of the event. */
static bool timer_open(void *self, const struct section *section, struct error *err)
{
	struct litex_timer *timer = self;

	(void)section;
	(void)err;
	timer->pending = true;
	timer->reaches_zero = (struct event){ .fire = on_zero, .self = timer };
	timer->status_changes = (struct event){ .fire = device_register_changes };
	return true;
}

static const struct field timer_saved[] = {
	CSR_FIELDS,
	FIELD(struct litex_timer, since),
	FIELD(struct litex_timer, start),
	FIELD(struct litex_timer, reload),
	FLAG_FIELD(struct litex_timer, runs),
	FLAG_FIELD(struct litex_timer, pending),
	FIELD(struct litex_timer, latched_count),
	FIELD(struct litex_timer, latched_uptime),
	EVENT_FIELD(struct litex_timer, reaches_zero),
	EVENT_FIELD(struct litex_timer, status_changes),
	{ .name = NULL },
};

const struct device_type litex_timer_type = {
	CSR_DEVICE,
	.section = { .name = "litex_timer",
		     .repetition = SECTION_ADDS,
		     .keys = KEYS(DEVICE_KEYS, CSR_KEYS) },
	.size = sizeof(struct litex_timer),
	.node = { .name = "timer", .compatible = NAMES("litex,timer0") },
	.describe = timer_describe,
	.open = timer_open,
	.read = timer_read,
	.saved = timer_saved,
};
