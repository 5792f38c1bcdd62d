/* Heap blocks: their table, their shadow states (shadow.h), and the findings about them. */
#include <inttypes.h>

#include "tools/check/memory/report.h"

enum { MARGIN_BEFORE = 8, MARGIN_AFTER = 16 };

static struct range range_of(const struct checked_block *block)
{
	return range_at(block->address, block->size);
}

struct checked_block *heap_block_at(const struct checker *checker,
				    const struct allocator *allocator, uint32_t address)
{
	struct checked_block *blocks = checker->heap.blocks.items;
	uint32_t number = checker->shadow.buckets[address / BUCKET_BYTES];

	while (number && (blocks[number - 1].address != address ||
			  blocks[number - 1].family != allocator->family))
		number = blocks[number - 1].next;
	return number ? &blocks[number - 1] : NULL;
}

/* NULL if out of memory. */
static struct checked_block *new_block(struct checker *checker, uint32_t address, uint32_t family)
{
	struct heap_checker *heap = &checker->heap;
	uint32_t *bucket = &checker->shadow.buckets[address / BUCKET_BYTES];

	checker->out_of_memory |= !vector_push(
		&heap->blocks,
		(struct checked_block){ .address = address, .family = family, .next = *bucket });
	if (checker->out_of_memory)
		return NULL;
	*bucket = (uint32_t)heap->blocks.count;
	return vector_last(&heap->blocks);
}

/* The variable, section or memory that the heap lies in. Margins stay within it. */
static struct range arena_around(struct checker *checker, uint32_t address)
{
	const struct linked_section *section = shadow_section_at(&checker->shadow, address);
	const struct symbol *symbol = section ? image_symbol_at(checker->image, address) : NULL;

	if (symbol)
		return range_at(symbol->address, symbol->size);
	return section ? range_at(section->address, section->size)
		       : shadow_free_memory_at(&checker->shadow, address);
}

static bool guard_margin(uint8_t *state)
{
	if (is_freed_or_margin(*state))
		return true;
	if (guard_of(*state) != GUARD_NONE)
		return false;
	*state = GUARD_MARGIN | (*state & SHADOW_READABLE ? UNDEFINED_RESERVED : 0);
	return true;
}

static void mark_live(struct checker *checker, struct range block, struct range arena)
{
	uint64_t start = max_u64(arena.start + MARGIN_BEFORE, block.start) - MARGIN_BEFORE;
	uint64_t end = max_u64(min_u64(arena.end, block.end + MARGIN_AFTER), block.end);
	uint8_t *states = checker->shadow.bytes;

	shadow_at(&checker->shadow, (uint32_t)start, end - start);
	memset(states + block.start, GUARD_OWNED | UNDEFINED_NEW_BLOCK | SHADOW_WRITABLE,
	       block.end - block.start);
	for (uint64_t at = block.end; at < end && guard_margin(&states[at]);)
		at++;
	for (uint64_t at = block.start; at > start && guard_margin(&states[at - 1]);)
		at--;
}

struct checked_block *heap_add_block(struct checker *checker, const struct allocator_call *call,
				     uint32_t address, uint32_t size)
{
	struct heap_checker *heap = &checker->heap;
	struct checked_block *block = heap_block_at(checker, call->allocator, address);
	uint64_t end = (uint64_t)address + size;

	if (!range_contains(heap->arena, address))
		heap->arena = arena_around(checker, address);
	if (!range_contains(heap->arena, address) ||
	    physical_address_of(checker, address) != address ||
	    (end > heap->arena.end &&
	     bus_memory_extent(checker->shadow.bus, address, size) < size)) {
		heap->has_unseen_blocks = true;
		return NULL;
	}
	block = block ? block : new_block(checker, address, call->allocator->family);
	if (!block)
		return NULL;
	block->size = size;
	block->serial = ++heap->allocations;
	block->is_live = true;
	block->holds_stack = false;
	block->allocated = call->site;
	mark_live(checker, range_of(block), heap->arena);
	stacks_see_allocation(&checker->stacks, range_of(block));
	return block;
}

void heap_release_block(struct checker *checker, struct checked_block *block,
			const struct call_site *site)
{
	bool is_own_stack = range_contains(range_of(block), checker->stacks.sp);

	block->is_live = false;
	block->freed = *site;
	/* A task that frees its own stack runs on it a little longer, so that stays accessible. */
	memset(checker->shadow.bytes + block->address, is_own_stack ? SHADOW_OPEN : GUARD_FREED,
	       block->size);
	if (block->holds_stack)
		stacks_see_release(&checker->stacks, range_of(block));
}

static struct checked_block *latest_block_with(const struct heap_checker *heap, uint32_t address,
					       bool is_live)
{
	struct checked_block *found = NULL;

	for (struct checked_block *at = heap->blocks.items; at != vector_end(&heap->blocks); at++)
		if (at->is_live == is_live && range_contains(range_of(at), address) &&
		    (!found || at->serial > found->serial))
			found = at;
	return found;
}

static uint64_t distance(const struct checked_block *block, uint32_t address)
{
	struct range range = range_of(block);

	/* Distances before a block count double, since overruns are more common than underruns. */
	return address >= range.end ? address - range.end : 2 * (range.start - address);
}

