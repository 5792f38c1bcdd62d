/* mprofiler --sharing: all the tables of sharing/sharing.h, or one. */
#include "tools/analysis/sharing/sharing.h"

#include "tools/analysis/guest/objects.h"
#include "tools/analysis/reports/report.h"

/* People get fewer rows of each table when there are several. */
enum { OVERVIEW_ROWS = 10, OVERVIEW_FIELDS = 40 };

static bool parse_part(const char *name, enum sharing_part *part, struct error *err)
{
	for (*part = 0; *part < SHARING_PARTS; ++*part)
		if (strcmp(name, sharing_part_name(*part)) == 0)
			return true;
	return fail(err, "--sharing takes lines, fields, objects, pages or tasks, not '%s'", name);
}

static bool print_parts(const struct report_request *request, struct sharing *sharing,
			enum sharing_part first, enum sharing_part end, struct error *err)
{
	const uint64_t usual = end - first > 1 ? min_u64(request->query.ranked_top, OVERVIEW_ROWS)
					       : request->query.ranked_top;
	const struct sharing_request wanted = { request_range(&request->query),
						request->top ? request->top : usual,
						request->query.sort };
	struct table tables[SHARING_PARTS] = { 0 };
	bool done;

	for (enum sharing_part part = first; part < end; part++) {
		sharing_table(sharing, part, &wanted, &tables[part]);
		if (part == first)
			continue;
		if (part == SHARING_FIELDS && usual && !request->top)
			table_keep(&tables[part], OVERVIEW_FIELDS);
		tables[part].name = sharing_part_name(part);
		tables[part - 1].next = &tables[part];
	}
	/* This refuses a column that the first table lacks. */
	done = table_sort(&tables[first], wanted.sort, err) &&
	       table_print(&tables[first], request->format, request->out, err);
	for (enum sharing_part part = first; part < end; part++)
		table_free(&tables[part]);
	return done;
}

bool sharing_report(struct report_request *request, struct recording *recording, struct error *err)
{
	const bool is_one = request->argument || request->format == FORMAT_CSV;
	enum sharing_part first = SHARING_LINES;
	struct replay *replay;
	struct sharing *sharing;
	bool done;

	if (request->argument && !parse_part(request->argument, &first, err))
		return false;
	replay = replay_create(recording, err);
	sharing = replay ? sharing_of(replay, err) : NULL;
	if (sharing)
		guest_set_sites(guest_of(replay, GUEST_OBJECTS, err), request->query.sites);
	done = sharing && replay_run(replay, err) &&
	       print_parts(request, sharing, first, is_one ? first + 1 : SHARING_PARTS, err);
	replay_destroy(replay);
	return done;
}
