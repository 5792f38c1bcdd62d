/* The tables of sharing.h. */
#include <inttypes.h>

#include "support/base/bytes.h"
#include "tools/analysis/sharing/internal.h"

/* A list of names in a cell is cut after this many. */
enum { LISTED_NAMES = 4 };

/* Numbers of cores, tasks, objects or fields, each once. */
struct number_set {
	VECTOR_MEMBERS(uint32_t); /* rising */
};

/* Who uses a line, an object or a page. */
struct users {
	struct number_set cores, tasks;
	struct number_set readers, writers; /* holders */
};

enum verdict { NOT_WRITTEN, FALSE_SHARING, TRUE_SHARING };

const char *sharing_part_name(enum sharing_part part)
{
	static const char *const names[SHARING_PARTS] = { "lines", "fields", "objects", "pages",
							  "tasks" };

	return names[part];
}

static void set_add(struct number_set *set, uint32_t number)
{
	size_t low = 0, high = set->count;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (set->items[middle] < number)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == set->count || set->items[low] != number)
		must_insert(set, low, number);
}

static void users_add(const struct sharing *sharing, struct users *users, user_id user, bool reads,
		      bool writes)
{
	set_add(&users->cores, user_core(user));
	set_add(&users->tasks, user_task(user));
	if (reads)
		set_add(&users->readers, holder_of(sharing, user));
	if (writes)
		set_add(&users->writers, holder_of(sharing, user));
}

static void users_free(struct users *users)
{
	vector_free(&users->cores);
	vector_free(&users->tasks);
	vector_free(&users->readers);
	vector_free(&users->writers);
}

/* Adds a cell such as "0,2". */
static void add_cores(struct table *table, const struct number_set *cores)
{
	uint32_t bits = 0;

	for (size_t i = 0; i < cores->count; i++)
		bits |= 1U << cores->items[i];
	table_add_bit_numbers(table, bits);
}

/* Adds a cell such as "a, b, c, d and 3 more". */
static void add_names(const struct sharing *sharing, struct table *table, enum guest_entity entity,
		      const struct number_set *set)
{
	struct bytes text = { 0 };

	for (size_t i = 0; i < min_u64(set->count, LISTED_NAMES); i++) {
		const char *name = guest_name(sharing->guest, entity, set->items[i]);

		bytes_append(&text, ", ", i ? 2 : 0);
		bytes_append(&text, name, strlen(name));
	}
	bytes_append(&text, "", 1);
	check_allocation(!text.failed);
	if (set->count > LISTED_NAMES)
		table_add_format(table, "%s and %zu more", (const char *)text.data,
				 set->count - LISTED_NAMES);
	else
		table_add(table, cell_text(set->count ? (const char *)text.data : NULL));
	bytes_free(&text);
}

static void add_holders(const struct sharing *sharing, struct table *table,
			const struct number_set *holders)
{
	if (replay_has_cores(sharing->replay))
		add_cores(table, holders);
	else
		add_names(sharing, table, ENTITY_TASK, holders);
}

/* The flags of a column that means something only with several cores. */
static uint32_t of_cores(const struct sharing *sharing)
{
	return replay_has_cores(sharing->replay) ? 0 : COLUMN_FOR_PROGRAMS;
}

static void add_count_columns(const struct sharing *sharing, struct table *table)
{
	TABLE_ADD_COLUMNS(table, 0, "reads", "writes", "handovers");
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "false_handovers");
	TABLE_ADD_COLUMNS(table, of_cores(sharing), "coherencemisses", "cycles");
}

enum { COUNT_COLUMNS = 6 };

static struct cell count_cell(const struct sharing_counts *counts, size_t column)
{
	const uint64_t values[COUNT_COLUMNS] = { counts->reads,	    counts->writes,
						 counts->handovers, counts->false_handovers,
						 counts->misses,    counts->cycles };

	return cell_count(values[column]);
}

static void add_counts(struct table *table, const struct sharing_counts *counts)
{
	for (size_t i = 0; i < COUNT_COLUMNS; i++)
		table_add(table, count_cell(counts, i));
}

