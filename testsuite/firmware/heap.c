#include "heap.h"

#include "board.h"

/* Precedes every block. Free blocks are listed in address order, so that neighbours can merge. */
struct header {
	size_t units; /* of sizeof(struct header), this one included */
	struct header *next_free;
};

extern struct header heap_start[], heap_end[]; /* from link.ld */
static struct header *free_list;

void heap_init(void)
{
	free_list = heap_start;
	free_list->units = ((uintptr_t)heap_end - (uintptr_t)heap_start) / sizeof(struct header);
	free_list->next_free = NULL;
}

/* Takes the end of the free block *link, or all of it. */
static struct header *carve(struct header **link, size_t units)
{
	struct header *block = *link;

	if (block->units == units) {
		*link = block->next_free;
		return block;
	}
	block->units -= units;
	block += block->units;
	block->units = units;
	return block;
}

void *malloc(size_t bytes)
{
	size_t units = 1 + bytes / sizeof(struct header) + (bytes % sizeof(struct header) != 0);
	uint32_t sr = interrupts_disable();
	struct header **link = &free_list;

	while (*link && (*link)->units < units)
		link = &(*link)->next_free;

	void *memory = *link ? carve(link, units) + 1 : NULL;

	interrupts_restore(sr);
	return memory;
}

static void merge_with_next(struct header *block)
{
	if (block + block->units == block->next_free) {
		block->units += block->next_free->units;
		block->next_free = block->next_free->next_free;
	}
}

void free(void *memory)
{
	if (!memory)
		return;

	struct header *block = (struct header *)memory - 1;
	struct header *before = NULL;
	uint32_t sr = interrupts_disable();
	struct header **link = &free_list;

	for (; *link && *link < block; link = &before->next_free)
		before = *link;
	block->next_free = *link;
	*link = block;
	merge_with_next(block);
	if (before)
		merge_with_next(before);
	interrupts_restore(sr);
}

size_t heap_available(void)
{
	size_t units = 0;
	uint32_t sr = interrupts_disable();

	for (const struct header *block = free_list; block; block = block->next_free)
		units += block->units;
	interrupts_restore(sr);
	return units * sizeof(struct header);
}
