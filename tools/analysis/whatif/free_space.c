#include "tools/analysis/whatif/free_space.h"

#include "support/trace/column.h"

static int by_start(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* Returns a range around the address of which a later use adds nothing. */
static struct range note_use(struct free_space *space, uint32_t address, uint32_t size)
{
	const struct recording_context *context = space->replay->context;
	struct range used = range_at(address, size), known = ALL_ADDRESSES;

	for (size_t i = 0; i < space->listed.count; i++)
		if (range_contains(space->listed.items[i], address))
			return space->listed.items[i];
	for (size_t i = 0; i < context->region_count; i++) {
		struct range *span = &space->unlisted.items[i];

		if (!range_narrow(&known,
				  range_at(context->regions[i].base, context->regions[i].size),
				  address))
			continue;
		*span = range_size(*span) ? (struct range){ min_u64(span->start, used.start),
							    max_u64(span->end, used.end) }
					  : used;
		return *span;
	}
	return known;
}

/* Returns an odd address in the word of an access that is outside the ranges, or 0. */
VECTORISED static uint32_t find_outlier(const struct recent_ranges *recent,
					const struct batch_access *accesses, size_t count)
{
	uint32_t highest = 0;

	for (size_t i = 0; i < count; i++) {
		uint32_t inside = 0, outlier;

		for (size_t j = 0; j < RECENT_RANGES; j++)
			inside |= -(uint32_t)(accesses[i].address - recent->starts[j] <
					      recent->sizes[j]);
		outlier = (accesses[i].address | 1) & ~inside;
		highest = outlier > highest ? outlier : highest;
	}
	return highest;
}

static struct range *known_at(struct free_space *space, uint32_t physical)
{
	return &space->known[physical / PAGE_BYTES % ARRAY_LENGTH(space->known)];
}

static void add_recent(struct recent_ranges *recent, struct range range)
{
	recent->starts[recent->next] = (uint32_t)range.start;
	recent->sizes[recent->next] = (uint32_t)min_u64(range_size(range), UINT32_MAX);
	recent->next = (recent->next + 1) % RECENT_RANGES;
}

static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct free_space *space = self;
	const struct chunk *chunk = space->replay->chunk;
	const struct batch_access *at = batch_accesses(batch, range.first);
	const struct batch_access *end = batch_accesses(batch, range.end);
	const uint32_t outlier =
		space->has_mmu ? 1 : find_outlier(&space->recent, at, (size_t)(end - at));

	if (!outlier)
		return range.end;
	for (; at < end; at++) {
		uint32_t physical = at->address;
		struct range *known;

		if (UNLIKELY(space->has_mmu) &&
		    !replay_physical(space->replay,
				     chunk->variants[access_variant(batch, at)].code->block.flags,
				     at->address, &physical))
			continue;
		known = known_at(space, physical);
		if (UNLIKELY(!range_contains(*known, physical)))
			*known = note_use(space, physical & ~3U, 4);
	}
	add_recent(&space->recent, *known_at(space, outlier));
	return range.end;
}

static void begin_chunk(void *self, const struct chunk *chunk)
{
	struct free_space *space = self;

	space->has_mmu = false;
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		const struct trace_block *block = &chunk->codes[i].block;

		space->has_mmu |= (block->flags & BLOCK_DMMU) != 0;
		note_use(space, block->physical_pc, 4 * block->insn_count);
	}
}

bool free_space_attach(struct free_space *space, struct replay *replay, struct error *err)
{
	struct replay_observer observer = { .self = space,
					    .needs_addresses = true,
					    .begin_chunk = begin_chunk,
					    .steps = see_steps };
	const struct linkage *linkage = &space->layout->linkage;
	size_t count;
	const struct segment *segments = image_segments(replay->recording->image, &count);

	space->replay = replay;
	for (size_t i = 0; i < count; i++)
		must_push(&space->listed, range_at(segments[i].address, segments[i].file_size));
	for (size_t i = 0; i < linkage->sections.count; i++)
		must_push(&space->listed, range_at(linkage->sections.items[i].address,
						   linkage->sections.items[i].size));
	must_extend(&space->unlisted, replay->context->region_count);
	return replay_observe(replay, &observer, err);
}

void free_space_free(struct free_space *space)
{
	vector_free(&space->listed);
	vector_free(&space->unlisted);
}

struct range free_space_in(const struct free_space *space, const struct recorded_region *region)
{
	const uint64_t limit = region->base + region->size;
	struct range largest = range_at(region->base, 0);
	VECTOR(struct range) used = { 0 };
	uint64_t from = region->base;

