/* mprofiler's --by, --where, --sort, --metrics and --phases, one a line. */
#include "tools/analysis/query/query.h"
#include "testsuite/fuzz/target.h"

enum { BY, WHERE, SORT, METRICS, PHASES, LINE_COUNT };

static bool answer(const struct fuzz_bench *bench, const struct query_request *request)
{
	struct error err = { "" };
	struct query *query = query_create(request, &err);
	struct recording recording = { 0 };
	bool done = query && recording_open(&recording, SUBJECT_RECORDING, &bench->deaf, &err) &&
		    query_read(query, &recording, &err) &&
		    query_print(query, FORMAT_CSV, bench->nowhere, &err);

	query_destroy(query);
	recording_close(&recording);
	REQUIRE(done || err.message[0]);
	return done;
}

static const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

static bool run(const struct fuzz_bench *bench, struct cursor input)
{
	char *lines[LINE_COUNT];
	bool accepted;

	for (int i = 0; i < LINE_COUNT; i++)
		lines[i] = take_line(&input);
	accepted = answer(bench, &(struct query_request){ .by = lines[BY],
							  .where = unless_empty(lines[WHERE]),
							  .sort = unless_empty(lines[SORT]),
							  .metrics = unless_empty(lines[METRICS]),
							  .phases = unless_empty(lines[PHASES]) });
	for (int i = 0; i < LINE_COUNT; i++)
		free(lines[i]);
	return accepted;
}

const struct fuzz_target query_target = { "query", run, NULL };
