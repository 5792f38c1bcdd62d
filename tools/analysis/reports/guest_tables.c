#include "tools/analysis/reports/guest_tables.h"

#include "tools/analysis/guest/internal.h"
#include "tools/analysis/reports/report.h"

void guest_report_linked(struct guest *guest, struct table *table, bool known,
			 struct linked_address code)
{
	struct source_line line;

	table_add(table, cell_text(known ? model_function_name(&guest->model, code) : NULL));
	if (known && linked_line(code, &line))
		table_add_format(table, "%s:%u", basename(line.file), (unsigned)line.line);
	else
		table_add(table, cell_none());
}

void guest_report_code(struct guest *guest, struct table *table, bool known, uint32_t pc)
{
	guest_report_linked(guest, table, known,
			    (struct linked_address){ .image = guest->image, .address = pc });
}

struct guest *guest_for_tables(struct replay *replay, uint32_t trackers, struct error *err)
{
	if (trackers & GUEST_OBJECTS && !recording_require_addresses(replay->recording, err))
		return NULL;
	return guest_of(replay, trackers, err);
}

/* `fill_next` makes a second table, or is NULL. */
static bool print_tables(const struct report_request *request, struct recording *recording,
			 uint32_t trackers, guest_table_filler *fill, guest_table_filler *fill_next,
			 struct error *err)
{
	struct replay *replay = replay_create(recording, err);
	struct guest *guest = replay ? guest_for_tables(replay, trackers, err) : NULL;
	struct table next = { 0 }, table = { .next = fill_next ? &next : NULL };
	bool done;

	if (guest)
		guest_set_sites(guest, request->query.sites);
	done = guest && replay_run(replay, err);
	if (done) {
		fill(guest, &table);
		if (fill_next)
			fill_next(guest, &next);
		done = report_print_table(request, &table, err);
	}
	replay_destroy(replay);
	table_free(&table);
	table_free(&next);
	return done;
}

bool stacks_report(struct report_request *request, struct recording *recording, struct error *err)
{
	return print_tables(request, recording, GUEST_OBJECTS, guest_report_stacks, NULL, err);
}

bool heap_report(struct report_request *request, struct recording *recording, struct error *err)
{
	return print_tables(request, recording, GUEST_OBJECTS, guest_report_heap, NULL, err);
}

bool interrupts_report(struct report_request *request, struct recording *recording,
		       struct error *err)
{
	return print_tables(request, recording, GUEST_INTERRUPTS, guest_report_interrupts,
			    guest_report_latencies, err);
}
