/*
 * The Goldfish real-time clock: nanoseconds since 1970, and an alarm. It runs in simulated time.
 * Its registers are little-endian, as on QEMU's virt board.
 */
#include <byteswap.h>

#include "peripheral/device.h"
#include "peripheral/host/time_of_day.h"

enum {
	TIME_LOW,
	TIME_HIGH,
	ALARM_LOW,
	ALARM_HIGH,
	IRQ_ENABLED,
	CLEAR_ALARM,
	ALARM_STATUS,
	CLEAR_INTERRUPT
};
enum { PS_IN_NS = 1000, NS_IN_SECOND = 1000000000, START_OF_2000 = 946684800 };

/* An alarm further off than this many cycles is only approached, so that no sum overflows. */
#define LONGEST_WAIT (1ULL << 60)

struct goldfish_rtc {
	struct device dev;
	uint64_t time_at_power_on;
	bool awaits_host_time;

	uint64_t latched, alarm;
	bool irq_enabled, irq_pending;
	struct event rings, time_changes;
};

static uint64_t time_of(const struct goldfish_rtc *rtc)
{
	const struct device_wiring *wiring = rtc->dev.wiring;

	return rtc->time_at_power_on + (uint64_t)((unsigned __int128)wiring->clock->now *
						  wiring->clock_period_ps / PS_IN_NS);
}

static void set_time(struct goldfish_rtc *rtc, uint64_t time)
{
	rtc->time_at_power_on += time - time_of(rtc);
}

/* The host is asked at the guest's first access, by when the input log is in place. */
static void take_host_time(struct goldfish_rtc *rtc)
{
	uint64_t time;

	if (rtc->awaits_host_time && rtc->dev.channel && time_of_day_ask(rtc->dev.channel, &time))
		set_time(rtc, time);
	rtc->awaits_host_time = false;
}

static void update_irq(struct goldfish_rtc *rtc)
{
	device_set_irq(&rtc->dev, rtc->irq_pending && rtc->irq_enabled);
}

static void ring_when_due(void *self)
{
	struct goldfish_rtc *rtc = self;
	const uint64_t time = time_of(rtc);

	if (rtc->alarm > time) {
		const unsigned __int128 cycles =
			((unsigned __int128)(rtc->alarm - time) * PS_IN_NS - 1) /
			rtc->dev.wiring->clock_period_ps;

		device_wake_after(&rtc->dev, &rtc->rings,
				  cycles < LONGEST_WAIT ? (uint64_t)cycles + 1 : LONGEST_WAIT);
		return;
	}
	clock_cancel(rtc->dev.wiring->clock, &rtc->rings);
	rtc->irq_pending = true;
	update_irq(rtc);
}

static uint32_t value_of(const struct goldfish_rtc *rtc, uint32_t index)
{
	switch (index) {
	case TIME_LOW:
		return (uint32_t)time_of(rtc);
	case TIME_HIGH:
		return (uint32_t)(rtc->latched >> 32);
	case ALARM_LOW:
		return (uint32_t)rtc->alarm;
	case ALARM_HIGH:
		return (uint32_t)(rtc->alarm >> 32);
	case IRQ_ENABLED:
		return rtc->irq_enabled;
	case ALARM_STATUS:
		return rtc->rings.scheduled;
	default:
		return 0;
	}
}

static uint32_t rtc_peek(const void *self, uint32_t offset, enum width width)
{
	(void)width;
	return bswap_32(value_of(self, offset / WIDTH_32));
}

static uint32_t rtc_read(void *self, uint32_t offset, enum width width)
{
	struct goldfish_rtc *rtc = self;

	take_host_time(rtc);
	if (offset / WIDTH_32 == TIME_LOW) {
		rtc->latched = time_of(rtc);
		device_wake_after(&rtc->dev, &rtc->time_changes, 1);
	}
	return rtc_peek(rtc, offset, width);
}

