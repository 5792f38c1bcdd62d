#include "tools/analysis/whatif/run_summary.h"

#include "support/trace/block.h"

/* Stores to .bss that are more cycles apart than this are not taken for a clearing loop. */
enum { LONGEST_CLEARING_STEP = 1000 };

static const struct segment *segments_of(const struct run_summary *summary, size_t *count)
{
	return image_segments(summary->replay->recording->image, count);
}

static const struct linked_section *section_at(const struct run_summary *summary, uint32_t address)
{
	size_t count = summary->layout->linkage.sections.count;
	const struct linked_section *sections = summary->layout->linkage.sections.items;

	for (size_t i = 0; i < count; i++)
		if (address - sections[i].address < sections[i].size)
			return &sections[i];
	return NULL;
}

static bool is_loaded(const struct run_summary *summary, uint32_t address)
{
	size_t count;
	const struct segment *segments = segments_of(summary, &count);

	for (size_t i = 0; i < count; i++)
		if (address - segments[i].address < segments[i].file_size)
			return true;
	return false;
}

static bool is_copied(const struct run_summary *summary, const struct linked_section *section)
{
	return section && section->has_contents && !is_loaded(summary, section->address);
}

static void note_early_use(struct run_summary *summary, uint32_t address)
{
	struct layout_entry *entry =
		&summary->layout->entries.items[layout_find(summary->layout, address)];

	entry->used_at_startup |= entry_holds(entry, address);
}

static void end_startup(struct run_summary *summary)
{
	summary->starting = false;
	for (struct layout_entry *at = summary->layout->entries.items;
	     at < vector_end(&summary->layout->entries); at++)
		if (at->used_at_startup && at->obstacle == OBSTACLE_NONE)
			at->obstacle = OBSTACLE_STARTUP;
}

/* Notes the symbols that start-up runs or reads. Writes do not count: they may only clear .bss. */
static void watch_startup(struct run_summary *summary, const struct replay_step *step)
{
	const struct trace_block *block = &step->code->block;

	note_early_use(summary, block->pc);
	for (uint32_t i = 0, access = 0; summary->starting && i < block->insn_count; i++) {
		uint32_t address = block->accesses[i] ? step->accesses[access++].address : 0;

		if (block->accesses[i] & ACCESS_READ)
			note_early_use(summary, address);
		else if (block->accesses[i] && is_copied(summary, section_at(summary, address)))
			end_startup(summary);
	}
}

static void watch_clearing(struct bss_clearing *clearing, const struct chunk *chunk,
			   const struct replay_step *step)
{
	const struct trace_block *code = &step->code->block;

	if (clearing->bytes) {
		struct trace_block block = chunk_block(chunk, step->variant);
		struct totals cost = trace_block_totals(&block, 0, block.insn_count);

		clearing->cycles += totals_cycles(&cost) - cost.cycles[CAUSE_STORE_BUFFER] -
				    cost.cycles[CAUSE_DMISS] - cost.cycles[CAUSE_DBUS];
	}
	for (uint32_t i = 0, access = 0; i < code->insn_count; i++) {
		uint32_t address = code->accesses[i] ? step->accesses[access++].address : 0;

		if (code->accesses[i] & ACCESS_WRITE &&
		    address == clearing->bss->address + clearing->bytes) {
			clearing->bytes += code->accesses[i] / ACCESS_8;
			clearing->cycles_at_last_store = clearing->cycles;
		}
	}
	clearing->watching =
		clearing->bytes < clearing->bss->size &&
		clearing->cycles - clearing->cycles_at_last_store <= LONGEST_CLEARING_STEP;
}

double run_summary_clearing_cycles(const struct run_summary *summary,
				   const struct layout_entry *entry)
{
	const struct bss_clearing *clearing = &summary->clearing;

	if (entry->section != clearing->bss || clearing->bytes < clearing->bss->size)
		return 0;
	return (double)clearing->cycles * entry->size / clearing->bytes;
}