static void set_totals(struct table *table, const struct sharing_counts *totals)
{
	for (size_t i = 0; i < COUNT_COLUMNS; i++)
		table_set_total(table, table_find_column(table, "reads") + i,
				count_cell(totals, i));
}

static void add_user_columns(struct table *table)
{
	TABLE_ADD_COLUMNS(table, 0, "readers", "writers");
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "cpus", "tasks");
}

static void add_users(const struct sharing *sharing, struct table *table, const struct users *users)
{
	add_holders(sharing, table, &users->readers);
	add_holders(sharing, table, &users->writers);
	add_cores(table, &users->cores);
	add_names(sharing, table, ENTITY_TASK, &users->tasks);
}

static struct cell verdict_cell(enum verdict verdict)
{
	return cell_text(verdict == NOT_WRITTEN	   ? NULL
			 : verdict == TRUE_SHARING ? "true"
						   : "false");
}

static enum verdict by_majority(const struct sharing_counts *counts)
{
	return 2 * counts->false_handovers > counts->handovers ? FALSE_SHARING : TRUE_SHARING;
}

/* A line that never changed hands is judged by whether two users have a written byte in common. */
static enum verdict judge_line(const struct sharing *sharing, const struct line_summary *summary)
{
	if (!summary->counts.writes)
		return NOT_WRITTEN;
	if (summary->counts.handovers)
		return by_majority(&summary->counts);
	for (const struct line_use *use = use_at(sharing, summary->line->uses); use;
	     use = use_at(sharing, use->next))
		for (const struct line_use *other = use_at(sharing, summary->line->uses); other;
		     other = use_at(sharing, other->next))
			if (use->user != other->user &&
			    use->written & (other->read | other->written))
				return TRUE_SHARING;
	return FALSE_SHARING;
}

static bool is_listed(const struct sharing *sharing, const struct sharing_request *request,
		      const struct line_summary *summary)
{
	return ranges_overlap(request->range, range_at(summary->address, 1U << sharing->line_bits));
}

static uint32_t object_of(const struct sharing *sharing, const struct line_use *use)
{
	return sharing->field_objects.items[use->field];
}

/* Memory without a name is not mentioned beside memory that has one. */
static void drop_unnamed(struct number_set *set)
{
	if (set->count > 1 && !set->items[0])
		vector_remove(set, 0);
}

static void add_line(const struct sharing *sharing, struct table *table,
		     const struct line_summary *summary)
{
	struct number_set objects = { 0 }, fields = { 0 };
	struct users users = { 0 };

	for (const struct line_use *use = use_at(sharing, summary->line->uses); use;
	     use = use_at(sharing, use->next)) {
		users_add(sharing, &users, use->user, use->counts.reads, use->counts.writes);
		set_add(&objects, object_of(sharing, use));
		set_add(&fields, use->field);
	}
	drop_unnamed(&objects);
	drop_unnamed(&fields);
	table_add(table, cell_address(summary->address));
	table_add(table, cell_address(summary->physical));
	table_add(table, verdict_cell(judge_line(sharing, summary)));
	add_users(sharing, table, &users);
	add_counts(table, &summary->counts);
	add_names(sharing, table, ENTITY_OBJECT, &objects);
	add_names(sharing, table, ENTITY_FIELD, &fields);
	users_free(&users);
	vector_free(&objects);
	vector_free(&fields);
}

/* `usual` is the column to sort by otherwise, or NULL. */
static void sort_and_keep(struct table *table, const struct sharing_request *request,
			  const char *usual)
{
	struct error lacks_column;

	table_sort(table, usual, &lacks_column);
	table_sort(table, request->sort, &lacks_column);
	table_keep(table, request->top);
}

static void list_lines(const struct sharing *sharing, const struct sharing_request *request,
		       struct table *table)
{
	struct sharing_counts totals = { 0 };

