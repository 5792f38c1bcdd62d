/* A fixed-point fast Fourier transform. */
#include "monitor.h"

enum { ONE_BITS = 14, QUARTER = SAMPLES / 4 };

struct complex {
	int32_t real, imaginary;
};

static const int16_t quarter_wave[QUARTER + 1] = {
	0,     804,   1606,  2404,  3196,  3981,  4756,	 5520,	6270,  7005,  7723,
	8423,  9102,  9760,  10394, 11003, 11585, 12140, 12665, 13160, 13623, 14053,
	14449, 14811, 15137, 15426, 15679, 15893, 16069, 16207, 16305, 16364, 16384,
};

static struct complex points[SAMPLES];

int32_t sine(uint32_t angle)
{
	uint32_t step = angle % QUARTER;
	int32_t height = quarter_wave[angle & QUARTER ? QUARTER - step : step];

	return angle & 2 * QUARTER ? -height : height;
}

static uint32_t reverse_bits(uint32_t index)
{
	uint32_t reversed = 0;

	for (uint32_t bit = 1; bit < SAMPLES; bit *= 2)
		reversed = reversed * 2 + !!(index & bit);
	return reversed;
}

/* Halves its results, so that they cannot overflow. */
static void butterfly(struct complex *a, struct complex *b, struct complex turn)
{
	int32_t real = (b->real * turn.real - b->imaginary * turn.imaginary) >> ONE_BITS;
	int32_t imaginary = (b->real * turn.imaginary + b->imaginary * turn.real) >> ONE_BITS;

	*b = (struct complex){ (a->real - real) >> 1, (a->imaginary - imaginary) >> 1 };
	*a = (struct complex){ (a->real + real) >> 1, (a->imaginary + imaginary) >> 1 };
}

static void transform(void)
{
	for (uint32_t half = 1, step = SAMPLES / 2; half < SAMPLES; half *= 2, step /= 2) {
		for (uint32_t k = 0; k < half; k++) {
			struct complex turn = { sine(k * step + QUARTER), -sine(k * step) };

			for (uint32_t i = k; i < SAMPLES; i += 2 * half)
				butterfly(&points[i], &points[i + half], turn);
		}
	}
}

/* Within 12% of the true length, without a square root. */
static uint32_t magnitude(struct complex point)
{
	uint32_t x = point.real < 0 ? -point.real : point.real;
	uint32_t y = point.imaginary < 0 ? -point.imaginary : point.imaginary;

	return x > y ? x + y / 2 : y + x / 2;
}

void spectrum_compute(const struct frame *frame, uint32_t levels[BINS])
{
	for (uint32_t i = 0; i < SAMPLES; i++)
		points[reverse_bits(i)] = (struct complex){ frame->samples[i], 0 };
	transform();
	for (uint32_t bin = 0; bin < BINS; bin++)
		levels[bin] = magnitude(points[bin]);
}
