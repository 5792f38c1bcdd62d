/* A program's functions and objects as the linker laid them out, and as it would after a move. */
#ifndef TOOLS_ANALYSIS_WHATIF_LAYOUT_H
#define TOOLS_ANALYSIS_WHATIF_LAYOUT_H

#include "support/base/bytes.h"
#include "support/image/linkage.h"
#include "support/trace/context.h"

/* Why a linker script fragment cannot move a piece to the region. */
enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_IRRELEVANT, /* no symbol, there already, or writable while the region is not */
	OBSTACLE_NO_SECTION,
	OBSTACLE_OUT_OF_REACH,
	OBSTACLE_STARTUP,
};

/* A symbol or, with no size, the start or end of an output section. */
struct piece {
	uint32_t address, size;
	const char *name; /* NULL for a start or end */
	bool is_function;
	const struct linked_section *section; /* of a symbol */
	enum obstacle obstacle;
	uint32_t alignment;   /* the likely one */
	uint32_t room;	      /* the most that it can take, with padding */
	uint32_t section_gap; /* of a section's start, from the end of the one before */
	bool ends_section;
	uint32_t shift, shift_after; /* added to its addresses, and to those up to the next piece */
};

/* Zero-initialised is empty. The first piece is at address 0, and all are in order of address. */
struct layout {
	struct linkage linkage;
	struct bytes storage;
	struct piece *pieces;
	size_t count;
	bool described, function_sections, data_sections; /* true of any compiled unit */
};

/* Fails only without memory. */
bool layout_read(struct layout *layout, struct image *image, const struct recorded_region *region);
void layout_free(struct layout *layout);

/* The last piece that starts at or below the address. */
size_t layout_find(const struct layout *layout, uint32_t address);

static inline bool piece_holds(const struct piece *piece, uint32_t address)
{
	return address - piece->address < piece->size;
}

static inline uint32_t piece_move(const struct piece *piece, uint32_t address)
{
	return address + (piece_holds(piece, address) ? piece->shift : piece->shift_after);
}

/* Sets the shifts: these pieces go to `address` in this order, and the rest close the gaps. */
void layout_move(struct layout *layout, const size_t *moved, size_t count, uint32_t address);

#endif
