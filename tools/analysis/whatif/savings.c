#include "tools/analysis/whatif/savings.h"

#include <inttypes.h>

#include "cpu/timing/model.h"
#include "support/base/bytes.h"
#include "support/base/real.h"
#include "tools/analysis/whatif/caches_internal.h"
#include "tools/analysis/whatif/field_order.h"
#include "tools/analysis/whatif/function_order.h"
#include "tools/analysis/whatif/leeway.h"
#include "tools/analysis/whatif/place.h"

enum { MOST_GROWTH = 2, MOST_STRUCTS = 2 };

struct saving {
	const char *kind;
	char *change, *command;
	uint64_t cycles;
};

struct savings {
	const struct caches *caches;
	struct rebuild *rebuild; /* or NULL */
	const char *link_map;	 /* or NULL */
	VECTOR(struct saving) list;
	struct notes notes;
};

static struct savings *attach(struct replay *replay, const struct caches *caches,
			      const char *link_map, struct error *err)
{
	struct savings *self = must_calloc(1, sizeof(*self));
	struct error why;

	self->caches = caches;
	self->link_map = link_map;
	if (!rebuild_is_possible(replay, &why)) {
		notes_add(&self->notes, "%s", why.message);
		return self;
	}
	self->rebuild = rebuild_attach(replay, PLACE_NEEDS | NEEDS_STRUCTS, link_map, err);
	if (self->rebuild)
		return self;
	free(self);
	return NULL;
}

struct savings *savings_attach(struct replay *replay, const struct caches *caches,
			       struct error *err)
{
	return attach(replay, caches, NULL, err);
}

void savings_destroy(struct savings *savings)
{
	if (!savings)
		return;
	for (size_t i = 0; i < savings->list.count; i++) {
		free(savings->list.items[i].change);
		free(savings->list.items[i].command);
	}
	vector_free(&savings->list);
	notes_free(&savings->notes);
	rebuild_destroy(savings->rebuild);
	free(savings);
}

