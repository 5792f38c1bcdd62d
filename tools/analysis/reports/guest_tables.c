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

struct guest *guest_for_tables(struct replay *replay, uint32_t trackers, struct error *err)
{
	if (trackers & GUEST_OBJECTS && !recording_require_addresses(replay->recording, err))
		return NULL;
	return guest_of(replay, trackers, err);
}

static bool print_table(const struct report_request *request, struct recording *recording,
			bool of_stacks, struct error *err)
{
	struct replay *replay = replay_create(recording, err);
	struct guest *guest = replay ? guest_for_tables(replay, GUEST_OBJECTS, err) : NULL;
	const struct stack_writes *writes =
		guest && of_stacks ? replay_tracker(replay, &stack_writes_tracker, err) : NULL;
	struct table table = { 0 };
	bool done;

	if (guest)
		guest_set_sites(guest, request->query.sites);
	done = guest && (writes || !of_stacks) && replay_run(replay, err);
	if (done) {
		if (of_stacks)
			guest_report_written_stacks(guest, writes, &table);
		else
			guest_report_heap(guest, &table);
		done = report_print_table(request, &table, err);
	}
	replay_destroy(replay);
	table_free(&table);
	return done;
}

bool stacks_report(struct report_request *request, struct recording *recording, struct error *err)
{
	return print_table(request, recording, true, err);
}

bool heap_report(struct report_request *request, struct recording *recording, struct error *err)
{
	return print_table(request, recording, false, err);
}
