#include "tools/analysis/whatif/extrapolation.h"

#include <math.h>

#include "support/base/real.h"

static double dot(const struct series *a, const struct series *b, uint32_t count)
{
	double sum = 0;

	for (uint32_t i = 0; i < count; i++)
		sum += a->values[i] * b->values[i];
	return sum;
}

/* Takes from a series, and its total, the part that is in proportion to `basis`. */
static void remove_part(struct series *from, const struct series *basis, uint32_t count)
{
	double factor = dot(from, basis, count) / dot(basis, basis, count);

	for (uint32_t i = 0; i < count; i++)
		from->values[i] -= factor * basis->values[i];
	from->total -= factor * basis->total;
}

/* That of one value, from the differences between neighbours, as suits a stratified sample. */
static double variance_of(const struct series *series, uint32_t count)
{
	double sum = 0;

	for (uint32_t i = 1; i < count; i++) {
		double step = series->values[i] - series->values[i - 1];

		sum += step * step;
	}
	return sum / (2 * max_real(count - 1.0, 1));
}

/*
 * The known series are made orthogonal one by one (Gram-Schmidt). `leverage` is what the variance
 * of one value is multiplied by in the total. A series is used only if it lowers that product.
 */
struct estimate extrapolate(struct series *wanted, struct series *known, uint32_t known_count,
			    uint32_t count)
{
	double leverage = 0;

	wanted->total = 0;
	for (uint32_t i = 0; i < known_count; i++) {
		double square = dot(&known[i], &known[i], count), wider;
		struct series rest = *wanted;

		if (square < 1)
			continue;
		wider = leverage + known[i].total * known[i].total / square;
		remove_part(&rest, &known[i], count);
		if (i && wider * variance_of(&rest, count) >= leverage * variance_of(wanted, count))
			continue;
		*wanted = rest;
		leverage = wider;
		for (uint32_t later = i + 1; later < known_count; later++)
			remove_part(&known[later], &known[i], count);
	}
	return (struct estimate){ -wanted->total,
				  .margin = 2 * sqrt(leverage * variance_of(wanted, count)) };
}
