/* See mm/mmap.c, and for the tree that holds the areas since 6.1, lib/maple_tree.c. */
#include "tools/guest/os/linux/areas.h"

/* A pointer to a node has the node's type in its low byte. The root's pointer ends in binary 10. */
enum { NODE_TAG_BITS = 0xff, NODE_TYPE_SHIFT = 3, NODE_TYPE_MASK = 0xf };
enum { MAPLE_LEAF = 1, MAPLE_RANGE = 2, MAPLE_ARANGE = 3 };

/* No tree of 32-bit pages is higher. With the order of addresses, this bounds a damaged walk. */
enum { MAX_HEIGHT = 8, MAX_NODES = (1ULL << 32) / LINUX_PAGE_BYTES };

struct area_walk {
	const struct linux_kernel *kernel;
	struct range within;
	struct areas *areas;
	uint64_t reached; /* the end of the last area */
	uint32_t nodes;
};

/* False unless this is an area that lies above those before it. */
static bool visit_area(struct area_walk *walk, uint32_t area)
{
	const struct linux_kernel *kernel = walk->kernel;
	struct range range = { kernel_member(kernel, area, MEMBER_AREA_START),
			       kernel_member(kernel, area, MEMBER_AREA_END) };

	if (!area || range.start < walk->reached || range_size(range) < LINUX_PAGE_BYTES)
		return false;
	walk->reached = range.end;
	if (!ranges_overlap(range, walk->within))
		return true;
	return vector_push(
		walk->areas,
		(struct area){ .range = range,
			       .flags = kernel_member(kernel, area, MEMBER_AREA_FLAGS),
			       .file = kernel_member(kernel, area, MEMBER_AREA_FILE),
			       .offset = kernel_member(kernel, area, MEMBER_AREA_PAGE_OFFSET) *
					 LINUX_PAGE_BYTES });
}

/* NOLINTNEXTLINE(misc-no-recursion): to at most MAX_HEIGHT */
static void visit_node(struct area_walk *walk, uint32_t tagged, struct range span, uint32_t height)
{
	const struct linux_kernel *kernel = walk->kernel;
	uint32_t node = tagged & ~NODE_TAG_BITS, type = tagged >> NODE_TYPE_SHIFT & NODE_TYPE_MASK;
	const struct maple_layout *layout =
		type == MAPLE_ARANGE ? &kernel->maple_arange : &kernel->maple_range;

	if (type < MAPLE_LEAF || type > MAPLE_ARANGE || height == MAX_HEIGHT ||
	    ++walk->nodes > MAX_NODES)
		return;
	/* The last slot in use is the one whose pivot reaches the end of the node's span. */
	for (uint32_t i = 0; i < layout->slot_count && span.start < span.end; i++) {
		uint32_t entry = kernel_word(kernel, node + layout->slots + 4 * i);
		struct range part = span;

		if (i + 1 < layout->slot_count)
			part.end = kernel_word(kernel, node + layout->pivots + 4 * i) + UINT64_C(1);
		if (part.end <= part.start)
			break;
		span.start = part.end;
		if (!ranges_overlap(part, walk->within))
			continue;
		if (type == MAPLE_LEAF)
			visit_area(walk, entry);
		else
			visit_node(walk, entry, part, height + 1);
	}
}

void areas_list(const struct linux_kernel *kernel, uint32_t mm, struct range within,
		struct areas *areas)
{
	struct area_walk walk = { kernel, within, areas, 0, 0 };
	uint32_t first = kernel_member(kernel, mm, MEMBER_MM_AREAS);

	if (kernel->offsets[MEMBER_AREA_NEXT] == NO_MEMBER) {
		visit_node(&walk, first, ALL_ADDRESSES, 0);
		return;
	}
	for (uint32_t area = first; walk.reached < within.end && visit_area(&walk, area);)
		area = kernel_member(kernel, area, MEMBER_AREA_NEXT);
}