static const struct checked_block *nearest_block(const struct heap_checker *heap, uint32_t address,
						 bool only_live)
{
	const struct checked_block *found = NULL;

	for (const struct checked_block *at = heap->blocks.items; at != vector_end(&heap->blocks);
	     at++)
		if ((at->is_live || !only_live) && !range_contains(range_of(at), address) &&
		    distance(at, address) <= MARGIN_AFTER &&
		    (!found || distance(at, address) < distance(found, address)))
			found = at;
	return found;
}

static void add_backtrace(struct check_report *report, const char *label,
			  const struct call_site *site)
{
	struct backtrace *backtrace = report->finding.related;

	while (backtrace->depth)
		backtrace++;
	backtrace->label = label;
	backtrace->depth = site->depth;
	memcpy(backtrace->pcs, site->pcs, sizeof(site->pcs));
}

static void describe(struct check_report *report, const struct checked_block *block)
{
	report_name_object(report, "the %" PRIu32 "-byte heap block at 0x%08" PRIx32, block->size,
			   block->address);
	if (!block->is_live)
		add_backtrace(report, "freed at", &block->freed);
	add_backtrace(report, "allocated at", &block->allocated);
}

bool heap_describe(struct checker *checker, struct check_report *report, uint32_t address)
{
	const struct checked_block *block = latest_block_with(&checker->heap, address, true);

	if (block)
		describe(report, block);
	return block != NULL;
}

bool heap_hold_stack(struct checker *checker, uint32_t address, struct range *container,
		     struct address_name *name)
{
	struct check_report report = { 0 };
	struct checked_block *block =
		guard_of(*shadow_at(&checker->shadow, address, 1)) == GUARD_OWNED
			? latest_block_with(&checker->heap, address, true)
			: NULL;

	if (!block)
		return false;
	block->holds_stack = true;
	describe(&report, block);
	*container = range_of(block);
	*name = report.object;
	return true;
}

uint32_t heap_end_below(const struct heap_checker *heap, uint32_t floor, uint32_t address)
{
	for (const struct checked_block *at = heap->blocks.items; at != vector_end(&heap->blocks);
	     at++)
		if (at->is_live && range_of(at).end <= address)
			floor = (uint32_t)max_u64(floor, range_of(at).end);
	return floor;
}

static void report_overrun(struct checker *checker, const struct executed *access, uint32_t address,
			   const struct checked_block *block)
{
	bool is_after = block && address >= block->address;
	struct check_report report;

	if (!block || !report_begin(checker, &report, FINDING_HEAP_OVERRUN, access->pc, address))
		return;
	describe(&report, block);
	report_send(checker, &report,
		    "%" PRIu32 "-byte %s at 0x%08" PRIx32 ", %" PRIu32 " bytes %s of %s",
		    access->width, access_noun(access), access->address,
		    is_after ? address - block->address - block->size : block->address - address,
		    is_after ? "past the end" : "before the start", report.object.text);
}

static void report_use_after_free(struct checker *checker, const struct executed *access,
				  uint32_t address, const struct checked_block *block)
{
	struct check_report report;

	if (!report_begin(checker, &report, FINDING_USE_AFTER_FREE, access->pc, address))
		return;
	describe(&report, block);
	report_send(checker, &report,
		    "%" PRIu32 "-byte %s at offset %" PRIu32 " of %s, after it was freed",
		    access->width, access_noun(access), address - block->address,
		    report.object.text);
}

static bool has_replaced(const struct checked_block *live, const struct checked_block *freed)
{
	return live->serial > freed->serial && range_of(live).end > freed->address;
}

void heap_report_access(struct checker *checker, const struct executed *access, uint32_t index)
{
	const struct heap_checker *heap = &checker->heap;
	uint32_t address = access->physical_address + index;
	uint8_t state = checker->shadow.bytes[address];
	const struct checked_block *freed;
	const struct checked_block *near;

	/* Returns early where possible, since the searches below are slow. */
	if (report_was_made(checker, FINDING_HEAP_OVERRUN, access->pc, address) ||
	    report_was_made(checker, FINDING_USE_AFTER_FREE, access->pc, address) ||
	    (undefined_reason_of(state) == UNDEFINED_RESERVED &&
	     heap_is_helper(checker, access->pc)))
		return;
	freed = guard_of(state) == GUARD_FREED ? latest_block_with(heap, address, false) : NULL;
	near = nearest_block(heap, address, true);
	if (freed && !(near && has_replaced(near, freed) && address >= near->address))
		report_use_after_free(checker, access, address, freed);
	else
		report_overrun(checker, access, address,
			       near ? near : nearest_block(heap, address, false));
}

void heap_report_bad_free(struct checker *checker, const struct allocator_call *call,
			  uint32_t address, const struct checked_block *block)
{
	struct check_report report;

	if (!report_begin(checker, &report, block ? FINDING_DOUBLE_FREE : FINDING_INVALID_FREE,
			  call->site.pcs[0], address))
		return;
	if (block) {
		describe(&report, block);
		report_send(checker, &report, "%s is freed a second time", report.object.text);
	} else {
		heap_describe(checker, &report, address);
		report_send(checker, &report,
			    "0x%08" PRIx32 " (in %s) is freed, but no allocator has returned it",
			    address, report.object.text);
	}
}
