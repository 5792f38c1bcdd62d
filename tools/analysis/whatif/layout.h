/*
 * Where the parts of a program lie as it was linked, and where they would if the linker script
 * named some of them first. A "piece" is a range of addresses that stays in one piece. A "unit" is
 * what one line of a linker script moves: the pieces whose input sections match one pattern.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_LAYOUT_H
#define TOOLS_ANALYSIS_WHATIF_LAYOUT_H

#include "support/image/linkage.h"
#include "tools/analysis/common/keyed_vector.h"

#define NO_UNIT UINT32_MAX

struct unit {
	const char *name;    /* of its first symbol, or else of its input section */
	const char *pattern; /* such as "*(.bss.table)"; NULL if its input section is not known */
	const struct linked_section *section; /* of its first piece */
	uint32_t address;		      /* likewise */
	uint32_t size;
	uint32_t room; /* the most bytes that it can need, with padding */
	bool is_code;
	VECTOR(uint32_t) pieces;
};

enum piece_kind {
	PIECE_CONTENTS,
	PIECE_SECTION_START, /* has no size */
	PIECE_HEAP,	     /* lies after a section, and moves with its end */
	PIECE_FIXED,	     /* lies outside all sections, and reaches up to the next piece */
};

struct piece {
	enum piece_kind kind;
	uint32_t address, size, alignment;
	uint32_t unit; /* or NO_UNIT */
	bool follows;  /* a section's start comes straight after the end of the one before */
};

/* Zero-initialised is empty. */
struct link_layout {
	struct linkage linkage;
	VECTOR(struct piece) pieces; /* in order of address, from 0 */
	KEYED_VECTOR(struct unit) units;
	struct intern_table texts;
	bool is_from_map; /* else the patterns rest on the compiler's options */
};

/* `map_path` may be NULL. Fails only for a map that cannot be read, or is of another program. */
bool layout_read(struct link_layout *layout, struct image *image, const char *map_path,
		 struct error *err);
void layout_free(struct link_layout *layout);

/* What keeps input sections from being known, as a note (notes.h); or NULL. */
const char *layout_caveat(const struct link_layout *layout, bool for_data_too);

/* The number of the last piece that starts at or below the address. */
uint32_t layout_find(const struct link_layout *layout, uint32_t address);

/* NO_UNIT for padding too. */
uint32_t layout_unit_at(const struct link_layout *layout, uint32_t address);

/* Makes the start of a fixed piece a heap. */
void layout_add_heap(struct link_layout *layout, uint32_t piece, uint32_t size);

struct unit_list {
	VECTOR_MEMBERS(uint32_t);
};

/*
 * These move units, in the order of the list, and let the rest close the gaps. They return what is
 * added to the addresses of each piece; the caller frees it.
 */
uint32_t *layout_move_to(const struct link_layout *layout, const struct unit_list *units,
			 uint32_t address);
uint32_t *layout_move_before(const struct link_layout *layout, const struct unit_list *units,
			     uint32_t piece);

#endif
