/* Several packings (code_packing.h) suggest orders, which are timed where the linker would put
 * them. */
#include "tools/analysis/whatif/function_order.h"

#include <inttypes.h>

#include "support/base/real.h"
#include "tools/analysis/common/text.h"
#include "tools/analysis/whatif/code_packing.h"
#include "tools/analysis/whatif/fragment.h"
#include "tools/analysis/whatif/jobs.h"

/* The slices have so many instructions for each 64 bytes of the I-cache. */
static const struct {
	uint32_t slice;
	bool leaves_holes;
} variants[] = {
	{ 4, true }, { 16, true }, { 64, true }, { 4, false }, { 16, false }, { 64, false }
};

enum { VARIANTS = ARRAY_LENGTH(variants) };

static bool is_nameable(const struct rebuild *rebuild, uint32_t number)
{
	const struct unit *unit = &rebuild->layout.units.items[number];

	return unit->is_code && unit->pattern && unit->pieces.count == 1 &&
	       layout_unit_at(&rebuild->layout, rebuild->startup.first_pc) != number;
}

/* The output section in which most blocks of such units ran, each counted once. */
static const struct linked_section *main_section(const struct rebuild *rebuild)
{
	const struct link_layout *layout = &rebuild->layout;
	const struct linked_section *sections = layout->linkage.sections.items, *best = NULL;
	const struct path_codes *codes = sample_codes(&rebuild->sample);
	uint32_t *counts = must_calloc(layout->linkage.sections.count, sizeof(*counts));

	for (size_t i = 0; i < codes->all.count; i++) {
		uint32_t unit = layout_unit_at(layout, codes->all.items[i]->physical_pc);
		const struct linked_section *section;

		if (codes->all.items[i]->kind != CODE_BLOCK || unit == NO_UNIT ||
		    !is_nameable(rebuild, unit))
			continue;
		section = layout->units.items[unit].section;
		if (++counts[section - sections] > (best ? counts[best - sections] : 0))
			best = section;
	}
	free(counts);
	return best;
}

/* The section's start, unless the vectors are there: then its first function that can move. */
static uint32_t first_piece_of(const struct rebuild *rebuild, const struct linked_section *section,
			       const bool *may_move)
{
	const struct piece *pieces = rebuild->layout.pieces.items;
	uint32_t number = layout_find(&rebuild->layout, section->address);

	if (rebuild->startup.first_pc - section->address >= section->size)
		return number;
	while (pieces[number].unit == NO_UNIT || !may_move[pieces[number].unit])
		number++;
	return number;
}

static struct trial trial_of(const struct rebuild *rebuild, const struct function_order *order,
			     const struct unit_list *units, const struct trial *like)
{
	struct trial trial = rebuild_trial(rebuild, like);

	trial.shifts = layout_move_before(&rebuild->layout, units, order->first_piece);
	return trial;
}

static void choose(const struct rebuild *rebuild, struct function_order *order,
		   struct code_packing *packings)
{
	struct trial trials[VARIANTS];
	struct gain gain;
	size_t best = 0;

	for (size_t i = 0; i < VARIANTS; i++)
		trials[i] = trial_of(rebuild, order, &packings[i].order, &rebuild->searched);
	trials_run(trials, VARIANTS);
	for (size_t i = 1; i < VARIANTS; i++)
		if (trial_gain(&rebuild->searched, &trials[i]).cycles.value >
		    trial_gain(&rebuild->searched, &trials[best]).cycles.value)
			best = i;
	if (rebuild->searched.stride > 1) {
		trials[best] = trial_of(rebuild, order, &packings[best].order, &rebuild->whole);
		trials_run(&trials[best], 1);
	}
	gain = trial_gain(&rebuild->whole, &trials[best]);
	rebuild_recheck(rebuild,
			trial_of(rebuild, order, &packings[best].order, &rebuild->whole).shifts,
			&gain);
	if (!rebuild_accepts(rebuild, gain.cycles, &order->notes))
		return;
	order->units = packings[best].order;
	packings[best].order = (struct unit_list){ 0 };
	order->saving = (uint64_t)round_real(gain.cycles.value);
	order->saved_misses = round_real(gain.imisses);
}

bool function_order_find(const struct rebuild *rebuild, struct function_order *order,
			 struct error *err)
{
	const struct link_layout *layout = &rebuild->layout;
	const struct cache_config *icache = &rebuild->memsys.timing.icache;
	const uint32_t bytes = icache->sets * icache->ways * icache->line_bytes;
	struct code_packing packings[VARIANTS];
	bool *may_move;

