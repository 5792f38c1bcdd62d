/* The tables about the run as a whole: the machine, the image and the totals. */
#include "support/image/debug_files.h"
#include "support/image/linkage.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/html/page_data.h"

static void add_regions(struct page_data *page, const struct recording_context *context)
{
	struct table *table = PAGE_START_TABLE(page, TABLE_REGIONS, "region", "kind", "base",
					       "size", "read_delay", "write_delay");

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
	struct table *table = PAGE_START_TABLE(page, TABLE_SECTIONS, "section", "address", "size");
	struct linkage linkage = { 0 };

	check_allocation(image_linkage(image, &linkage));
	for (size_t i = 0; i < linkage.sections.count; i++)
		add_section(table, image, &linkage.sections.items[i]);
	linkage_free(&linkage);
}

static struct cell cache_bytes(const struct recorded_cache *cache)
{
	return cell_count((uint64_t)cache->sets * cache->ways * cache->line_bytes);
}

static bool has_source_lines(const struct page_data *page)
{
	const struct table *lines = &page->tables[TABLE_LINES];

	for (size_t i = 0; i < table_row_count(lines); i++)
		if (table_row(lines, i)->type == CELL_TEXT &&
		    strchr(table_row(lines, i)->text, ':'))
			return true;
	return false;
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
	else if (!recording_has_symbols(recording))
		page_note(page, NULL,
			  "The program has no symbols, so functions and objects have no names. "
			  "Record an ELF file that is not stripped.");
	else if (!has_source_lines(page))
		page_note(page, "lines", "The program has no source lines. Compile it with -g.");
	if (!context_is_timed(reader_context(recording->reader)))
		page_note(page, "summary",
			  "Timing was off: each instruction took a cycle, and no cache missed.");
}

void page_add_overview(struct page_data *page, const struct recording *recording)
{
	struct table *run = &page->tables[TABLE_RUN];
	const struct recording_context *context;

	if (!recording->reader) {
		table_add_fact(run, "program", 0, cell_text(recording->name));
		page_note(page, NULL,
			  "These are or1ksim's records, which have addresses but no time, "
			  "cycles or symbols. Record with 'sim --mprofile' for the rest.");
		return;
	}
	context = reader_context(recording->reader);
	table_add_fact(run, "program", 0,
		       cell_text(*context->image_name ? context->image_name : recording->name));
	table_add_fact(run, "timing", 0, cell_text(context->timing_model));
	table_add_fact(run, "clock_period_ps", 0, cell_count(context->clock_period_ps));
	table_add_fact(run, "icache_bytes", 0, cache_bytes(&context->icache));
	table_add_fact(run, "dcache_bytes", 0, cache_bytes(&context->dcache));
	add_regions(page, context);
	note_gaps(page, recording);
	if (recording->image)
		add_sections(page, recording->image);
}

void page_add_totals(struct page_data *page, const struct table *counted)
{
	const struct table_column *columns = table_columns(counted);
	struct table *causes = PAGE_START_TABLE(page, TABLE_CAUSES, "cause", "cycles");

	for (size_t i = 0; i < table_column_count(counted); i++)
		if (columns[i].total.type == CELL_COUNT)
			table_add_fact(&page->tables[TABLE_RUN], columns[i].name, 0,
				       columns[i].total);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		size_t column = table_find_column(counted, cause_name(cause));

		if (column != SIZE_MAX) {
			table_add(causes, cell_text(cause_name(cause)));
			table_add(causes, columns[column].total);
		}
	}
}
