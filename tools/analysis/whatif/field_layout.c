#include "tools/analysis/whatif/field_layout.h"

enum { WORD = 4, SEARCHED_PATTERNS = 64, MOST_ROUNDS = 4 };

/* To turn the order round is as bad as to touch 1 in so many lines more. */
enum { REVERSAL_PART = 10 };

static uint32_t round_up(uint32_t value, uint32_t alignment)
{
	return (value + alignment - 1) & -alignment;
}

/*
 * Sets the offsets from the order, as the ABI does. False if the struct would grow, or bit-fields
 * would be packed in another way.
 */
static bool lay_out(const struct struct_fields *self, struct field_layout *layout)
{
	uint32_t end = 0;
	bool follows_bits = false;

	for (size_t i = 0; i < self->fields.count; i++) {
		const struct struct_field *field = &self->fields.items[layout->order[i]];

		if (field->has_bits && (follows_bits || (end ^ field->offset) % WORD))
			return false;
		if (i == self->end_free && end > field->offset)
			return false;
		if (i == self->end_free)
			layout->padding = field->offset - end;
		end = i == self->end_free ? field->offset : round_up(end, field->alignment);
		layout->offsets[layout->order[i]] = end;
		end += field->size;
		follows_bits = field->has_bits;
	}
	if (self->end_free == self->fields.count)
		layout->padding =
			round_up(end, self->alignment) < self->size ? self->size - end : 0;
	return end <= self->size;
}

static void add_member(struct struct_fields *self, const struct shape_member *member,
		       uint32_t number)
{
	if (member->is_bit_field && self->fields.count && vector_last(&self->fields)->has_bits) {
		struct struct_field *last = vector_last(&self->fields);

		last->member_count++;
		last->size = member->offset + member->size - last->offset;
	} else {
		must_push(&self->fields,
			  (struct struct_field){ number, 1, member->offset, member->size,
						 member->is_bit_field ? 1 : member->alignment,
						 member->is_bit_field });
	}
	must_push(&self->field_of_member, (uint8_t)(self->fields.count - 1));
	self->alignment = (uint32_t)max_u64(self->alignment, member->alignment);
}

/* A base class, or the pointer to a class's virtual functions, which the compiler puts first. */
static bool stays_first(const struct shape_member *member)
{
	return member->name ? strncmp(member->name, "_vptr", strlen("_vptr")) == 0
			    : member->shape != SHAPE_NONE;
}

bool struct_fields_read(struct struct_fields *fields, const struct struct_shape *shape,
			const struct field_pins *pins, struct error *why)
{
	uint32_t end = 0;

	for (uint32_t i = 0; i < shape->members.count; i++) {
		add_member(fields, &shape->members.items[i], i);
		fields->first_free +=
			i == fields->first_free && stays_first(&shape->members.items[i]);
	}
	if (fields->fields.count > MOST_FIELDS)
		return fail(why, "it has more than %d fields", MOST_FIELDS);
	for (size_t i = 0; i < fields->fields.count; i++) {
		const struct struct_field *field = &fields->fields.items[i];

		if (round_up(end, field->alignment) != field->offset)
			return fail(why, "it is packed, or aligns its members in its own way");
		end = field->offset + field->size;
		if (field->offset < pins->bytes)
			fields->first_free = (uint32_t)max_u64(fields->first_free, i + 1);
	}
	fields->size = round_up(end, fields->alignment);
	fields->end_free = (uint32_t)fields->fields.count - pins->has_open_end;
	return fields->size <= shape->size || fail(why, "it is packed");
}

void struct_fields_free(struct struct_fields *fields)
{
	vector_free(&fields->fields);
	vector_free(&fields->field_of_member);
	keyed_free(&fields->patterns);
}

void struct_fields_add_visit(struct struct_fields *fields, struct field_set touched,
			     uint32_t line_offset)
{
	const uint64_t key[] = { touched.words[0], touched.words[1], line_offset };
	struct visit_pattern *pattern = keyed_at(&fields->patterns, key, sizeof(key));

	*pattern = (struct visit_pattern){ touched, line_offset, pattern->count + 1 };
	fields->visits++;
}

/* Clears the lowest bit that is set, and returns its number. */
static uint32_t take_lowest(uint64_t *bits)
{
	uint32_t lowest = (uint32_t)__builtin_ctzll(*bits);

	*bits &= *bits - 1;
	return lowest;
}

/* Of a field that is longer than a line, the first line stands for the one that is touched. */
static uint32_t lines_of_visit(const struct struct_fields *self, const struct field_layout *layout,
			       const uint8_t *places, const struct visit_pattern *pattern,
			       uint32_t line_bits)
{
	struct field_set touched = pattern->fields, by_place = { 0 };
	uint32_t next_line = 0, lines = 0;

	for (uint32_t i = 0; i < ARRAY_LENGTH(touched.words); i++)
		while (touched.words[i])
			field_set_add(&by_place, places[64 * i + take_lowest(&touched.words[i])]);
	for (uint32_t i = 0; i < ARRAY_LENGTH(by_place.words); i++) {
		while (by_place.words[i]) {
			uint32_t field = layout->order[64 * i + take_lowest(&by_place.words[i])];
			uint32_t size = self->fields.items[field].size;
			uint32_t start = pattern->line_offset + layout->offsets[field];
			uint32_t end_line = ((start + size - 1) >> line_bits) + 1;

			if (size > 1U << line_bits) {
				lines++;
				continue;
			}
			lines += end_line - (uint32_t)max_u64(next_line, start >> line_bits);
			next_line = end_line;
		}
	}
	return lines;
}