	for (size_t i = 0; i < space->listed.count; i++)
		must_push(&used, space->listed.items[i]);
	must_push(&used, space->unlisted.items[region - space->replay->context->regions]);
	must_push(&used, range_at(limit, 1));
	vector_sort(&used, by_start);
	for (size_t i = 0; i < used.count && from < limit; i++) {
		if (!range_size(used.items[i]))
			continue;
		if (used.items[i].start > from + range_size(largest))
			largest = range_at(from, (used.items[i].start - from) & ~UINT64_C(3));
		from = max_u64(from, (used.items[i].end + 3) & ~UINT64_C(3));
	}
	vector_free(&used);
	return largest;
}

/* Heaps are found to this many bytes, and one begins within HEAP_REACH of its section's end. */
enum { GRANULE = 256, HEAP_REACH = 4096 };

struct touch {
	uint32_t granule;
	bool is_stack;
};

static int by_granule(const void *left, const void *right)
{
	const struct touch *a = left, *b = right;

	return (a->granule > b->granule) - (a->granule < b->granule);
}

struct touches {
	KEYED_VECTOR(struct touch) all;
	uint32_t recent[4096]; /* granules plus 1, times 2, plus `is_stack` */
};

static void note_touches(struct touches *touches, const struct path_code *code,
			 const uint32_t *paddrs)
{
	for (uint32_t i = 0; code->kind == CODE_BLOCK && i < code->insn_count; i++) {
		bool is_stack = word_is_based_on_sp(code->insns[i].decoded.word);
		uint32_t granule, *recent;
		struct touch *touch;

		if (!code->insns[i].access)
			continue;
		granule = *paddrs++ / GRANULE;
		recent = &touches->recent[granule % ARRAY_LENGTH(touches->recent)];
		if (*recent / 2 == granule + 1 && *recent % 2 >= is_stack)
			continue;
		touch = keyed_at(&touches->all, &granule, sizeof(granule));
		*touch = (struct touch){ granule, touch->is_stack || is_stack };
		*recent = 2 * (granule + 1) + touch->is_stack;
	}
}

/* The heap is all that was touched in the gap, but for a stack at the top and the void below it. */
static uint32_t heap_size(const struct touches *touches, struct range gap)
{
	uint64_t end = gap.start, heap_end = gap.start, widest = 0;
	bool ends_in_stack = false;

	for (size_t i = 0; i < touches->all.count; i++) {
		const struct touch *touch = &touches->all.items[i];
		struct range touched = range_at((uint64_t)touch->granule * GRANULE, GRANULE);

		if (touched.start < gap.start || touched.end > gap.end)
			continue;
		if (end == gap.start && touched.start - end > HEAP_REACH)
			return 0;
		if (touched.start - end > widest) {
			widest = touched.start - end;
			heap_end = end;
		}
		end = touched.end;
		ends_in_stack = touch->is_stack;
	}
	return (uint32_t)((ends_in_stack ? heap_end : end) - gap.start);
}

static uint64_t end_of_memory(const struct recording_context *context, uint32_t address)
{
	for (size_t i = 0; i < context->region_count; i++)
		if (address - context->regions[i].base < context->regions[i].size)
			return min_u64(context->regions[i].base + context->regions[i].size,
				       UINT32_MAX);
	return address;
}

void free_space_find_heaps(struct link_layout *layout, const struct run_sample *sample)
{
	struct touches *touches = must_calloc(1, sizeof(*touches));
	const struct path_codes *codes = sample_codes(sample);

	for (uint32_t i = 0; i < sample->count; i++)
		FOR_STEPS (step, &sample->excerpts[i].path, codes)
			note_touches(touches, step_code(codes, *step), step + 1);
	vector_sort(&touches->all, by_granule);
	for (uint32_t i = (uint32_t)layout->pieces.count; --i;) {
		const struct piece *piece = &layout->pieces.items[i];
		struct range gap = { piece->address, end_of_memory(sample->builder.memsys->context,
								   piece->address) };
		uint32_t size;

		if (i + 1 < layout->pieces.count)
			gap.end = min_u64(gap.end, piece[1].address);
		size = piece->kind == PIECE_FIXED ? heap_size(touches, gap) : 0;
		if (size)
			layout_add_heap(layout, i, size);
	}
	keyed_free(&touches->all);
	free(touches);
}
