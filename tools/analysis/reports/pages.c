/* mprofiler --pages: the pages that were touched, the holes between them, and their tasks. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/analysis/common/alloc.h"
#include "tools/analysis/guest/objects.h"
#include "tools/analysis/reports/report.h"

/* The first columns of the query's table that is turned into pages. */
enum { PAGE, TASK, ACCESSES };
enum { METRICS = 4 };

static const char *const metric_names[METRICS] = { "accesses", "reads", "writes", "fetches" };

struct page_tables {
	struct table pages;
	struct table tasks; /* a row for each task of each page; `pages` has them as text */
};

struct page_summary {
	uint64_t pages, largest_hole;
	uint64_t first, end; /* of the pages, or of the object */
	uint64_t object_size;
};

/* Notes the extent and total size of the objects with this name; there may be several. */
static void measure_object(const struct guest *guest, const char *name,
			   struct page_summary *summary)
{
	for (uint32_t i = 0; i < guest_count(guest, ENTITY_OBJECT); i++) {
		struct guest_object object = guest_object(guest, i);

		if (!object.size || (strcmp(guest_name(guest, ENTITY_OBJECT, i), name) != 0 &&
				     !(object.kind != OBJECT_STACK && object.symbol &&
				       symbol_is_named(object.symbol, name))))
			continue;
		summary->first =
			summary->object_size ? min_u64(summary->first, object.first) : object.first;
		summary->end = max_u64(summary->end, object.first + object.size);
		summary->object_size += object.size;
	}
}

static bool read_object(struct query *query, struct recording *recording, const char *name,
			struct page_summary *summary, struct error *err)
{
	struct replay *replay = replay_create(recording, err);
	struct guest *guest = replay ? guest_of(replay, GUEST_OBJECTS, err) : NULL;
	bool done = guest && query_attach(query, replay, err) && replay_run(replay, err);

	if (done)
		measure_object(guest, name, summary);
	replay_destroy(replay);
	return done;
}

/* Adds a cell of accesses by task, such as "main 120, tick 3", or an empty one without tasks. */
static void add_tasks(struct table *pages, const struct table *tasks, size_t first, size_t end)
{
	struct bytes text = { 0 };

	for (size_t row = first; row < end; row++) {
		const struct cell *cells = table_row(tasks, row);
		char count[32];

		if (cells[TASK].type != CELL_TEXT)
			continue;
		bytes_append(&text, cells[TASK].text, strlen(cells[TASK].text));
		snprintf(count, sizeof(count), " %" PRIu64 ", ", cells[ACCESSES].count);
		bytes_append(&text, count, strlen(count));
	}
	check_allocation(!text.failed);
	if (text.size)
		table_add_format(pages, "%.*s", (int)text.size - 2, (const char *)text.data);
	else
		table_add(pages, cell_none());
	bytes_free(&text);
}

/* Adds up the rows of `tasks` for one page. Returns the first row of the next page. */
static size_t add_page(struct page_tables *tables, size_t first, struct page_summary *summary)
{
	const struct table *tasks = &tables->tasks;
	uint64_t page = table_row(tasks, first)[PAGE].count;
	uint64_t gap = first ? page - table_row(tasks, first - 1)[PAGE].count - PAGE_BYTES : 0;
	size_t end = first;

	while (end < table_row_count(tasks) && table_row(tasks, end)[PAGE].count == page)
		end++;
	table_add(&tables->pages, cell_address((uint32_t)page));
	table_add(&tables->pages, first ? cell_count(gap) : cell_none());
	for (size_t i = 0; i < METRICS; i++) {
		size_t column = table_find_column(tasks, metric_names[i]);
		uint64_t sum = 0;

		for (size_t row = first; row < end; row++)
			sum += table_row(tasks, row)[column].count;
		table_add(&tables->pages, cell_count(sum));
	}
	add_tasks(&tables->pages, tasks, first, end);
	summary->pages++;
	summary->largest_hole = max_u64(summary->largest_hole, gap);
	if (!summary->object_size) {
		summary->first = table_row(tasks, 0)[PAGE].count;
		summary->end = page + PAGE_BYTES;
	}
	return end;
}

static void add_summary(struct table *pages, const char *object, const struct page_summary *summary)
{
	table_add_fact(pages, "pages", 0, cell_count(summary->pages));
	table_add_fact(pages, "largest_hole", 0, cell_count(summary->largest_hole));
	if (object) {
		table_add_fact(pages, "object", 0, cell_text(object));
		table_add_fact(pages, "object_size", 0,
			       summary->object_size ? cell_count(summary->object_size)
						    : cell_none());
	}
	table_add_fact(pages, "first_address", 0,
		       summary->end ? cell_address((uint32_t)summary->first) : cell_none());
	table_add_fact(pages, "last_address", 0,
		       summary->end ? cell_address((uint32_t)(summary->end - 1)) : cell_none());
}

static void list_pages(struct page_tables *tables, struct page_summary *summary)
{
	const struct table *tasks = &tables->tasks;
	struct table *pages = &tables->pages;

	TABLE_ADD_COLUMNS(pages, 0, "page", "gap");
	for (size_t i = 0; i < METRICS; i++)
		table_set_total(
			pages, table_add_column(pages, metric_names[i], 0),
			table_columns(tasks)[table_find_column(tasks, metric_names[i])].total);
	table_add_column(pages, "tasks", COLUMN_SPARSE);
	for (size_t row = 0; row < table_row_count(tasks);)
		row = add_page(tables, row, summary);
}

bool pages_report(struct report_request *request, struct recording *recording, struct error *err)
{
	const char *object = request->query.object;
	struct query_request by_task = request->query;
	struct page_tables tables = { 0 };
	struct page_summary summary = { 0 };
	struct query *query;
	bool done;

	by_task.by = "page,task";
	by_task.metrics = "accesses,reads,writes,fetches";
	by_task.sort = "page";
	by_task.top = 0;
	query = query_create(&by_task, err);
	done = query &&
	       (object ? read_object(query, recording, object, &summary, err)
		       : query_read(query, recording, err)) &&
	       query_table(query, &tables.tasks, err);
	query_destroy(query);
	if (done) {
		tables.tasks.name = "page_tasks";
		tables.pages.next = request->format == FORMAT_JSON ? &tables.tasks : NULL;
		list_pages(&tables, &summary);
		add_summary(&tables.pages, object, &summary);
		done = report_print_table(request, &tables.pages, err);
	}
	table_free(&tables.pages);
	table_free(&tables.tasks);
	return done;
}
