#include "testsuite/unit/damage.h"

enum { MAX_FIELDS = 1024 };

/* Gives one number of one field a value that is small, extreme or anything. */
static void damage(struct bytes *state, struct seeded *random)
{
	struct cursor values[MAX_FIELDS];
	struct cursor rest = cursor_over(state);
	uint32_t count = 0;

	for (; rest.left && count < MAX_FIELDS; count += values[count].left != 0) {
		cursor_counted(&rest);
		values[count] = cursor_counted(&rest);
	}
	if (!count)
		abort();

	const struct cursor field = values[seeded_below(random, count)];
	size_t width = field.left % 4 ? 1 : 4;
	size_t offset = width * seeded_below(random, (uint32_t)(field.left / width));
	uint32_t bits = seeded_word(random) >> seeded_below(random, 32);
	uint32_t value = htole32(seeded_one_in(random, 2) ? bits : ~bits);

	memcpy(state->data + (field.at - state->data) + offset, &value, width);
}

struct bytes damaged_copy(const struct bytes *state, struct seeded *random)
{
	struct bytes copy = { 0 };

	bytes_append(&copy, state->data, state->size);
	for (uint32_t i = seeded_below(random, 6); i < 6; i++)
		damage(&copy, random);
	return copy;
}
