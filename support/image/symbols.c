#include "support/image/symbols.h"

#include <stdlib.h>
#include <string.h>

#include "support/base/bits.h"
#include "support/base/text.h"

struct symbol_index {
	uint64_t furthest_end; /* of this symbol and all before it */
	bool global;
};

static uint64_t end_of(const struct symbol *symbol)
{
	return (uint64_t)symbol->address + symbol->size;
}

/* Ranks the names of one address, so that `buffer` is shown rather than `__bss_start`. */
static int preference(const struct declared_symbol *declared)
{
	return (declared->symbol.size ? 16 : 0) + (declared->room ? 8 : 0) +
	       (declared->symbol.kind != SYMBOL_LABEL ? 4 : 0) + (declared->global ? 2 : 0) +
	       (declared->symbol.name[0] != '_' ? 1 : 0);
}

static int by_address_then_preference(const void *left, const void *right)
{
	const struct declared_symbol *a = left, *b = right;

	if (a->symbol.address != b->symbol.address)
		return a->symbol.address < b->symbol.address ? -1 : 1;
	if (preference(a) != preference(b))
		return preference(b) - preference(a);
	return strcmp(a->symbol.name, b->symbol.name);
}

/* Symbols in no section are constants, and do not end the symbol before them. */
static void limit_room_to_next_symbol(struct declared_symbol *declared, size_t count)
{
	uint64_t here = UINT64_MAX, next = UINT64_MAX;

	for (size_t i = count; i--;) {
		if (!declared[i].room)
			continue;
		if (declared[i].symbol.address != here) {
			next = here;
			here = declared[i].symbol.address;
		}
		declared[i].room = (uint32_t)min_u64(declared[i].room, next - here);
	}
}

static void infer_sizes_and_kinds(struct declared_symbol *declared, size_t count)
{
	uint64_t enclosing_end = 0; /* of the functions and objects so far */

	limit_room_to_next_symbol(declared, count);
	for (size_t i = 0; i < count; i++) {
		struct symbol *symbol = &declared[i].symbol;
		bool enclosed = symbol->address < enclosing_end;

		symbol->is_unsized = !symbol->size;
		if (!symbol->size)
			symbol->size = (uint32_t)min_u64(declared[i].room,
							 enclosed ? enclosing_end - symbol->address
								  : UINT32_MAX);
		if (symbol->kind == SYMBOL_LABEL && declared[i].in_code && !enclosed)
			symbol->kind = SYMBOL_FUNCTION;
		if (symbol->kind != SYMBOL_LABEL)
			enclosing_end = max_u64(enclosing_end, end_of(symbol));
	}
}

void symbol_table_build(struct symbol_table *table, struct declared_symbol *declared, size_t count)
{
	uint64_t furthest_end = 0;

	if (!count)
		return;
	table->symbols = calloc(count, sizeof(*table->symbols));
	table->index = calloc(count, sizeof(*table->index));
	if (!table->symbols || !table->index)
		return;
	qsort(declared, count, sizeof(*declared), by_address_then_preference);
	infer_sizes_and_kinds(declared, count);
	for (size_t i = 0; i < count; i++) {
		furthest_end = max_u64(furthest_end, end_of(&declared[i].symbol));
		table->symbols[i] = declared[i].symbol;
		table->index[i] = (struct symbol_index){ furthest_end, declared[i].global };
	}
	table->count = count;
}

void symbol_table_free(struct symbol_table *table)
{
	free(table->symbols);
	free(table->index);
	free(table->joined_names);
}

bool symbol_table_join_lines(struct symbol_table *table)
{
	size_t size = 0;
	char *copy;

	for (size_t i = 0; i < table->count; i++)
		if (strchr(table->symbols[i].name, '\n'))
			size += strlen(table->symbols[i].name) + 1;
	if (!size)
		return true;
	copy = table->joined_names = malloc(size);
	for (size_t i = 0; copy && i < table->count; i++) {
		const char **name = &table->symbols[i].name;

		if (!strchr(*name, '\n'))
			continue;
		size = strlen(*name);
		*name = memcpy(copy, *name, size);
		copy += text_make_plain(copy, size, TEXT_NAME);
		*copy++ = '\0';
	}
	return copy != NULL;
}

static size_t count_starting_by(const struct symbol_table *table, uint32_t address)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->symbols[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct symbol *symbol_table_at(const struct symbol_table *table, uint32_t address,
				     bool functions_only)
{
	const struct symbol *best = NULL;

	for (size_t i = count_starting_by(table, address);
	     i-- && table->index[i].furthest_end > address;) {
		const struct symbol *symbol = &table->symbols[i];

		if (best && symbol->address < best->address)
			break;
		if (address < end_of(symbol) &&
		    (!functions_only || symbol->kind == SYMBOL_FUNCTION))
			best = symbol;
	}
	return best;
}

const struct symbol *symbol_table_named(const struct symbol_table *table, const char *name)
{
	const struct symbol *first_local = NULL;

	for (size_t i = 0; i < table->count; i++) {
		if (strcmp(table->symbols[i].name, name) != 0)
			continue;
		if (table->index[i].global)
			return &table->symbols[i];
		if (!first_local)
			first_local = &table->symbols[i];
	}
	return first_local;
}