	table->title = "Lines that several cores or tasks use";
	table_add_column(table, "cacheline", 0);
	table_add_column(table, "paddr", COLUMN_FOR_PROGRAMS);
	table_add_column(table, "sharing", 0);
	add_user_columns(table);
	add_count_columns(sharing, table);
	table_add_column(table, "object", 0);
	table_add_column(table, "fields", COLUMN_FOR_PROGRAMS);
	for (const struct line_summary *at = sharing->lines.items; at < vector_end(&sharing->lines);
	     at++) {
		if (!is_listed(sharing, request, at))
			continue;
		sharing_counts_add(&totals, &at->counts);
		if (request->top && !request->sort && table_row_count(table) == request->top)
			table->omitted_rows++;
		else
			add_line(sharing, table, at);
	}
	set_totals(table, &totals);
	sort_and_keep(table, request, NULL);
	if (replay_has_cores(sharing->replay) &&
	    (!context_is_timed(sharing->replay->context) || !sharing->replay->context->dcache.sets))
		table_add_note(
			table,
			"coherence misses and their cycles need a timed run with a data cache");
}

static uint32_t first_bit(const struct line_use *use)
{
	return (uint32_t)__builtin_ctzll(use->read | use->written);
}

static int by_offset_and_user(const void *left, const void *right)
{
	const struct line_use *a = left, *b = right;
	const uint32_t first[] = { first_bit(a), user_core(a->user), user_task(a->user), a->field };
	const uint32_t second[] = { first_bit(b), user_core(b->user), user_task(b->user),
				    b->field };

	for (size_t i = 0; i < ARRAY_LENGTH(first); i++)
		if (first[i] != second[i])
			return first[i] < second[i] ? -1 : 1;
	return 0;
}

/* Adds a cell with the offsets of the bytes, such as "0-3,12-15"; empty if there is none. */
static void add_offsets(const struct sharing *sharing, struct table *table, byte_mask mask)
{
	char text[512];
	int length = 0;

	while (mask) {
		const byte_mask run = mask & ~(mask + (mask & -mask));
		const uint32_t first = (uint32_t)__builtin_ctzll(run);
		const uint32_t end = first + (uint32_t)__builtin_popcountll(run);

		length += snprintf(text + length, sizeof(text) - (size_t)length,
				   ",%" PRIu32 "-%" PRIu32, first << sharing->mask_shift,
				   (end << sharing->mask_shift) - 1);
		mask -= run;
	}
	table_add(table, cell_text(length ? text + 1 : NULL));
}

/* `line` is its row in the table of lines. */
static void add_fields(const struct sharing *sharing, struct table *table, const struct cell *line)
{
	enum { ADDRESS, PHYSICAL, VERDICT };
	const uint32_t physical = (uint32_t)line[PHYSICAL].count;
	const struct shared_line *shared =
		&sharing->pages[physical >> PAGE_BITS]
			 ->lines[physical % PAGE_BYTES >> sharing->line_bits];
	VECTOR(struct line_use) uses = { 0 };

	for (const struct line_use *use = use_at(sharing, shared->uses); use;
	     use = use_at(sharing, use->next))
		must_push(&uses, *use);
	vector_sort(&uses, by_offset_and_user);
	for (const struct line_use *use = uses.items; use < vector_end(&uses); use++) {
		table_add(table, line[ADDRESS]);
		table_add(table, line[PHYSICAL]);
		table_add(table, line[VERDICT]);
		table_add(table, cell_count(first_bit(use) << sharing->mask_shift));
		table_add(table, cell_count((uint64_t)__builtin_popcountll(use->read | use->written)
					    << sharing->mask_shift));
		table_add(table, cell_count(user_core(use->user)));
		table_add(table,
			  cell_text(guest_name(sharing->guest, ENTITY_TASK, user_task(use->user))));
		add_counts(table, &use->counts);
		table_add(table, cell_text(guest_name(sharing->guest, ENTITY_FIELD, use->field)));
		add_offsets(sharing, table, use->read);
		add_offsets(sharing, table, use->written);
	}
	vector_free(&uses);
}