/* The word as a shell takes it. The caller frees the result. */
static char *shell_word(const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+.,/:=";
	struct bytes quoted = { 0 };

	if (*word && !word[strspn(word, plain)])
		return must_strdup(word);
	bytes_append(&quoted, "'", 1);
	for (; *word; word++)
		bytes_append(&quoted, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
	bytes_append(&quoted, "'", 2);
	check_allocation(!quoted.failed);
	return (char *)quoted.data;
}

/* `value` is that of the option, and `link_map` that of --link-map. Either may be NULL. */
static char *command_for(const char *option, const char *value, const char *link_map)
{
	char *argument = value ? shell_word(value) : NULL,
	     *map = link_map ? shell_word(link_map) : NULL;
	char *command =
		must_asprintf("mprofiler %s%s%s%s%s", option, value ? " " : "",
			      value ? argument : "", map ? " --link-map " : "", map ? map : "");

	free(argument);
	free(map);
	return command;
}

/* The best geometry of up to twice the size. For a cache that is lacking, of up to 16 KiB. */
static void add_cache(struct savings *self, enum cache_level level)
{
	const struct rates *rates = &self->caches->rates;
	struct geometry own = geometry_of(&rates->recorded.timing, level);
	uint32_t most_bytes = own.sets ? MOST_GROWTH * geometry_bytes(&own) : 16 << 10, bytes;
	const struct rate *best = NULL;
	bool has_doubt = false;
	char *geometry;

	for (const struct rate *at = rates->rows.items; at < vector_end(&rates->rows); at++) {
		if (at->geometry.level != level || geometry_bytes(&at->geometry) > most_bytes ||
		    at->change >= (best ? best->change : 0))
			continue;
		if (saving_is_certain((double)-at->change, at->margin))
			best = at;
		else
			has_doubt |= path_builder_is_notable(&rates->builder, (double)-at->change);
	}
	if (!best && has_doubt)
		notes_add(&self->notes,
			  "another %s may save cycles, but how many depends too much on how the "
			  "cores meet",
			  level_title(level));
	if (!best || !path_builder_is_notable(&rates->builder, (double)-best->change))
		return;
	geometry = geometry_text(&best->geometry);
	bytes = geometry_bytes(&best->geometry);
	must_push(&self->list,
		  (struct saving){ "cache",
				   must_asprintf("%s of %" PRIu32 " %s, %" PRIu32 "-way, %" PRIu32
						 "-byte lines",
						 level_title(level),
						 bytes < 1024 ? bytes : bytes / 1024,
						 bytes < 1024 ? "B" : "KiB", best->geometry.ways,
						 best->geometry.line_bytes),
				   command_for("--caches=rates --geometry", geometry, NULL),
				   (uint64_t)-best->change });
	free(geometry);
}

static void add_turning_on(struct savings *self)
{
	const struct rates *rates = &self->caches->rates;

	if (!path_builder_is_notable(&rates->builder, (double)-rates->turning_on))
		return;
	must_push(&self->list,
		  (struct saving){ "turn-on", must_asprintf("%s turned on", rates_left_off(rates)),
				   command_for("--caches=rates", NULL, NULL),
				   (uint64_t)-rates->turning_on });
	notes_add(
		&self->notes,
		"the guest leaves %s off; start-up code must clear each and set SR[ICE] or SR[DCE]",
		rates_left_off(rates));
}

static uint32_t read_latency(const struct timing_config *timing,
			     const struct recorded_region *region)
{
	bool is_behind = hierarchy_exists(&timing->hierarchy) &&
			 hierarchy_covers(&timing->hierarchy, region->base);

	return 2 * region->read_delay + is_behind;
}

/* The fastest RAM with room, if some section lies in slower memory. */
static const struct recorded_region *fastest_region(const struct rebuild *rebuild)
{
	const struct recording_context *context = rebuild->memsys.context;
	const struct linkage *linkage = &rebuild->layout.linkage;
	const struct recorded_region *fastest = NULL;
	uint32_t least = UINT32_MAX, slowest = 0;

	for (size_t i = 0; i < context->region_count; i++) {
		const struct recorded_region *region = &context->regions[i];
		uint32_t latency = read_latency(&context->timing, region);

		for (size_t j = 0; j < linkage->sections.count; j++)
			if (linkage->sections.items[j].address - region->base < region->size)
				slowest = (uint32_t)max_u64(slowest, latency);
		if (region->kind == RECORDED_RAM && latency < least &&
		    range_size(free_space_in(&rebuild->free_space, region))) {
			fastest = region;
			least = latency;
		}
	}
	return least < slowest ? fastest : NULL;
}

/* A search that advises nothing has a note only if it has withheld a saving. */
static void note_withheld(struct savings *self, const char *option, const struct notes *notes)
{
	for (uint32_t i = 0; i < notes->texts.count; i++)
		notes_add(&self->notes, "for %s, %s", option, notes_text(notes, i));
}

static void add_placement(struct savings *self)
{
	const struct recorded_region *region = fastest_region(self->rebuild);
	struct placement placement = { 0 };

	if (region)
		place_choose(self->rebuild, region, 0, &placement);
	if (placement.saving)
		must_push(&self->list,
			  (struct saving){ "place",
					   must_asprintf("%zu input section%s in %s",
							 placement.order.count,
							 placement.order.count == 1 ? "" : "s",
							 region->name),
					   command_for("--place", region->name, self->link_map),
					   placement.saving });
	else
		note_withheld(self, "--place", &placement.notes);
	placement_free(&placement);
}

static void add_function_order(struct savings *self)
{
	struct function_order order = { 0 };

	if (function_order_find(self->rebuild, &order, &(struct error){ 0 }) && order.saving)
		must_push(&self->list,
			  (struct saving){ "function-order",
					   must_strdup("functions in another order"),
					   command_for("--function-order", NULL, self->link_map),
					   order.saving });
	else
		note_withheld(self, "--function-order", &order.notes);
	function_order_free(&order);
}

static void add_field_orders(struct savings *self)
{
	struct field_orders orders = { 0 };

	field_orders_find(self->rebuild, NULL, &orders, &(struct error){ 0 });
	for (size_t i = 0; i < orders.advice.count && i < MOST_STRUCTS; i++) {
		const struct field_advice *advice = &orders.advice.items[i];
		const char *name = shape_name(&self->rebuild->structs.shapes.items[advice->shape]);

		must_push(&self->list,
			  (struct saving){ "field-order",
					   must_asprintf("fields of %s in another order", name),
					   command_for("--field-order", name, NULL),
					   (uint64_t)round_real(advice->saving.value) });
		field_orders_note_risks(self->rebuild, advice, &self->notes);
	}
	if (!orders.advice.count)
		note_withheld(self, "--field-order", &orders.notes);
	field_orders_free(&orders);
}

static void add_rebuilds(struct savings *self)
{
	const char *caveat = rebuild_layout_caveat(self->rebuild, true);

	rebuild_prepare(self->rebuild);
	if (caveat)
		notes_add(&self->notes, "%s", caveat);
	add_placement(self);
	add_function_order(self);
	add_field_orders(self);
}

static int by_cycles(const void *left, const void *right)
{
	const struct saving *a = left, *b = right;

	return a->cycles != b->cycles ? (a->cycles < b->cycles ? 1 : -1)
				      : strcmp(a->change, b->change);
}

static void list_savings(struct savings *self)
{
	const struct caches *caches = self->caches;

	if (*caches->refusal.message) {
		notes_add(&self->notes, "%s", caches->refusal.message);
	} else if (timing_is_on(&caches->memsys.timing)) {
		add_turning_on(self);
		for (enum cache_level level = 0; level < LEVEL_COUNT; level++)
			add_cache(self, level);
	}
	if (self->rebuild)
		add_rebuilds(self);
	vector_sort(&self->list, by_cycles);
	if (self->list.count > 1)
		notes_add(&self->notes, "each saving is for that change alone");
	if (self->list.count)
		path_builder_note_limits(&caches->rates.builder, &self->notes);
}

static void fill_table(const struct savings *self, struct table *table)
{
	uint64_t cycles = path_builder_cycles(&self->caches->rates.builder);

	table->name = "savings";
	table_add_fact(table, "paced_by_time", COLUMN_FOR_PROGRAMS,
		       cell_flag(caches_is_paced(self->caches)));
	table_add_column(table, "kind", COLUMN_FOR_PROGRAMS);
	TABLE_ADD_COLUMNS(table, 0, "change", "saving", "percent", "command");
	for (const struct saving *at = self->list.items; at < vector_end(&self->list); at++) {
		table_add(table, cell_text(at->kind));
		table_add(table, cell_text(at->change));
		table_add(table, cell_count(at->cycles));
		table_add(table, cell_percent((double)at->cycles, cycles));
		table_add(table, cell_text(at->command));
	}
}

void savings_table(struct savings *savings, struct table *table)
{
	list_savings(savings);
	fill_table(savings, table);
	notes_add_to_table(&savings->notes, table);
}

static bool print(struct savings *self, const struct rebuild_request *request,
		  const struct reporter *reporter, FILE *out, struct error *err)
{
	struct table table = { 0 };
	bool printed = true;

	list_savings(self);
	fill_table(self, &table);
	table_keep(&table, request->top);
	if (request->format == FORMAT_JSON)
		notes_add_to_table(&self->notes, &table);
	if (request->format == FORMAT_TABLE && !self->list.count)
		fputs("No saving is predicted.\n", out);
	else
		printed = table_print(&table, request->format, out, err);
	table_free(&table);
	return printed && notes_print(&self->notes, request->format, out, reporter, err);
}

bool savings_report(struct recording *recording, const struct rebuild_request *request, FILE *out,
		    struct error *err)
{
	struct replay *replay = replay_create(recording, err);
	struct caches *caches = replay ? caches_attach(replay, 1U << STUDY_MISS_RATES, err) : NULL;
	struct savings *self = caches ? attach(replay, caches, request->link_map, err) : NULL;
	bool done = self && replay_run(replay, err) &&
		    print(self, request, &recording->reporter, out, err);

	savings_destroy(self);
	caches_destroy(caches);
	replay_destroy(replay);
	return done;
}
