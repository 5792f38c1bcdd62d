#include "support/image/symbols.h"

#include <stdlib.h>
#include <string.h>

#include "support/base/bits.h"

static uint64_t end_of(const struct symbol *symbol)
{
	return (uint64_t)symbol->address + symbol->size;
}

/*
 * Ranks the names of one address, so that `buffer` is shown rather than `__bss_start`, and
 * `default_handler` rather than one of its weak aliases.
 */
static int preference(const struct declared_symbol *declared)
{
	const struct symbol *symbol = &declared->symbol;
	bool is_reserved = symbol->name[0] == '_' && symbol->name[1] != 'Z';

	return (symbol->size ? 64 : 0) + (declared->room ? 32 : 0) +
	       (symbol->kind != SYMBOL_LABEL ? 16 : 0) +
	       (declared->global && !symbol->size ? 8 : 0) + (is_reserved ? 0 : 4) +
	       (declared->weak ? 0 : 2) + (declared->global ? 1 : 0);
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
		table->symbols[i].linkage_name = table->symbols[i].source_name =
			declared[i].symbol.name;
		table->symbols[i].table = table;
		table->index[i] = (struct symbol_index){ furthest_end, declared[i].global,
							 declared[i].is_from_lto };
	}
	table->count = count;
}

void symbol_table_free(struct symbol_table *table)
{
	free(table->symbols);
	free(table->index);
	for (size_t i = 0; i < table->made_names.count; i++)
		free(table->made_names.items[i]);
	vector_free(&table->made_names);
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

static bool is_spelt(const struct symbol *symbol, const char *text)
{
	return (*symbol->linkage_name == *text && strcmp(symbol->linkage_name, text) == 0) ||
	       (symbol->name != symbol->linkage_name && strcmp(symbol->name, text) == 0);
}

static enum name_match match_of(const struct symbol *symbol, const struct wanted_name *wanted)
{
	if (is_spelt(symbol, wanted->text))
		return NAME_MATCHES;
	if (symbol->source_name == symbol->linkage_name && !wanted->file && *wanted->text != ':')
		return NAME_DIFFERS;
	return name_match(symbol->source_name, symbol->file, wanted);
}

bool symbol_table_accepts(const struct symbol_table *table, enum name_match match,
			  const struct wanted_name *wanted)
{
	for (size_t i = 0; match == NAME_MATCHES_LOOSELY && i < table->count; i++)
		if (match_of(&table->symbols[i], wanted) == NAME_MATCHES)
			return false;
	return match != NAME_DIFFERS;
}

const struct symbol *symbol_table_next_named(const struct symbol_table *table, const char *name,
					     const struct symbol *previous)
{
	const struct wanted_name wanted = name_wanted(name);

	for (size_t i = previous ? (size_t)(previous - table->symbols) + 1 : 0; i < table->count;
	     i++)
		if (symbol_table_accepts(table, match_of(&table->symbols[i], &wanted), &wanted))
			return &table->symbols[i];
	return NULL;
}

static int fitness(const struct symbol *symbol, const char *name)
{
	const struct symbol_table *table = symbol->table;

	return (strcmp(symbol->linkage_name, name) == 0 ? 8 : 0) + (symbol->is_part ? 0 : 4) +
	       (symbol->is_clone ? 0 : 2) + (table->index[symbol - table->symbols].global ? 1 : 0);
}

const struct symbol *symbol_table_named(const struct symbol_table *table, const char *name)
{
	const struct symbol *best = NULL;

	for (const struct symbol *at = NULL; (at = symbol_table_next_named(table, name, at));)
		if (!best || fitness(at, name) > fitness(best, name))
			best = at;
	return best;
}

bool symbol_is_named(const struct symbol *symbol, const char *name)
{
	const struct symbol_table *table = symbol->table;
	const struct wanted_name wanted = name_wanted(name);

	for (size_t i = count_starting_by(table, symbol->address);
	     i-- && table->symbols[i].address == symbol->address;) {
		const struct symbol *alias = &table->symbols[i];

		if (alias->kind == symbol->kind && alias->size == symbol->size &&
		    alias->section == symbol->section &&
		    symbol_table_accepts(table, match_of(alias, &wanted), &wanted))
			return true;
	}
	return false;
}

bool symbol_is_entered_as(const struct symbol *symbol, const char *name)
{
	return symbol->kind != SYMBOL_OBJECT && (!symbol->is_part || is_spelt(symbol, name));
}
