/* The findings about heap blocks. They are rare, so blocks are searched one by one. */
#include <inttypes.h>

#include "tools/check/memory/report.h"

static struct range range_of(const struct checked_block *block)
{
	return range_at(block->physical_address, block->size);
}

static const struct checked_block *live_block_with(const struct heap_checker *heap,
						   uint32_t address)
{
	const struct checked_block *found = NULL;

	for (const struct checked_block *at = heap->blocks.items; at != vector_end(&heap->blocks);
	     at++)
		if (at->is_live && range_contains(range_of(at), address) &&
		    (!found || at->serial > found->serial))
			found = at;
	return found;
}

static const struct freed_block *freed_block_with(const struct heap_checker *heap, uint32_t address)
{
	const struct freed_block *found = NULL;

	for (const struct freed_block *at = heap->freed.items; at != vector_end(&heap->freed); at++)
		if (at->freed.depth && range_contains(range_of(&at->block), address) &&
		    (!found || at->block.serial > found->block.serial))
			found = at;
	return found;
}

/* Distances before a block count double, since overruns are more common than underruns. */
static uint64_t distance(const struct checked_block *block, uint32_t address)
{
	struct range range = range_of(block);

	if (range_contains(range, address))
		return UINT64_MAX;
	return address >= range.end ? address - range.end : 2 * (range.start - address);
}

static bool is_nearer(const struct checked_block *block, const struct checked_block *other,
		      uint32_t address)
{
	return distance(block, address) <= MARGIN_AFTER &&
	       (!other || distance(block, address) < distance(other, address));
}

static const struct checked_block *nearest_live_block(const struct heap_checker *heap,
						      uint32_t address)
{
	const struct checked_block *found = NULL;

	for (const struct checked_block *at = heap->blocks.items; at != vector_end(&heap->blocks);
	     at++)
		if (at->is_live && is_nearer(at, found, address))
			found = at;
	return found;
}

static const struct freed_block *nearest_freed_block(const struct heap_checker *heap,
						     uint32_t address)
{
	const struct freed_block *found = NULL;

	for (const struct freed_block *at = heap->freed.items; at != vector_end(&heap->freed); at++)
		if (is_nearer(&at->block, found ? &found->block : NULL, address))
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

/* `freed` is where the block was freed, or NULL. */
static void describe(struct check_report *report, const struct checked_block *block,
		     const struct call_site *freed)
{
	report_name_object(report, "the %" PRIu32 "-byte heap block at 0x%08" PRIx32, block->size,
			   block->address);
	if (freed && freed->depth)
		add_backtrace(report, "freed at", freed);
	add_backtrace(report, "allocated at", &block->allocated);
}

bool heap_describe(struct checker *checker, struct check_report *report, uint32_t address)
{
	const struct checked_block *block = live_block_with(&checker->heap, address);

	if (block)
		describe(report, block, NULL);
	return block != NULL;
}

static void report_overrun(struct checker *checker, const struct executed *access, uint32_t index,
			   const struct checked_block *block, const struct call_site *freed)
{
	uint32_t address = access->physical_address + index;
	bool is_after = address >= block->physical_address;
	struct check_report report;

	if (!report_begin(checker, &report, FINDING_HEAP_OVERRUN, access->pc,
			  access->address + index))
		return;
	describe(&report, block, freed);
	report_send(checker, &report,
		    "%" PRIu32 "-byte %s at 0x%08" PRIx32 ", %" PRIu32 " bytes %s of %s",
		    access->width, access_noun(access->access), access->address,
		    is_after ? address - block->physical_address - block->size
			     : block->physical_address - address,
		    is_after ? "past the end" : "before the start", report.object.text);
}

static void report_use_after_free(struct checker *checker, const struct executed *access,
				  uint32_t index, const struct freed_block *freed)
{
	struct check_report report;

	if (!report_begin(checker, &report, FINDING_USE_AFTER_FREE, access->pc,
			  access->address + index))
		return;
	describe(&report, &freed->block, &freed->freed);
	report_send(checker, &report,
		    "%" PRIu32 "-byte %s at offset %" PRIu32 " of %s, after it was freed",
		    access->width, access_noun(access->access),
		    access->physical_address + index - freed->block.physical_address,
		    report.object.text);
}

static bool has_replaced(const struct checked_block *live, const struct checked_block *freed)
{
	return live->serial > freed->serial && range_of(live).end > freed->physical_address;
}

void heap_report_access(struct checker *checker, const struct executed *access, uint32_t index)
{
	const struct heap_checker *heap = &checker->heap;
	uint32_t address = access->physical_address + index;
	uint8_t state = checker->shadow.bytes[address];
	const struct freed_block *freed;
	const struct checked_block *near;

	/* Returns early where possible, since the searches below are slow. */
	if (report_was_made(checker, FINDING_HEAP_OVERRUN, access->pc, access->address + index) ||
	    report_was_made(checker, FINDING_USE_AFTER_FREE, access->pc, access->address + index) ||
	    heap_excuses(checker, access->pc, state))
		return;
	freed = guard_of(state) == GUARD_FREED ? freed_block_with(heap, address) : NULL;
	near = nearest_live_block(heap, address);
	if (freed &&
	    !(near && has_replaced(near, &freed->block) && address >= near->physical_address)) {
		report_use_after_free(checker, access, index, freed);
	} else if (near) {
		report_overrun(checker, access, index, near, NULL);
	} else {
		freed = nearest_freed_block(heap, address);
		if (freed)
			report_overrun(checker, access, index, &freed->block, &freed->freed);
	}
}

void heap_report_bad_free(struct checker *checker, const struct heap_call *call,
			  const struct freed_block *freed)
{
	struct check_report report;

	if (checker->heap.has_unseen_calls ||
	    !report_begin(checker, &report, freed ? FINDING_DOUBLE_FREE : FINDING_INVALID_FREE,
			  call->allocator.address, call->pointer))
		return;
	if (freed) {
		describe(&report, &freed->block, &freed->freed);
		report_send(checker, &report, "%s is freed a second time", report.object.text);
	} else if (heap_has_inlined_allocator(checker)) {
		checker->heap.has_unseen_blocks = true;
	} else {
		heap_describe(checker, &report, physical_address_of(checker, call->pointer));
		report_send(checker, &report,
			    "0x%08" PRIx32 " (in %s) is freed, but no allocator has returned it",
			    call->pointer, report.object.text);
	}
}
