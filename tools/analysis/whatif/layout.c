/* Looks addresses up in a layout, and moves its pieces. layout_read.c makes one. */
#include "tools/analysis/whatif/layout.h"

#include "support/base/bits.h"

/* What allocators round the start of a heap up to. */
enum { HEAP_ALIGNMENT = 8 };

uint32_t layout_find(const struct link_layout *layout, uint32_t address)
{
	size_t first = 0;

	for (size_t left = layout->pieces.count; left > 1; left -= left / 2)
		if (layout->pieces.items[first + left / 2].address <= address)
			first += left / 2;
	return (uint32_t)first;
}

uint32_t layout_unit_at(const struct link_layout *layout, uint32_t address)
{
	const struct piece *piece = &layout->pieces.items[layout_find(layout, address)];

	return address - piece->address < piece->size ? piece->unit : NO_UNIT;
}

void layout_add_heap(struct link_layout *layout, uint32_t piece, uint32_t size)
{
	struct piece heap = { PIECE_HEAP, layout->pieces.items[piece].address, size, HEAP_ALIGNMENT,
			      .unit = NO_UNIT };

	layout->pieces.items[piece].address += size;
	must_insert(&layout->pieces, piece, heap);
	for (struct unit *unit = layout->units.items; unit < vector_end(&layout->units); unit++)
		for (size_t i = 0; i < unit->pieces.count; i++)
			unit->pieces.items[i] += unit->pieces.items[i] >= piece;
}

static uint32_t round_up(uint32_t value, uint32_t alignment)
{
	return (value + alignment - 1) & -alignment;
}

struct linking {
	const struct link_layout *layout;
	uint32_t *shifts;
	bool *is_moved;	 /* by unit */
	uint32_t cursor; /* the linker's location counter */
};

static void put_piece(struct linking *linking, uint32_t number)
{
	const struct piece *piece = &linking->layout->pieces.items[number];

	linking->cursor = round_up(linking->cursor, piece->alignment);
	linking->shifts[number] = linking->cursor - piece->address;
	linking->cursor += piece->size;
}

static void put_units(struct linking *linking, const struct unit_list *units)
{
	for (size_t i = 0; i < units->count; i++) {
		const struct unit *unit = &linking->layout->units.items[units->items[i]];

		for (size_t j = 0; j < unit->pieces.count; j++)
			put_piece(linking, unit->pieces.items[j]);
	}
}

static void put_in_place(struct linking *linking, uint32_t number)
{
	const struct piece *piece = &linking->layout->pieces.items[number];

	if (piece->kind == PIECE_HEAP)
		linking->shifts[number] = round_up(linking->cursor, piece->alignment) -
					  round_up(piece->address, piece->alignment);
	if (piece->kind == PIECE_SECTION_START && !piece->follows)
		linking->cursor = piece->address;
	if (piece->kind == PIECE_SECTION_START ||
	    (piece->kind == PIECE_CONTENTS &&
	     (piece->unit == NO_UNIT || !linking->is_moved[piece->unit])))
		put_piece(linking, number);
}

/* The units go before the piece `before`, or to `address` if there is no such piece. */
static uint32_t *move_units(const struct link_layout *layout, const struct unit_list *units,
			    uint32_t before, uint32_t address)
{
	struct linking linking = { layout, must_calloc(layout->pieces.count, sizeof(uint32_t)),
				   must_calloc(layout->units.count, sizeof(bool)), address };

	for (size_t i = 0; i < units->count; i++)
		linking.is_moved[units->items[i]] = true;
	if (before >= layout->pieces.count)
		put_units(&linking, units);
	for (uint32_t i = 0; i < layout->pieces.count; i++) {
		if (i == before)
			put_units(&linking, units);
		put_in_place(&linking, i);
	}
	free(linking.is_moved);
	return linking.shifts;
}

uint32_t *layout_move_to(const struct link_layout *layout, const struct unit_list *units,
			 uint32_t address)
{
	return move_units(layout, units, UINT32_MAX, address);
}

uint32_t *layout_move_before(const struct link_layout *layout, const struct unit_list *units,
			     uint32_t piece)
{
	return move_units(layout, units, piece, 0);
}

void layout_free(struct link_layout *layout)
{
	for (size_t i = 0; i < layout->units.count; i++)
		vector_free(&layout->units.items[i].pieces);
	keyed_free(&layout->units);
	vector_free(&layout->pieces);
	intern_clear(&layout->texts);
	linkage_free(&layout->linkage);
}