static uint64_t count_lines(const struct struct_fields *self, const struct field_layout *layout,
			    size_t pattern_count, uint32_t line_bytes)
{
	uint8_t places[MOST_FIELDS] = { 0 }; /* in the order, by the number of the field */
	uint64_t lines = 0;

	for (size_t i = 0; i < self->fields.count; i++)
		places[layout->order[i]] = (uint8_t)i;
	for (size_t i = 0; i < pattern_count; i++)
		lines += self->patterns.items[i].count * lines_of_visit(self, layout, places,
									&self->patterns.items[i],
									log2_u64(line_bytes));
	return lines;
}

struct field_layout field_layout_recorded(const struct struct_fields *fields, uint32_t line_bytes)
{
	struct field_layout layout = { 0 };

	for (size_t i = 0; i < fields->fields.count; i++) {
		layout.order[i] = (uint8_t)i;
		layout.offsets[i] = fields->fields.items[i].offset;
	}
	layout.lines = count_lines(fields, &layout, fields->patterns.count, line_bytes);
	return layout;
}

struct search {
	const struct struct_fields *fields;
	uint32_t line_bytes;
	size_t pattern_count;
	struct field_layout best;
	double step_cost; /* in lines, of moving a field by one place */
	double least_cost;
};

static bool try_order(struct search *search, struct field_layout *layout)
{
	double cost = 0;

	if (!lay_out(search->fields, layout))
		return false;
	for (int i = 0; i < (int)search->fields->fields.count; i++)
		cost += search->step_cost * abs(layout->order[i] - i);
	cost += (double)count_lines(search->fields, layout, search->pattern_count,
				    search->line_bytes);
	if (cost >= search->least_cost)
		return false;
	search->least_cost = cost;
	search->best = *layout;
	return true;
}

/*
 * Orders the fields as the visits first touch them, the commonest visit first, and the untouched
 * last. Fields that are no whole words would need padding, so they gather between the two groups.
 */
static void try_by_visits(struct search *search)
{
	enum { TOUCHED_WORDS, TOUCHED_ODD, UNTOUCHED_ODD, UNTOUCHED_WORDS };
	const struct struct_fields *fields = search->fields;
	struct field_layout layout = search->best;
	uint64_t ranks[MOST_FIELDS];

	for (uint32_t i = fields->first_free; i < fields->end_free; i++) {
		const struct struct_field *field = &fields->fields.items[i];
		bool is_odd = field->size % WORD;
		size_t first = 0, at = i;
		uint64_t group;

		while (first < search->pattern_count &&
		       !field_set_has(&fields->patterns.items[first].fields, i))
			first++;
		if (first < search->pattern_count && field->size <= search->line_bytes)
			group = is_odd ? TOUCHED_ODD : TOUCHED_WORDS;
		else
			group = is_odd ? UNTOUCHED_ODD : UNTOUCHED_WORDS;
		ranks[i] = group << 32 | (group == TOUCHED_ODD	   ? WORD - field->alignment
					  : group == UNTOUCHED_ODD ? field->alignment
								   : first);
		for (; at > fields->first_free && ranks[layout.order[at - 1]] > ranks[i]; at--)
			layout.order[at] = layout.order[at - 1];
		layout.order[at] = (uint8_t)i;
	}
	try_order(search, &layout);
}

/* Tries to move the field at one place in the order to another, and else to swap the two. */
static bool try_moving(struct search *search, uint32_t from, uint32_t to)
{
	struct field_layout moved = search->best, swapped = search->best;

	if (from < to)
		memmove(&moved.order[from], &moved.order[from + 1], to - from);
	else
		memmove(&moved.order[to + 1], &moved.order[to], from - to);
	moved.order[to] = swapped.order[to] = search->best.order[from];
	swapped.order[from] = search->best.order[to];
	return try_order(search, &moved) || try_order(search, &swapped);
}

static int by_count(const void *left, const void *right)
{
	const struct visit_pattern *a = left, *b = right;

	if (a->count != b->count)
		return a->count < b->count ? 1 : -1;
	return a->line_offset != b->line_offset ? (int)a->line_offset - (int)b->line_offset
						: memcmp(&a->fields, &b->fields, sizeof(a->fields));
}

/* Fields move only as far as it pays, so that the result can still be read. */
struct field_layout field_layout_best(struct struct_fields *fields, uint32_t line_bytes)
{
	const double count = (double)fields->fields.count;
	struct search search = { fields, line_bytes,
				 min_u64(fields->patterns.count, SEARCHED_PATTERNS),
				 .best = field_layout_recorded(fields, line_bytes) };
	bool improved = true;

	vector_sort(&fields->patterns, by_count);
	search.least_cost =
		(double)count_lines(fields, &search.best, search.pattern_count, line_bytes);
	search.step_cost = search.least_cost / REVERSAL_PART / (count * count / 2);
	try_by_visits(&search);
	for (uint32_t round = 0; improved && round < MOST_ROUNDS; round++) {
		improved = false;
		for (uint32_t from = fields->first_free; from < fields->end_free; from++)
			for (uint32_t to = fields->first_free; to < fields->end_free; to++)
				improved |= from != to && try_moving(&search, from, to);
	}
	search.best.lines = count_lines(fields, &search.best, fields->patterns.count, line_bytes);
	return search.best;
}
