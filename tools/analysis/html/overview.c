/* The tables about the run as a whole: the inputs, the machine and the image. */
#include <string.h>

#include "support/image/debug_files.h"
#include "support/image/linkage.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/html/page_data.h"

static void add_input(struct table *table, const char *option, const char *value)
{
	table_add(table, cell_text(option));
	table_add(table, cell_text(value));
}

/* The options that the page's commands need to read what it was made from. A pipe is gone. */
static void add_inputs(struct page_data *page, const struct report_request *request)
{
	struct table *table = PAGE_START_TABLE(page, "inputs", "option", "value");
	const char *path = request->recordings[0];

	if (path && strcmp(path, "sim.mprofile") != 0 && strcmp(path, "-") != 0)
		add_input(table, "-f", path);
	for (size_t i = 0; i < request->image_count; i++)
		add_input(table, "--image", request->images[i]);
	if (request->sysroot)
		add_input(table, "--sysroot", request->sysroot);
}

static void add_regions(struct page_data *page, const struct recording_context *context)
{
	struct table *table = PAGE_START_TABLE(page, "regions", "region", "kind", "base", "size",
					       "read_delay", "write_delay");

	for (size_t i = 0; i < context->region_count; i++) {
		const struct recorded_region *region = &context->regions[i];

		table_add(table, cell_text(region->name));
		table_add(table, cell_text(region->kind == RECORDED_RAM	  ? "RAM"
					   : region->kind == RECORDED_ROM ? "ROM"
									  : "device"));
		table_add(table, cell_address(region->base));
		table_add(table, cell_count(region->size));
		table_add(table, cell_count(region->read_delay));
		table_add(table, cell_count(region->write_delay));
	}
}

/* A section that runs elsewhere than it is loaded takes memory in both places. */
static void add_section(struct table *table, struct image *image,
			const struct linked_section *section)
{
	uint32_t count;
	const struct code_section *loaded = image_code_sections(image, &count);

	table_add(table, cell_text(section->name));
	table_add(table, cell_address(section->address));
	table_add(table, cell_count(section->size));
	for (uint32_t i = 0; i < count; i++) {
		if (loaded[i].address == section->address && loaded[i].size == section->size &&
		    loaded[i].load_address != section->address) {
			table_add_format(table, "%s (as loaded)", section->name);
			table_add(table, cell_address(loaded[i].load_address));
			table_add(table, cell_count(section->size));
		}
	}
}

static void add_sections(struct page_data *page, struct image *image)
{
	struct table *table = PAGE_START_TABLE(page, "sections", "section", "address", "size");
	struct linkage linkage = { 0 };

	check_allocation(image_linkage(image, &linkage));
	for (size_t i = 0; i < linkage.sections.count; i++)
		add_section(table, image, &linkage.sections.items[i]);
	linkage_free(&linkage);
}

static void add_cache(struct table *facts, const char *name, struct recorded_cache cache)
{
	const char *const parts[] = { "bytes", "ways", "line" };
	const uint64_t values[] = { (uint64_t)cache.sets * cache.ways * cache.line_bytes,
				    cache.ways, cache.line_bytes };
	char fact[32];

	for (size_t i = 0; values[0] && i < ARRAY_LENGTH(parts); i++) {
		snprintf(fact, sizeof(fact), "%s_%s", name, parts[i]);
		table_add_fact(facts, fact, 0, cell_count(values[i]));
	}
}

static void add_hierarchy(struct table *facts, const struct hierarchy_config *hierarchy)
{
	const struct l2_config *l2 = &hierarchy->l2;

	if (!hierarchy_exists(hierarchy))
		return;
	table_add_fact(facts, "hierarchy_base", 0, cell_address(hierarchy->base));
	table_add_fact(facts, "hierarchy_size", 0, cell_count(hierarchy->size));
	if (l2->enabled)
		add_cache(facts, "l2",
			  (struct recorded_cache){ l2->sets, l2->ways, l2->line_bytes });
	if (!hierarchy->sdram.enabled)
		return;
	table_add_fact(facts, "sdram_banks", 0, cell_count(hierarchy->sdram.banks));
	table_add_fact(facts, "sdram_row_bytes", 0, cell_count(hierarchy->sdram.row_bytes));
}

void page_describe_machine(struct table *facts, const struct recording *recording)
{
	const struct recording_context *context = reader_context(recording->reader);

	table_add_fact(facts, "program", 0,
		       cell_text(*context->image_name ? context->image_name : recording->name));
	table_add_fact(facts, "cores", 0, cell_count(context->core_count));
	table_add_fact(facts, "timing", 0, cell_text(context->timing_model));
	table_add_fact(facts, "clock_period_ps", 0, cell_count(context->clock_period_ps));
	table_add_fact(facts, "store_buffer_entries", 0,
		       cell_count(context->timing.store_buffer_entries));
	table_add_fact(facts, "complete", 0, cell_flag(reader_totals(recording->reader)));
	add_cache(facts, "icache", context->icache);
	add_cache(facts, "dcache", context->dcache);
	add_hierarchy(facts, &context->timing.hierarchy);
}

static void note_gaps(struct page_data *page, const struct recording *recording)
{
	if (!reader_totals(recording->reader))
		page_note(page, NULL,
			  "The recording was cut short, so this is the run up to the cut.");
	if (!reader_has_addresses(recording->reader))
		page_note(page, NULL,
			  "The recording holds control flow only, so there is nothing on data "
			  "addresses, objects, stacks, the heap or other caches. "
			  "Record with 'sim --mprofile' for those.");
	if (image_debug_problem(recording->image))
		page_note(page, NULL, "Names or lines are missing: %s.",
			  image_debug_problem(recording->image));
	if (!context_is_timed(reader_context(recording->reader)))
		page_note(page, "summary",
			  "Timing was off: each instruction took a cycle, and no cache missed.");
}

void page_add_overview(struct page_data *page, const struct report_request *request,
		       const struct recording *recording)
{
	add_inputs(page, request);
	if (!recording->reader) {
		table_add_fact(page_table(page, "run"), "program", 0, cell_text(recording->name));
		page_note(page, NULL,
			  "These are or1ksim's records, which have addresses but no time, "
			  "cycles or symbols. Record with 'sim --mprofile' for the rest.");
		return;
	}
	page_describe_machine(page_table(page, "run"), recording);
	add_regions(page, reader_context(recording->reader));
	note_gaps(page, recording);
	if (recording->image)
		add_sections(page, recording->image);
}