static void note_use(struct run_summary *summary, uint32_t address, uint32_t size)
{
	uint64_t end = (uint64_t)address + size;

	if (address - summary->region->base >= summary->region->size ||
	    (address >= summary->unlisted.start && end <= summary->unlisted.end) ||
	    section_at(summary, address) || is_loaded(summary, address))
		return;
	summary->unlisted.start = min_u64(summary->unlisted.start, address);
	summary->unlisted.end = max_u64(summary->unlisted.end, end);
}

static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct run_summary *summary = self;
	const struct chunk *chunk = summary->replay->chunk;
	const struct batch_access *end = batch_accesses(batch, range.end);
	uint32_t physical;

	for (uint32_t i = range.first;
	     i < range.end && (summary->starting || summary->clearing.watching); i++) {
		struct replay_step step = batch_step(batch, chunk, i);

		if (summary->starting)
			watch_startup(summary, &step);
		if (summary->clearing.watching)
			watch_clearing(&summary->clearing, chunk, &step);
	}
	for (const struct batch_access *at = batch_accesses(batch, range.first); at < end; at++)
		if (replay_physical(summary->replay,
				    chunk->variants[access_variant(batch, at)].code->block.flags,
				    at->address, &physical))
			note_use(summary, physical & ~3U, 4);
	return range.end;
}

static void end_chunk(void *self, const struct chunk *chunk)
{
	struct run_summary *summary = self;

	summary->clearing.watching &=
		summary->clearing.bytes != 0; /* clearing begins early, or never */
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		struct trace_block block = chunk_block(chunk, i);
		struct totals once = trace_block_totals(&block, 0, block.insn_count);

		totals_add(&summary->totals, &once, summary->replay->variants[i].runs);
		summary->translated |=
			block.pc != block.physical_pc && !(block.flags & BLOCK_FETCH_FAULT);
		note_use(summary, block.physical_pc, 4 * block.insn_count);
	}
}

bool run_summary_attach(struct run_summary *summary, struct replay *replay, struct error *err)
{
	struct replay_observer observer = {
		.self = summary, .needs_addresses = true, .steps = see_steps, .end_chunk = end_chunk
	};
	size_t count = summary->layout->linkage.sections.count;
	const struct linked_section *sections = summary->layout->linkage.sections.items;

	summary->replay = replay;
	summary->unlisted.start = UINT64_MAX;
	for (size_t i = 0; i < count; i++)
		summary->starting |= is_copied(summary, &sections[i]);
	for (size_t i = 0; i < count && !summary->starting; i++)
		if (strcmp(sections[i].name, ".bss") == 0)
			summary->clearing = (struct bss_clearing){ &sections[i], .watching = true };
	return replay_observe(replay, &observer, err);
}

/* Makes `lowest` the candidate if that starts lower, and ends above `from`. */
static void keep_lowest(struct range *lowest, struct range candidate, uint64_t from)
{
	if (range_size(candidate) && candidate.end > from && candidate.start < lowest->start)
		*lowest = candidate;
}

/* The lowest range that is in use and ends above `from`; without one, an empty range at `limit`. */
static struct range next_used(const struct run_summary *summary, uint64_t from, uint64_t limit)
{
	struct range used = { limit, limit };
	size_t count = summary->layout->linkage.sections.count;
	const struct linked_section *sections = summary->layout->linkage.sections.items;
	const struct segment *segments;

	for (size_t i = 0; i < count; i++)
		keep_lowest(&used, range_at(sections[i].address, sections[i].size), from);
	segments = segments_of(summary, &count);
	for (size_t i = 0; i < count; i++)
		keep_lowest(&used, range_at(segments[i].address, segments[i].file_size), from);
	keep_lowest(&used, summary->unlisted, from);
	return used;
}

struct range run_summary_free_range(const struct run_summary *summary)
{
	uint64_t limit = summary->region->base + summary->region->size;
	struct range largest = range_at(summary->region->base, 0);

	for (uint64_t from = summary->region->base; from < limit;) {
		struct range used = next_used(summary, from, limit);

		if (used.start > from + range_size(largest))
			largest = range_at(from, (used.start - from) & ~UINT64_C(3));
		from = (used.end + 3) & ~UINT64_C(3);
	}
	return largest;
}
