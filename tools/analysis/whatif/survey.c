#include "tools/analysis/whatif/survey.h"

#include <stdlib.h>

#include "support/trace/block.h"

/* Stores to .bss that lie more cycles apart than this are no loop that clears it. */
enum { LONGEST_CLEARING_STEP = 1000 };

static const struct segment *segments_of(const struct survey *survey, size_t *count)
{
	return image_segments(survey->replay->recording->image, count);
}

static const struct linked_section *section_at(const struct survey *survey, uint32_t address)
{
	size_t count;
	const struct linked_section *sections = linkage_sections(&survey->layout->linkage, &count);

	for (size_t i = 0; i < count; i++)
		if (address - sections[i].address < sections[i].size)
			return &sections[i];
	return NULL;
}

static bool is_loaded(const struct survey *survey, uint32_t address)
{
	size_t count;
	const struct segment *segments = segments_of(survey, &count);

	for (size_t i = 0; i < count; i++)
		if (address - segments[i].address < segments[i].file_size)
			return true;
	return false;
}

static bool is_copied(const struct survey *survey, const struct linked_section *section)
{
	return section && section->has_contents && !is_loaded(survey, section->address);
}

static void note_early_use(struct survey *survey, uint32_t address)
{
	size_t piece = layout_find(survey->layout, address);

	survey->used_early[piece] |= piece_holds(&survey->layout->pieces[piece], address);
}

static void end_startup(struct survey *survey)
{
	survey->starting = false;
	for (size_t i = 0; i < survey->layout->count; i++)
		if (survey->used_early[i] && survey->layout->pieces[i].obstacle == OBSTACLE_NONE)
			survey->layout->pieces[i].obstacle = OBSTACLE_STARTUP;
}

/* Clearing .bss is no use of it, so only reads count. */
static void watch_startup(struct survey *survey, const struct replay_step *step)
{
	const struct trace_block *block = &step->code->block;

	note_early_use(survey, block->pc);
	for (uint32_t i = 0, access = 0; survey->starting && i < block->insn_count; i++) {
		uint32_t address = block->accesses[i] ? step->accesses[access++].address : 0;

		if (block->accesses[i] & ACCESS_READ)
			note_early_use(survey, address);
		else if (block->accesses[i] && is_copied(survey, section_at(survey, address)))
			end_startup(survey);
	}
}

static void watch_clearing(struct clearing *clearing, const struct chunk *chunk,
			   const struct replay_step *step)
{
	const struct trace_block *code = &step->code->block;

	if (clearing->bytes) {
		struct trace_block block = chunk_block(chunk, step->variant);
		struct totals cost = trace_block_totals(&block, 0, block.insn_count);

		clearing->cycles += totals_cycles(&cost) - cost.cycles[CAUSE_STORE_BUFFER] -
				    cost.cycles[CAUSE_DMISS];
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

double survey_clearing_cycles(const struct survey *survey, const struct piece *piece)
{
	const struct clearing *clearing = &survey->clearing;

	if (piece->section != clearing->bss || clearing->bytes < clearing->bss->size)
		return 0;
	return (double)clearing->cycles * piece->size / clearing->bytes;
}

static void note_use(struct survey *survey, uint32_t address, uint32_t size)
{
	uint64_t end = (uint64_t)address + size;

	if (address - survey->region->base >= survey->region->size ||
	    (address >= survey->unlisted_start && end <= survey->unlisted_end) ||
	    section_at(survey, address) || is_loaded(survey, address))
		return;
	survey->unlisted_start = min_u64(survey->unlisted_start, address);
	survey->unlisted_end = max_u64(survey->unlisted_end, end);
}

static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct survey *survey = self;
	const struct chunk *chunk = survey->replay->chunk;
	const struct batch_access *end = batch_accesses(batch, range.end);
	uint32_t physical;

	for (uint32_t i = range.first;
	     i < range.end && (survey->starting || survey->clearing.watching); i++) {
		struct replay_step step = batch_step(batch, chunk, i);

		if (survey->starting)
			watch_startup(survey, &step);
		if (survey->clearing.watching)
			watch_clearing(&survey->clearing, chunk, &step);
	}
	for (const struct batch_access *at = batch_accesses(batch, range.first); at < end; at++)
		if (replay_physical(survey->replay,
				    chunk->variants[access_variant(batch, at)].code->block.flags,
				    at->address, &physical))
			note_use(survey, physical & ~3U, 4);
	return range.end;
}

static bool end_chunk(void *self, const struct chunk *chunk, struct error *err)
{
	struct survey *survey = self;

	(void)err;
	survey->clearing.watching &= survey->clearing.bytes != 0; /* it begins early, or never */
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		struct trace_block block = chunk_block(chunk, i);
		struct totals once = trace_block_totals(&block, 0, block.insn_count);

		totals_add(&survey->totals, &once, survey->replay->variants[i].runs);
		survey->translated |=
			block.pc != block.physical_pc && !(block.flags & BLOCK_FETCH_FAULT);
		note_use(survey, block.physical_pc, 4 * block.insn_count);
	}
	return true;
}

bool survey_attach(struct survey *survey, struct replay *replay, struct error *err)
{
	struct replay_observer observer = {
		.self = survey, .needs_addresses = true, .steps = see_steps, .end_chunk = end_chunk
	};
	size_t count;
	const struct linked_section *sections = linkage_sections(&survey->layout->linkage, &count);

	survey->replay = replay;
	survey->unlisted_start = UINT64_MAX;
	for (size_t i = 0; i < count; i++)
		survey->starting |= is_copied(survey, &sections[i]);
	for (size_t i = 0; i < count && !survey->starting; i++)
		if (strcmp(sections[i].name, ".bss") == 0)
			survey->clearing = (struct clearing){ &sections[i], .watching = true };
	survey->used_early = calloc(survey->layout->count, sizeof(*survey->used_early));
	return survey->used_early ? replay_observe(replay, &observer, err) : fail_no_memory(err);
}

void survey_free(struct survey *survey)
{
	free(survey->used_early);
}

/* The lowest stretch that is taken and ends above `from`. */
struct taken {
	uint64_t from, start, end;
};

static void consider(struct taken *taken, uint64_t start, uint64_t end)
{
	if (start < end && end > taken->from && start < taken->start)
		*taken = (struct taken){ taken->from, start, end };
}

static struct taken next_taken(const struct survey *survey, uint64_t from, uint64_t limit)
{
	struct taken taken = { from, limit, limit };
	size_t count;
	const struct linked_section *sections = linkage_sections(&survey->layout->linkage, &count);
	const struct segment *segments;

	for (size_t i = 0; i < count; i++)
		consider(&taken, sections[i].address,
			 (uint64_t)sections[i].address + sections[i].size);
	segments = segments_of(survey, &count);
	for (size_t i = 0; i < count; i++)
		consider(&taken, segments[i].address,
			 (uint64_t)segments[i].address + segments[i].file_size);
	consider(&taken, survey->unlisted_start, survey->unlisted_end);
	return taken;
}

/* The fragment becomes one section, so it gets the largest gap. */
struct vacancy survey_vacancy(const struct survey *survey)
{
	uint64_t limit = survey->region->base + survey->region->size;
	struct vacancy largest = { 0, survey->region->base };

	for (uint64_t from = survey->region->base; from < limit;) {
		struct taken taken = next_taken(survey, from, limit);

		if (taken.start > from + largest.bytes)
			largest = (struct vacancy){ (taken.start - from) & ~UINT64_C(3),
						    (uint32_t)from };
		from = (taken.end + 3) & ~UINT64_C(3);
	}
	return largest;
}