	if (!icache->enabled)
		return fail(
			err,
			"the machine had no I-cache, so no order of functions avoids conflicts");
	order->section = main_section(rebuild);
	if (!order->section)
		return true;
	may_move = must_calloc(layout->units.count, sizeof(*may_move));
	for (uint32_t i = 0; i < layout->units.count; i++)
		may_move[i] =
			is_nameable(rebuild, i) && layout->units.items[i].section == order->section;
	order->first_piece = first_piece_of(rebuild, order->section, may_move);
	for (size_t i = 0; i < VARIANTS; i++)
		packings[i] =
			(struct code_packing){ &rebuild->sample,
					       layout,
					       may_move,
					       layout->pieces.items[order->first_piece].address,
					       (uint32_t)max_u64(variants[i].slice * bytes / 64,
								 BLOCK_MAX_INSNS),
					       .leaves_holes = variants[i].leaves_holes };
	jobs_run(pack_code, packings, sizeof(*packings), VARIANTS);
	choose(rebuild, order, packings);
	for (size_t i = 0; i < VARIANTS; i++)
		vector_free(&packings[i].order);
	free(may_move);
	return true;
}

void function_order_free(struct function_order *order)
{
	vector_free(&order->units);
	notes_free(&order->notes);
}

static uint32_t *shifts_of(const struct rebuild *rebuild, const struct function_order *order)
{
	return layout_move_before(&rebuild->layout, &order->units, order->first_piece);
}

static void put_fragment(const struct rebuild *rebuild, const struct function_order *order,
			 FILE *out)
{
	uint32_t *shifts = shifts_of(rebuild, order);

	fprintf(out,
		"/*\n * An order of functions that avoids %" PRId64 " of %" PRIu64
		" I-cache misses.\n",
		order->saved_misses,
		rebuild->sample.builder.totals.event_counts[EVENT_COUNTER_IMISS]);
	fragment_put_saving(out, rebuild, order->saving);
	if (order->units.count) {
		fputs(" * INCLUDE this in ", out);
		text_put_field(out, order->section->name, '*');
		fputs(", just ahead of the pattern for all other code.\n", out);
	}
	fragment_end_heading(out, &order->notes);
	if (order->units.count)
		fragment_begin_units(out, &rebuild->layout);
	for (size_t i = 0; i < order->units.count; i++) {
		const struct unit *unit = &rebuild->layout.units.items[order->units.items[i]];
		char remark[32];

		snprintf(remark, sizeof(remark), "at 0x%08" PRIx32,
			 unit->address + shifts[unit->pieces.items[0]]);
		fragment_put_unit(out, &rebuild->layout, order->units.items[i], remark);
	}
	free(shifts);
}

static void fill_table(const struct rebuild *rebuild, const struct function_order *order,
		       struct table *table)
{
	uint32_t *shifts = shifts_of(rebuild, order);

	rebuild_add_facts(rebuild, table);
	table_add_fact(table, "saving", 0, cell_count(order->saving));
	table_add_fact(table, "saved_imisses", 0, cell_change(order->saved_misses));
	notes_add_to_table(&order->notes, table);
	TABLE_ADD_COLUMNS(table, 0, "name", "address", "old_address", "size");
	for (size_t i = 0; i < order->units.count; i++) {
		const struct unit *unit = &rebuild->layout.units.items[order->units.items[i]];

		table_add(table, cell_text(unit->name));
		table_add(table, cell_address(unit->address + shifts[unit->pieces.items[0]]));
		table_add(table, cell_address(unit->address));
		table_add(table, cell_count(unit->size));
	}
	free(shifts);
}

static bool print(const struct rebuild *rebuild, const struct rebuild_request *request, FILE *out,
		  struct error *err)
{
	struct function_order order = { 0 };
	struct table table = { 0 };
	bool done = function_order_find(rebuild, &order, err);

	if (done)
		rebuild_warn_of_layout(rebuild, false, &order.notes);
	if (done && request->format == FORMAT_TABLE) {
		put_fragment(rebuild, &order, out);
		done = text_flush(out, err);
	} else if (done) {
		fill_table(rebuild, &order, &table);
		done = table_print(&table, request->format, out, err);
	}
	table_free(&table);
	function_order_free(&order);
	return done;
}

bool function_order_report(struct recording *recording, const struct rebuild_request *request,
			   FILE *out, struct error *err)
{
	return rebuild_report(recording, NEEDS_LAYOUT, print, request, out, err);
}
