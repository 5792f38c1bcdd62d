/*
 * For mprofiler --place: the addresses of a program's functions and objects as linked, and as they
 * would be if a linker script moved some of them to another memory region.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_LAYOUT_H
#define TOOLS_ANALYSIS_WHATIF_LAYOUT_H

#include "support/base/bytes.h"
#include "support/base/vector.h"
#include "support/image/linkage.h"
#include "support/trace/context.h"

/* Why a linker script fragment cannot move a symbol to the region. */
enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_IRRELEVANT, /* no symbol, there already, or writable while the region is not */
	OBSTACLE_NO_SECTION,
	OBSTACLE_OUT_OF_REACH,
	OBSTACLE_STARTUP,
};

/* An entry is a symbol or, with no size, the start or end of an output section. */
struct layout_entry {
	uint32_t address, size;
	const char *name;	/* the linkage name; NULL for a start or end */
	const char *shown_name; /* without a file, as statics of one name move together */
	bool is_function;
	const struct linked_section *section; /* of a symbol */
	enum obstacle obstacle;
	bool used_at_startup;
	uint32_t alignment;   /* as far as the linked image tells */
	uint32_t room;	      /* the most bytes that it can need, with padding */
	uint32_t section_gap; /* of a section's start, from the end of the one before */
	bool ends_section;
	uint32_t shift, shift_after; /* added to its addresses, and to the gap after it */
};

/* Zero-initialised is empty. The entries are in order of address, and the first is at 0. */
struct link_layout {
	struct linkage linkage;
	VECTOR(struct layout_entry) entries;
	bool described, function_sections, data_sections; /* see note_own_sections in layout.c */
};

void layout_read(struct link_layout *layout, struct image *image,
		 const struct recorded_region *region);
void layout_free(struct link_layout *layout);

/* The index of the last entry that starts at or below the address. */
size_t layout_find(const struct link_layout *layout, uint32_t address);

static inline bool entry_holds(const struct layout_entry *entry, uint32_t address)
{
	return address - entry->address < entry->size;
}

static inline uint32_t entry_move(const struct layout_entry *entry, uint32_t address)
{
	return address + (entry_holds(entry, address) ? entry->shift : entry->shift_after);
}

/* Sets the shifts: these entries go to `address` in this order, and the rest close the gaps. */
void layout_move(struct link_layout *layout, const size_t *moved, size_t count, uint32_t address);

#endif
