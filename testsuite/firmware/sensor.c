/* Stands in for an accelerometer: a steady hum, a tone that drifts upwards, and noise. */
#include "monitor.h"

enum { TAPS = 8, HUM_BIN = 5 };

static struct sensor {
	uint32_t noise;
	uint32_t position;
	int16_t recent[TAPS];
} sensor = { .noise = 0x2545f491 };

static const int16_t low_pass[TAPS] = { -3, 5, 42, 84, 84, 42, 5, -3 };

static int32_t convert(uint32_t tone_bin)
{
	sensor.noise = sensor.noise * 1664525 + 1013904223;
	sensor.position++;
	return sine(sensor.position * HUM_BIN) / 4 + sine(sensor.position * tone_bin) / 8 +
	       (int32_t)(sensor.noise >> 24) - 128;
}

static int16_t filter(int32_t raw)
{
	int32_t sum = 0;

	sensor.recent[sensor.position % TAPS] = (int16_t)raw;
	for (uint32_t i = 0; i < TAPS; i++)
		sum += low_pass[i] * sensor.recent[(sensor.position - i) % TAPS];
	return (int16_t)(sum / 256);
}

void sensor_read(struct frame *frame)
{
	uint32_t tone_bin = 8 + frame->sequence / 4;

	for (int i = 0; i < SAMPLES; i++)
		frame->samples[i] = filter(convert(tone_bin));
}
