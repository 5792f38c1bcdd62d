/* The output of --place. */
#include <inttypes.h>

#include "support/base/nearest.h"
#include "tools/analysis/common/text.h"
#include "tools/analysis/whatif/fragment.h"
#include "tools/analysis/whatif/place.h"

/* A candidate that was left out is mentioned if it would save over 1/NOTABLE_PART of the run. */
enum { MOST_LEFT_OUT = 5, NOTABLE_PART = 200 };

static const struct recorded_region *find_region(const struct recording_context *context,
						 const char *name, struct error *err)
{
	struct nearest nearest = { .wanted = name };
	const struct recorded_region *found = NULL;

	for (size_t i = 0; i < context->region_count; i++) {
		const struct recorded_region *region = &context->regions[i];

		if (strcasecmp(region->name, name) == 0 && found) {
			error_set(err, "several regions are called '%s'; name them apart", name);
			return NULL;
		}
		if (strcasecmp(region->name, name) == 0)
			found = region;
		else if (region->kind != RECORDED_DEVICE)
			nearest_consider(&nearest, region->name);
	}
	if (!found)
		nearest_fail(&nearest, "region", err);
	else if (found->kind == RECORDED_DEVICE)
		error_set(err, "%s is a device, not a memory", name);
	else
		return found;
	return NULL;
}

static uint64_t chosen_bytes(const struct link_layout *layout, const struct placement *placement)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < placement->order.count; i++)
		bytes += layout->units.items[placement->order.items[i]].size;
	return bytes;
}

static void put_heading(const struct rebuild *rebuild, const struct placement *placement, FILE *out)
{
	uint64_t free_bytes = range_size(placement->free_range);

	fputs("/*\n * Input sections for the region ", out);
	text_put_field(out, placement->region->name, '*');
	fprintf(out, ": %" PRIu64 " of its %" PRIu64 " free bytes.\n",
		chosen_bytes(&rebuild->layout, placement), free_bytes);
	fragment_put_saving(out, rebuild, placement->saving);
	fputs(" * INCLUDE this in an output section there, ahead of .text, .rodata, .data and "
	      ".bss.\n",
	      out);
	if (free_bytes != placement->region->size)
		fprintf(out,
			" * What lies in the other %" PRIu64 " bytes is not listed: keep it.\n",
			placement->region->size - free_bytes);
	fragment_end_heading(out, &placement->notes);
}

static const char *why_left_out(const struct candidate *candidate)
{
	static const char *const reasons[] = {
		[OBSTACLE_NONE] = "there is no room for it",
		[OBSTACLE_NO_SECTION] = "it has no known section of its own",
		[OBSTACLE_OUT_OF_REACH] = "l.jal cannot reach the region",
		[OBSTACLE_STARTUP] = "it is used before sections are copied",
	};

	return candidate->had_room ? "the others gain more without it"
				   : reasons[candidate->obstacle];
}

static void put_left_out(const struct rebuild *rebuild, const struct placement *placement,
			 FILE *out)
{
	uint32_t left_out = 0;

	for (size_t i = 0; i < placement->candidates.count && left_out < MOST_LEFT_OUT; i++) {
		const struct candidate *candidate = &placement->candidates.items[i];
		const struct unit *unit = &rebuild->layout.units.items[candidate->unit];

		if (candidate->chosen ||
		    (uint64_t)candidate->saving <= rebuild->cycles / NOTABLE_PART)
			continue;
		fputs(left_out++ ? "/* " : "\n/* ", out);
		text_put_field(out, unit->name, '*');
		fprintf(out, " (%" PRIu32 " bytes) might save %" PRId64 ", but %s. */\n",
			unit->size, candidate->saving, why_left_out(candidate));
	}
}

static void put_fragment(const struct rebuild *rebuild, const struct placement *placement,
			 FILE *out)
{
	put_heading(rebuild, placement, out);
	if (placement->order.count)
		fragment_begin_units(out, &rebuild->layout);
	for (size_t i = 0; i < placement->order.count; i++) {
		const struct candidate *candidate = placement->candidates.items;
		char remark[32];

		while (candidate->unit != placement->order.items[i])
			candidate++;
		snprintf(remark, sizeof(remark), "saves %" PRId64, candidate->saving);
		fragment_put_unit(out, &rebuild->layout, candidate->unit, remark);
	}
	put_left_out(rebuild, placement, out);
}

static void fill_table(const struct rebuild *rebuild, const struct placement *placement,
		       struct table *table)
{
	table_add_fact(table, "region", 0, cell_text(placement->region->name));
	table_add_fact(table, "free_bytes", 0, cell_count(range_size(placement->free_range)));
	rebuild_add_facts(rebuild, table);
	notes_add_to_table(&placement->notes, table);
	TABLE_ADD_COLUMNS(table, 0, "name", "kind", "address");
	table_set_total(table, table_add_column(table, "size", 0),
			cell_count(chosen_bytes(&rebuild->layout, placement)));
	table_set_total(table, table_add_column(table, "saving", 0), cell_count(placement->saving));
	for (size_t i = 0; i < placement->candidates.count; i++) {
		const struct candidate *candidate = &placement->candidates.items[i];
		const struct unit *unit = &rebuild->layout.units.items[candidate->unit];

		if (!candidate->chosen)
			continue;
		table_add(table, cell_text(unit->name));
		table_add(table, cell_text(unit->is_code ? "function" : "object"));
		table_add(table, cell_address(unit->address));
		table_add(table, cell_count(unit->size));
		table_add(table, cell_count((uint64_t)candidate->saving));
	}
}

static bool print(const struct rebuild *rebuild, const struct rebuild_request *request, FILE *out,
		  struct error *err)
{
	struct placement placement = { 0 };
	struct table table = { 0 };
	bool printed;

	rebuild_warn_of_layout(rebuild, true, &placement.notes);
	place_choose(rebuild, find_region(rebuild->memsys.context, request->argument, err),
		     request->top, &placement);
	if (request->format == FORMAT_TABLE) {
		put_fragment(rebuild, &placement, out);
		printed = text_flush(out, err);
	} else {
		fill_table(rebuild, &placement, &table);
		printed = table_print(&table, request->format, out, err);
	}
	table_free(&table);
	placement_free(&placement);
	return printed;
}

bool place_report(struct recording *recording, const struct rebuild_request *request, FILE *out,
		  struct error *err)
{
	if (recording->reader &&
	    !find_region(reader_context(recording->reader), request->argument, err))
		return false;
	return rebuild_report(recording, PLACE_NEEDS, print, request, out, err);
}