static uint64_t with_half(uint64_t number, bool is_high, uint32_t half)
{
	return is_high ? (uint64_t)half << 32 | (uint32_t)number : number >> 32 << 32 | half;
}

static void rtc_write(void *self, uint32_t offset, enum width width, uint32_t swapped)
{
	struct goldfish_rtc *rtc = self;
	const uint32_t index = offset / WIDTH_32, value = bswap_32(swapped);

	(void)width;
	take_host_time(rtc);
	if (index == TIME_LOW || index == TIME_HIGH)
		set_time(rtc, with_half(time_of(rtc), index == TIME_HIGH, value));
	else if (index == ALARM_LOW || index == ALARM_HIGH)
		rtc->alarm = with_half(rtc->alarm, index == ALARM_HIGH, value);
	else if (index == IRQ_ENABLED)
		rtc->irq_enabled = value & 1;
	else if (index == CLEAR_ALARM)
		clock_cancel(rtc->dev.wiring->clock, &rtc->rings);
	else if (index == CLEAR_INTERRUPT)
		rtc->irq_pending = false;
	if (index == ALARM_LOW)
		ring_when_due(rtc);
	update_irq(rtc);
}

static bool rtc_open(void *self, const struct section *section, struct error *err)
{
	struct goldfish_rtc *rtc = self;

	rtc->time_at_power_on = (uint64_t)section_number(section, "time") * NS_IN_SECOND;
	rtc->rings = (struct event){ .fire = ring_when_due, .self = rtc };
	rtc->time_changes = (struct event){ .fire = device_register_changes };
	rtc->awaits_host_time = section_flag(section, "host_time");
	if (rtc->awaits_host_time)
		rtc->dev.channel = time_of_day_open(err);
	return !rtc->awaits_host_time || rtc->dev.channel;
}

static const struct device_register rtc_registers[] = {
	WORD_REGISTER(TIME_LOW, 0, 0, NULL),
	WORD_REGISTER(TIME_HIGH, 0, 0, NULL),
	WORD_REGISTER(ALARM_LOW, 0, 0, NULL),
	WORD_REGISTER(ALARM_HIGH, 0, 0, NULL),
	WORD_REGISTER(IRQ_ENABLED, 0, 0, NULL),
	WORD_REGISTER(CLEAR_ALARM, 0, 0, NULL),
	WORD_REGISTER(ALARM_STATUS, 0, 0, NULL),
	WORD_REGISTER(CLEAR_INTERRUPT, 0, 0, NULL),
	{ .name = NULL },
};

static const struct field rtc_saved[] = {
	FIELD(struct goldfish_rtc, latched),
	FIELD(struct goldfish_rtc, alarm),
	FLAG_FIELD(struct goldfish_rtc, irq_enabled),
	FLAG_FIELD(struct goldfish_rtc, irq_pending),
	EVENT_FIELD(struct goldfish_rtc, rings),
	EVENT_FIELD(struct goldfish_rtc, time_changes),
	{ .name = NULL },
};

const struct device_type goldfish_rtc_type = {
	.section = { .name = "goldfish_rtc",
		     .repetition = SECTION_ADDS,
		     .keys = KEYS(
			     DEVICE_KEYS,
			     { NUMBER_KEY("time", START_OF_2000, 0, INT64_MAX / NS_IN_SECOND) },
			     { FLAG_KEY("host_time", 0) }) },
	.size = sizeof(struct goldfish_rtc),
	.span = 0x24,
	.widths = WIDTH_32,
	.needs_baseaddr = true,
	.registers = rtc_registers,
	.node = { .name = "rtc", .compatible = NAMES("google,goldfish-rtc") },
	.open = rtc_open,
	.read = rtc_read,
	.peek = rtc_peek,
	.write = rtc_write,
	.saved = rtc_saved,
	.retained = (const struct field[]){ FIELD(struct goldfish_rtc, time_at_power_on),
					    FLAG_FIELD(struct goldfish_rtc, awaits_host_time),
					    { .name = NULL } },
};
