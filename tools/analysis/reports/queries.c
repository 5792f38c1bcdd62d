/* mprofiler's reports that need a single query: --by, --compare and or1ksim's "classic" views. */
#include "tools/analysis/reports/report.h"

/* Adds every recording to the query. `recording` is open on the first, and left on the last. */
static bool read_recordings(const struct report_request *request, struct query *query,
			    struct recording *recording, struct error *err)
{
	for (size_t i = 1; query_read(query, recording, err); i++) {
		if (i == request->recording_count)
			return true;
		recording_close(recording);
		if (!report_open(request, request->recordings[i], recording, err))
			break;
	}
	return false;
}

static bool read_baselines(const struct report_request *request, struct query *query,
			   struct error *err)
{
	bool done = true;

	for (size_t i = 0; done && i < request->compared.count; i++) {
		const char *path = request->compared.paths[i];
		struct recording recording;

		done = report_open(request, path, &recording, err) &&
		       query_read(query, &recording, err) && recording_check_names(&recording, err);
		if (done)
			query_keep_as_baseline(query, path);
		recording_close(&recording);
	}
	return done;
}

static bool print_query(const struct report_request *request, const struct query_request *wanted,
			struct recording *recording, struct error *err)
{
	struct query *query = query_create(wanted, err);
	bool done = query && read_baselines(request, query, err) &&
		    read_recordings(request, query, recording, err) &&
		    query_print(query, request->format, request->out, err);

	query_destroy(query);
	return done;
}

static bool print_classic_view(const struct report_request *request, struct recording *recording,
			       struct error *err)
{
	struct query_request wanted = view_as_histogram(&request->view, &request->query);
	struct query *query = query_create(&wanted, err);
	bool done = query && read_recordings(request, query, recording, err) &&
		    view_print(&request->view, query, recording, request->out, err);

	query_destroy(query);
	return done;
}

/* A classic view becomes a table as soon as an option asks for one. */
bool accesses_report(struct report_request *request, struct recording *recording, struct error *err)
{
	struct query_request wanted = request->query;

	if (!wanted.by && !command_line_find(&request->line, TAKES_TABLE | TAKES_GROUPS))
		return print_classic_view(request, recording, err);
	if (!wanted.by)
		wanted = view_as_table(&request->view, &wanted);
	return print_query(request, &wanted, recording, err);
}

bool compare_report(struct report_request *request, struct recording *recording, struct error *err)
{
	if (!request->query.by)
		request->query.by = "function";
	return print_query(request, &request->query, recording, err);
}

bool compare_functions_report(struct report_request *request, struct recording *recording,
			      struct error *err)
{
	const char *metric = request->measure.metric->name;
	const struct query_request wanted = { .by = "function",
					      .sort = metric,
					      .metrics = metric,
					      .top = request->top,
					      .where = request->query.where,
					      .phases = request->query.phases };

	return print_query(request, &wanted, recording, err);
}
