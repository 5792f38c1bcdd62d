#include "tools/analysis/reports/guest_views.h"

#include "tools/analysis/guest/internal.h"

void guest_report_code(struct guest *guest, struct table *table, bool known, uint32_t pc)
{
	struct source_line line;

	table_add(table, cell_text(known ? guest_function_name(guest, pc) : NULL));
	if (known && guest->image && image_line_at(guest->image, pc, &line))
		table_add_format(table, "%s:%u", basename(line.file), (unsigned)line.line);
	else
		table_add(table, cell_none());
}

/* NULL on failure. */
static struct guest *follow(struct replay *replay, enum guest_view view, struct error *err)
{
	if (view == GUEST_VIEW_INTERRUPTS)
		return guest_of(replay, GUEST_INTERRUPTS, err);
	return recording_require_addresses(replay->recording, err)
		       ? guest_of(replay, GUEST_OBJECTS, err)
		       : NULL;
}

static void tabulate(struct guest *guest, enum guest_view view, struct guest_tables *tables)
{
	if (view == GUEST_VIEW_STACKS) {
		guest_report_stacks(guest, &tables->main);
	} else if (view == GUEST_VIEW_HEAP) {
		guest_report_heap(guest, &tables->main);
	} else {
		guest_report_interrupts(guest, &tables->main);
		guest_report_latencies(guest, &tables->latencies);
		tables->main.next = &tables->latencies;
	}
}

bool guest_report(struct recording *recording, enum guest_view view, struct guest_tables *tables,
		  struct error *err)
{
	struct replay *replay = replay_create(recording, err);
	struct guest *guest = replay ? follow(replay, view, err) : NULL;
	bool done = guest && replay_run(replay, err);

	if (done)
		tabulate(guest, view, tables);
	replay_destroy(replay);
	return done;
}

void guest_tables_free(struct guest_tables *tables)
{
	table_free(&tables->main);
	table_free(&tables->latencies);
}
