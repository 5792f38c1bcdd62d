#include "tools/analysis/whatif/placement.h"

#include <inttypes.h>

#include "support/base/bits.h"
#include "tools/analysis/common/text.h"

enum { MOST_LEFT_OUT = 5, PATTERN_WIDTH = 56 };

/* A candidate that was left out is mentioned if it would save over 1/NOTABLE_PART of the run. */
enum { NOTABLE_PART = 200 };

static uint64_t chosen_bytes(const struct placement *placement)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < placement->candidates.count; i++)
		bytes += placement->candidates.items[i].chosen ? placement->candidates.items[i].size
							       : 0;
	return bytes;
}

static void put_heading(const struct placement *placement, FILE *out)
{
	uint64_t taken = placement->region->size - placement->free_bytes;

	fputs("/*\n * Input sections for the region ", out);
	text_put_field(out, placement->region->name, '*');
	fprintf(out, ": %" PRIu64 " of its %" PRIu64 " free bytes.\n", chosen_bytes(placement),
		placement->free_bytes);
	fprintf(out, " * Predicted saving: %" PRIu64 " of %" PRIu64 " cycles (%.1f%%).\n",
		placement->saving, placement->cycles,
		100 * (double)placement->saving / (double)max_u64(placement->cycles, 1));
	fputs(" * INCLUDE this in an output section there, ahead of .text, .rodata, .data and "
	      ".bss.\n",
	      out);
	if (taken)
		fprintf(out,
			" * What lies in the other %" PRIu64 " bytes is not listed: keep it.\n",
			taken);
	if (placement->caveat)
		fprintf(out, " * Note: %s.\n", placement->caveat);
	fputs(" */\n", out);
}

/*
 * Prints the candidate's input section pattern, in which '@' stands for the name. GCC puts main in
 * .text.startup.main, and a writable output section may have any kind of input.
 */
static void put_pattern(const struct candidate *candidate, FILE *out)
{
	const char *name = candidate->entry->name;
	const struct linked_section *section = candidate->entry->section;
	const char *pattern = "*(.data.@ .rodata.@ .bss.@)";
	int width = 0;

	if (candidate->entry->is_function)
		pattern = "*(.text.@ .text.*.@)";
	else if (!section->has_contents)
		pattern = "*(.bss.@)";
	else if (!section->writable)
		pattern = "*(.rodata.@)";
	for (; *pattern; pattern++) {
		if (*pattern == '@')
			text_put_field(out, name, '*');
		else
			fputc(*pattern, out);
		width += *pattern == '@' ? (int)strlen(name) : 1;
	}
	fprintf(out, "%*s /* %5" PRIu64 " bytes, saves %" PRId64 " */\n",
		width < PATTERN_WIDTH ? PATTERN_WIDTH - width : 0, "", candidate->size,
		candidate->saving);
}

static const char *why_left_out(const struct candidate *candidate)
{
	static const char *const reasons[] = {
		[OBSTACLE_NONE] = "there is no room for it",
		[OBSTACLE_NO_SECTION] = "it has no known section of its own",
		[OBSTACLE_OUT_OF_REACH] = "l.jal cannot reach the region",
		[OBSTACLE_STARTUP] = "it is used before sections are copied",
	};

	return reasons[candidate->obstacle];
}

static void put_fragment(const struct placement *placement, FILE *out)
{
	uint32_t left_out = 0;

	put_heading(placement, out);
	for (size_t i = 0; placement->order[i]; i++)
		put_pattern(placement->order[i], out);
	for (size_t i = 0; i < placement->candidates.count && left_out < MOST_LEFT_OUT; i++) {
		const struct candidate *candidate = &placement->candidates.items[i];

		if (candidate->chosen ||
		    (uint64_t)candidate->saving <= placement->cycles / NOTABLE_PART)
			continue;
		fputs(left_out++ ? "/* " : "\n/* ", out);
		text_put_field(out, candidate->entry->name, '*');
		fprintf(out, " (%" PRIu64 " bytes) might save %" PRId64 ", but %s. */\n",
			candidate->size, candidate->saving, why_left_out(candidate));
	}
}

static void fill_table(const struct placement *placement, struct table *table)
{
	table_add_fact(table, "region", 0, cell_text(placement->region->name));
	table_add_fact(table, "free_bytes", 0, cell_count(placement->free_bytes));
	table_add_fact(table, "cycles", 0, cell_count(placement->cycles));
	TABLE_ADD_COLUMNS(table, 0, "name", "kind", "address");
	table_set_total(table, table_add_column(table, "size", 0),
			cell_count(chosen_bytes(placement)));
	table_set_total(table, table_add_column(table, "saving", 0), cell_count(placement->saving));
	for (size_t i = 0; i < placement->candidates.count; i++) {
		const struct candidate *candidate = &placement->candidates.items[i];

		if (!candidate->chosen)
			continue;
		table_add(table, cell_text(candidate->entry->shown_name));
		table_add(table, cell_text(candidate->entry->is_function ? "function" : "object"));
		table_add(table, cell_address(candidate->entry->address));
		table_add(table, cell_count(candidate->size));
		table_add(table, cell_count((uint64_t)candidate->saving));
	}
}

bool placement_print(const struct placement *placement, enum table_format format, FILE *out,
		     struct error *err)
{
	struct table table = { 0 };
	bool printed;

	if (format == FORMAT_TABLE) {
		put_fragment(placement, out);
		return text_flush(out, err);
	}
	fill_table(placement, &table);
	printed = table_print(&table, format, out, err);
	table_free(&table);
	return printed;
}
