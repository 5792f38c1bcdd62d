#include "tools/analysis/query/labels.h"

#include <inttypes.h>

/* "16-31 B", and from 1024 on "4-8 KiB", where the upper end belongs to the next bucket. */
static void label_bucket(struct table *table, uint64_t least, bool bytes)
{
	static const char *const prefixes[] = { "", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei" };
	uint32_t power = least ? log2_u64(least) / 10 : 0;
	uint64_t low = least >> 10 * power;

	if (least < 2)
		table_add_format(table, "%" PRIu64 " %s", least,
				 bytes	 ? "B"
				 : least ? "cycle"
					 : "cycles");
	else
		table_add_format(table, "%" PRIu64 "-%" PRIu64 " %s%s", low, 2 * low - !power,
				 prefixes[power],
				 bytes	 ? "B"
				 : power ? " cycles"
					 : "cycles");
}

void label_value(struct table *table, const struct query_plan *plan, enum key_id key, int64_t value)
{
	enum key_shape shape = key == KEY_COUNT ? SHAPE_NUMBER : all_keys[key].shape;

	if (value == NO_VALUE)
		table_add(table, cell_none());
	else if (shape == SHAPE_NUMBER)
		table_add(table, value < 0 ? cell_change(value) : cell_count((uint64_t)value));
	else if (shape == SHAPE_ADDRESS)
		table_add(table, cell_address((uint32_t)value));
	else if (shape == SHAPE_NAME)
		table_add(table, cell_text(dictionary_name(&plan->dictionaries[key], value)));
	else if (value == NEVER_FREED)
		table_add(table, cell_text("never freed"));
	else
		label_bucket(table, (uint64_t)value, shape == SHAPE_BYTES);
}

void label_time(struct table *table, int64_t cycle, uint64_t interval, uint64_t clock_period_ps)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double units_a_cycle = (double)clock_period_ps / 1000;
	uint32_t unit = 0;

	for (; unit + 1 < ARRAY_LENGTH(units) && (double)interval * units_a_cycle >= 100; unit++)
		units_a_cycle /= 1000;
	if (cycle == NO_VALUE || !clock_period_ps)
		table_add(table, cell_none());
	else
		table_add_format(table, "%.6g %s", (double)cycle * units_a_cycle, units[unit]);
}
