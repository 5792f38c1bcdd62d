/* The output of --field-order. */

#include "support/base/real.h"
#include "support/base/text.h"
#include "tools/analysis/whatif/field_order.h"

struct field_printer {
	const struct rebuild *rebuild;
	const struct field_orders *orders;
};

static const char *member_name(const struct shape_member *member)
{
	return member->name ? member->name : "(unnamed)";
}

static void add_row(struct table *table, const struct struct_shape *shape,
		    const struct field_advice *advice, const struct shape_member *member,
		    uint32_t offset)
{
	table_add(table, cell_text(shape_name(shape)));
	table_add(table, cell_count((uint64_t)round_real(advice->saving.value)));
	table_add(table, cell_text(member_name(member)));
	table_add(table, cell_count(offset));
	table_add(table, cell_if(member->alignment, cell_count(member->offset)));
	table_add(table, cell_count(member->size));
}

static void add_padding(struct table *table, const struct struct_shape *shape,
			const struct field_advice *advice, uint32_t offset)
{
	if (advice->after.padding)
		add_row(table, shape, advice,
			&(struct shape_member){ "(padding)", .size = advice->after.padding },
			offset);
}

static void add_members(const struct field_printer *self, const struct field_advice *advice,
			struct table *table)
{
	const struct struct_shape *shape = &self->rebuild->structs.shapes.items[advice->shape];
	const struct struct_fields *fields = &self->orders->structs.items[advice->shape];

	for (size_t i = 0; i < fields->fields.count; i++) {
		const struct struct_field *field = &fields->fields.items[advice->after.order[i]];
		uint32_t offset = advice->after.offsets[advice->after.order[i]];

		for (uint32_t j = 0; j < field->member_count; j++) {
			const struct shape_member *member =
				&shape->members.items[field->first_member + j];

			add_row(table, shape, advice, member,
				offset + member->offset - field->offset);
		}
		if (i + 1 == fields->end_free)
			add_padding(table, shape, advice, offset + field->size);
	}
}

static void add_columns(struct table *table)
{
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "struct", "saving");
	TABLE_ADD_COLUMNS(table, 0, "field", "offset", "old_offset", "size");
}

static char *title_of(const struct field_printer *self, const struct field_advice *advice)
{
	const struct struct_shape *shape = &self->rebuild->structs.shapes.items[advice->shape];
	double visits = (double)self->orders->structs.items[advice->shape].visits;
	char *saving =
		rebuild_saving_text(self->rebuild, (uint64_t)round_real(advice->saving.value));
	char *title = must_asprintf("%s %s: a visit touches %.2f lines, not %.2f. %s",
				    shape->name ? "struct" : "The struct of", shape_name(shape),
				    (double)advice->after.lines / visits,
				    (double)advice->before.lines / visits, saving);

	free(saving);
	title[text_make_plain(title, strlen(title), TEXT_NAME)] = '\0';
	return title;
}

static bool print_for_people(const struct field_printer *self, FILE *out, struct error *err)
{
	bool printed = true;

	if (!self->orders->advice.count)
		fputs("No other order of fields is predicted to save cycles.\n", out);
	for (size_t i = 0; printed && i < self->orders->advice.count; i++) {
		char *title = title_of(self, &self->orders->advice.items[i]);
		struct table table = { .title = title };

		fputs(i ? "\n" : "", out);
		add_columns(&table);
		add_members(self, &self->orders->advice.items[i], &table);
		printed = table_print(&table, FORMAT_TABLE, out, err);
		table_free(&table);
		free(title);
	}
	return printed;
}

static bool print_for_programs(const struct field_printer *self, enum table_format format,
			       FILE *out, struct error *err)
{
	struct table table = { 0 };
	bool printed;

	rebuild_add_facts(self->rebuild, &table);
	notes_add_to_table(&self->orders->notes, &table);
	add_columns(&table);
	for (size_t i = 0; i < self->orders->advice.count; i++)
		add_members(self, &self->orders->advice.items[i], &table);
	printed = table_print(&table, format, out, err);
	table_free(&table);
	return printed;
}

/* For the structs that get advice, or the one that was asked for. */
static void note_pins(const struct rebuild *rebuild, const char *name, struct field_orders *orders)
{
	for (uint32_t i = 0; i < orders->structs.count; i++) {
		bool is_shown = name && orders->structs.items[i].fields.count;

		for (size_t j = 0; j < orders->advice.count; j++)
			is_shown |= orders->advice.items[j].shape == i;
		if (is_shown && orders->pins.items[i].bytes) {
			const struct struct_shape *shape = &rebuild->structs.shapes.items[i];
			const struct shape_member *last = vector_last(&shape->members);

			while (last > shape->members.items &&
			       last->offset >= orders->pins.items[i].bytes)
				last--;
			notes_add(&orders->notes, "%s keeps its order up to %s, as %s",
				  shape_name(shape), member_name(last),
				  orders->pins.items[i].reason);
		}
	}
}

void field_orders_note_risks(const struct rebuild *rebuild, const struct field_advice *advice,
			     struct notes *notes)
{
	const struct struct_shape *shape = &rebuild->structs.shapes.items[advice->shape];
	char *variables = initialized_variables(&rebuild->structs, shape);

	if (variables)
		notes_add(notes,
			  "%s is initialized in %s; an initializer without field names must be "
			  "reordered too, or the program will be wrong",
			  shape_name(shape), variables);
	notes_add(notes,
		  "a device, a file format, a local initializer without field names or a cast "
		  "that left no trace may rely on the present order of fields");
	free(variables);
}

static bool print(const struct rebuild *rebuild, const struct rebuild_request *request, FILE *out,
		  struct error *err)
{
	struct field_orders orders = { 0 };
	const struct field_printer self = { rebuild, &orders };
	bool done = field_orders_find(rebuild, request->argument, &orders, err);

	if (request->top)
		orders.advice.count = min_u64(orders.advice.count, request->top);
	note_pins(rebuild, request->argument, &orders);
	for (size_t i = 0; i < orders.advice.count; i++)
		field_orders_note_risks(rebuild, &orders.advice.items[i], &orders.notes);
	done = done &&
	       (request->format == FORMAT_TABLE
			? print_for_people(&self, out, err)
			: print_for_programs(&self, request->format, out, err)) &&
	       notes_print(&orders.notes, request->format, out,
			   &rebuild->replay->recording->reporter, err);
	field_orders_free(&orders);
	return done;
}

bool field_order_report(struct recording *recording, const struct rebuild_request *request,
			FILE *out, struct error *err)
{
	return rebuild_report(recording, NEEDS_STRUCTS, print, request, out, err);
}