static void list_fields(const struct sharing *sharing, const struct sharing_request *request,
			struct table *table)
{
	struct table lines = { 0 };

	table->title = "Who uses which fields of those lines";
	table_add_column(table, "cacheline", 0);
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "paddr", "sharing");
	TABLE_ADD_COLUMNS(table, 0, "offset", "bytes");
	table_add_column(table, "cpu", of_cores(sharing));
	table_add_column(table, "task", 0);
	add_count_columns(sharing, table);
	table_add_column(table, "field", 0);
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "read_offsets", "written_offsets");
	list_lines(sharing, request, &lines);
	for (size_t row = 0; row < table_row_count(&lines); row++)
		add_fields(sharing, table, table_row(&lines, row));
	table_free(&lines);
}

struct object_summary {
	uint32_t number;
	uint64_t lines;
	const struct line_summary *costliest, *latest;
	struct sharing_counts counts;
	struct users users;
};

static int by_object_cost(const void *left, const void *right)
{
	const struct object_summary *a = left, *b = right;
	const int order = sharing_counts_compare(&a->counts, &b->counts);

	return order ? order : (a->number > b->number) - (a->number < b->number);
}

/* An object may make its line change hands, and never be the one that is used next. */
static enum verdict judge_object(const struct sharing *sharing, const struct object_summary *object)
{
	if (object->counts.handovers)
		return by_majority(&object->counts);
	return object->counts.writes ? judge_line(sharing, object->costliest) : NOT_WRITTEN;
}

static void list_objects(const struct sharing *sharing, const struct sharing_request *request,
			 struct table *table)
{
	const uint32_t count = guest_count(sharing->guest, ENTITY_OBJECT);
	struct object_summary *objects = must_calloc(count, sizeof(*objects));
	struct sharing_counts totals = { 0 };

	table->title = "Objects and heap sites in such lines";
	TABLE_ADD_COLUMNS(table, 0, "object", "sharing", "lines");
	add_user_columns(table);
	add_count_columns(sharing, table);
	for (const struct line_summary *at = sharing->lines.items; at < vector_end(&sharing->lines);
	     at++) {
		if (!is_listed(sharing, request, at))
			continue;
		sharing_counts_add(&totals, &at->counts);
		for (const struct line_use *use = use_at(sharing, at->line->uses); use;
		     use = use_at(sharing, use->next)) {
			struct object_summary *object = &objects[object_of(sharing, use)];

			object->number = object_of(sharing, use);
			object->costliest = object->costliest ? object->costliest : at;
			object->lines += object->latest != at;
			object->latest = at;
			sharing_counts_add(&object->counts, &use->counts);
			users_add(sharing, &object->users, use->user, use->counts.reads,
				  use->counts.writes);
		}
	}
	qsort(objects, count, sizeof(*objects), by_object_cost);
	for (struct object_summary *at = objects; at < objects + count && at->lines; at++) {
		table_add(table, cell_text(guest_name(sharing->guest, ENTITY_OBJECT, at->number)));
		table_add(table, verdict_cell(judge_object(sharing, at)));
		table_add(table, cell_count(at->lines));
		add_users(sharing, table, &at->users);
		add_counts(table, &at->counts);
		users_free(&at->users);
	}
	free(objects);
	set_totals(table, &totals);
	sort_and_keep(table, request, NULL);
}

enum page_kind { PAGE_PRIVATE, PAGE_READ_ONLY, PAGE_ONE_WRITER, PAGE_SEVERAL_WRITERS, PAGE_KINDS };

static const struct {
	const char *name, *fact;
} page_kinds[PAGE_KINDS] = { { "private", "private_pages" },
			     { "read-only", "read_only_pages" },
			     { "one-writer", "one_writer_pages" },
			     { "several-writers", "several_writers_pages" } };

static enum page_kind kind_of_page(size_t users, size_t writers)
{
	return users == 1 ? PAGE_PRIVATE : (enum page_kind)(PAGE_READ_ONLY + min_u64(writers, 2));
}

static enum page_kind add_page(const struct sharing *sharing, struct table *table, uint32_t number)
{
	const struct shared_page *page = sharing->pages[number];
	struct number_set writing_tasks = { 0 };
	struct users users = { 0 };
	enum page_kind kind;

	for (uint32_t at = page->uses; at; at = sharing->page_uses.items[at].next) {
		const struct page_use *use = &sharing->page_uses.items[at];

		users_add(sharing, &users, use->user, true, use->has_written);
		if (use->has_written)
			set_add(&writing_tasks, user_task(use->user));
	}
	kind = kind_of_page(users.readers.count, users.writers.count);
	table_add(table, cell_address(page->address));
	table_add(table, cell_address(number << PAGE_BITS));
	table_add(table, cell_text(page_kinds[kind].name));
	table_add(table,
		  cell_text(page_kinds[kind_of_page(users.tasks.count, writing_tasks.count)].name));
	add_cores(table, &users.cores);
	add_holders(sharing, table, &users.writers);
	table_add(table, cell_count(page->reads));
	table_add(table, cell_count(page->writes));
	table_add(table, cell_count(page->fetches));
	add_names(sharing, table, ENTITY_TASK, &users.tasks);
	users_free(&users);
	vector_free(&writing_tasks);
	return kind;
}

static void list_pages(const struct sharing *sharing, const struct sharing_request *request,
		       struct table *table)
{
	uint64_t counts[PAGE_KINDS] = { 0 };

	table->title = "Pages";
	table_add_column(table, "page", 0);
	table_add_column(table, "paddr", COLUMN_FOR_PROGRAMS);
	table_add_column(table, "use", 0);
	TABLE_ADD_COLUMNS(table, of_cores(sharing), "use_by_tasks", "cpus");
	TABLE_ADD_COLUMNS(table, 0, "writers", "reads", "writes", "fetches", "tasks");
	for (uint32_t number = 0; number < PAGE_COUNT; number++) {
		const struct shared_page *page = sharing->pages[number];

		if (page && !page->is_device &&
		    ranges_overlap(request->range, range_at(page->address, PAGE_BYTES)))
			counts[add_page(sharing, table, number)]++;
	}
	for (enum page_kind kind = 0; kind < PAGE_KINDS; kind++)
		table_add_fact(table, page_kinds[kind].fact, 0, cell_count(counts[kind]));
	sort_and_keep(table, request, "writes");
}

static void list_tasks(const struct sharing *sharing, const struct sharing_request *request,
		       struct table *table)
{
	const struct schedule *schedule = sharing->schedule;
	const uint32_t cores = sharing->replay->context->core_count;

	table->title = "The cycles of each task on each core";
	TABLE_ADD_COLUMNS(table, 0, "task", "cpus", "migrations", "cycles");
	for (uint32_t core = 0; core < cores; core++)
		table_add_column(table, (const char[]){ 'c', 'p', 'u', (char)('0' + core), 0 }, 0);
	for (uint32_t task = 0; task < schedule->tasks.count; task++) {
		const struct task_times *times = &schedule->tasks.items[task];
		const bool is_handler =
			guest_model(sharing->guest)->tasks.items[task]->kind == TASK_OF_VECTOR;

		if (!times->running)
			continue;
		table_add(table, cell_text(guest_name(sharing->guest, ENTITY_TASK, task)));
		table_add_bit_numbers(table, task_cores(times));
		table_add(table, cell_if(!is_handler, cell_count(times->migrations)));
		table_add(table, cell_count(times->running));
		for (uint32_t core = 0; core < cores; core++)
			table_add(table, cell_count(times->on_core[core]));
	}
	sort_and_keep(table, request, "cycles");
}

void sharing_table(struct sharing *sharing, enum sharing_part part,
		   const struct sharing_request *request, struct table *table)
{
	static void (*const listers[SHARING_PARTS])(
		const struct sharing *, const struct sharing_request *,
		struct table *) = { list_lines, list_fields, list_objects, list_pages, list_tasks };

	listers[part](sharing, request, table);
}
