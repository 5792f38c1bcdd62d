/*
 * The names by which symbols are shown. Each is the source name, with no more than it takes to tell
 * it from its namesakes: first the source file, then the compiler's suffix, and last a number.
 */
#include <stdio.h>

#include "support/base/text.h"
#include "support/image/symbols.h"

/* Makes a name last as long as the table. A failure shows in `made_names`. */
static char *keep(struct symbol_table *table, char *name)
{
	if (name && vector_push(&table->made_names, name))
		return name;
	free(name);
	table->made_names.room.failed = true;
	return NULL;
}

/* Joins the texts, up to a NULL. A kernel needs thousands of names, too many for asprintf. */
static const char *join(struct symbol_table *table, const char *const *texts)
{
	size_t size = 1;
	char *name, *end;

	for (const char *const *text = texts; *text; text++)
		size += strlen(*text);
	end = name = keep(table, malloc(size));
	for (const char *const *text = texts; name && *text; text++)
		end = stpcpy(end, *text);
	return name ? name : "";
}

#define JOIN(table, ...) join(table, (const char *const[]){ __VA_ARGS__, NULL })

/* A part keeps its suffix, since it is not what a call of the function enters. */
static void give_source_name(struct symbol_table *table, struct symbol *symbol)
{
	const char *linkage = symbol->linkage_name, *stem = linkage, *stub;
	struct name_suffix suffix = name_suffix_of(linkage);
	char demangled[MAX_SOURCE_NAME];

	if (*suffix.text && symbol->is_unsized)
		return;
	stub = symbol->stub ? strchrnul(linkage, '@') : "";
	if (*suffix.text || *stub)
		stem = keep(table,
			    strndup(linkage, (size_t)((*stub ? stub : suffix.text) - linkage)));
	if (stem && name_demangle(stem, demangled))
		symbol->source_name = JOIN(table, demangled, stub);
	else if (stem && !*stub)
		symbol->source_name = stem;
	symbol->is_clone = suffix.is_clone;
	symbol->is_part = suffix.is_part;
	symbol->name = suffix.is_part ? JOIN(table, symbol->source_name, suffix.text)
				      : symbol->source_name;
	table->index[symbol - table->symbols].is_from_lto |= suffix.is_from_lto;
}

struct namesake {
	struct symbol *symbol;
	const char *file;   /* "" unless the file is to be shown */
	const char *suffix; /* "" if the name has it already */
};

static bool is_same_place(const struct symbol *a, const struct symbol *b)
{
	return a->address == b->address && a->section == b->section;
}

static int by_file_and_suffix(const void *left, const void *right)
{
	const struct namesake *a = left, *b = right;
	int order = strcmp(a->file, b->file);

	if (!order)
		order = strcmp(a->suffix, b->suffix);
	return order ? order : (a->symbol > b->symbol) - (a->symbol < b->symbol);
}

/* Namesakes of one file. The first of several that even their suffixes leave alike has no number.
 */
static void tell_apart_in_file(struct symbol_table *table, struct namesake *all, size_t count)
{
	bool needs_suffix = false;
	uint32_t number = 1;

	for (size_t i = 1; i < count; i++)
		needs_suffix |= !is_same_place(all[0].symbol, all[i].symbol);
	for (struct namesake *at = all; at < all + count; at++) {
		struct symbol *symbol = at->symbol;
		char numbered[16] = "";

		if (at == all || strcmp(at[-1].suffix, at->suffix) != 0)
			number = 1;
		else if (!is_same_place(at[-1].symbol, symbol))
			number++;
		if (number > 1)
			snprintf(numbered, sizeof(numbered), "#%u", (unsigned)number);
		symbol->name = JOIN(table, at->file, *at->file ? ":" : "", symbol->name,
				    needs_suffix ? at->suffix : "", numbered);
	}
}

/* A global symbol has no file. Its own clones and parts are local, but are no other function. */
static bool needs_files(const struct namesake *all, size_t count)
{
	const char *file = NULL;
	bool has_global = false, has_static = false;

	for (const struct namesake *at = all; at < all + count; at++) {
		const struct symbol *symbol = at->symbol;

		if (symbol->file && file && strcmp(symbol->file, file) != 0)
			return true;
		file = symbol->file ? symbol->file : file;
		has_global |= !symbol->file;
		has_static |= symbol->file && !symbol->is_clone && !symbol->is_part;
	}
	return has_global && has_static;
}

static void tell_apart(struct symbol_table *table, struct namesake *all, size_t count)
{
	bool shows_files = needs_files(all, count);

	for (struct namesake *at = all; at < all + count; at++) {
		const struct symbol *symbol = at->symbol;

		if (shows_files && symbol->file)
			at->file = symbol->file;
		if (!symbol->is_part && !symbol->is_unsized)
			at->suffix = name_suffix_of(symbol->linkage_name).text;
	}
	qsort(all, count, sizeof(*all), by_file_and_suffix);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && strcmp(all[end].file, all[first].file) == 0)
			end++;
		tell_apart_in_file(table, all + first, end - first);
	}
}

static uint32_t hash_of(const char *name)
{
	uint32_t hash = 0;

	while (*name)
		hash = 31 * hash + (uint8_t)*name++;
	return hash;
}

/*
 * Chains the symbols of each name. `slots` is a hash table that ends up with the last of each, and
 * `earlier` has each symbol's predecessor. Both number the symbols from 1.
 */
static void chain_namesakes(const struct symbol_table *table, uint32_t *slots, size_t slot_count,
			    uint32_t *earlier)
{
	for (uint32_t i = 0; i < table->count; i++) {
		const char *name = table->symbols[i].name;
		size_t at = (uint32_t)(hash_of(name) * 0x9e3779b9U) % slot_count;

		while (slots[at] && strcmp(table->symbols[slots[at] - 1].name, name) != 0)
			at = (at + 1) % slot_count;
		earlier[i] = slots[at];
		slots[at] = i + 1;
	}
}

bool symbol_table_name(struct symbol_table *table, symbol_file_finder *find_file, void *self)
{
	size_t slot_count = 2 * table->count + 1;
	uint32_t *slots = calloc(slot_count + table->count, sizeof(*slots));
	VECTOR(struct namesake) group = { 0 };
	uint32_t *earlier;
	bool complete;

	if (!slots)
		return false;
	earlier = slots + slot_count;
	for (size_t i = 0; i < table->count; i++)
		give_source_name(table, &table->symbols[i]);
	chain_namesakes(table, slots, slot_count, earlier);
	for (size_t at = 0; at < slot_count; at++) {
		if (!slots[at] || !earlier[slots[at] - 1])
			continue;
		group.count = 0;
		for (uint32_t number = slots[at]; number; number = earlier[number - 1]) {
			struct symbol *symbol = &table->symbols[number - 1];

			if (table->index[number - 1].is_from_lto)
				symbol->file = find_file(self, symbol);
			(void)vector_push(&group, (struct namesake){ symbol, "", "" });
		}
		if (group.count)
			tell_apart(table, group.items, group.count);
	}
	complete = !vector_failed(&group) && !vector_failed(&table->made_names);
	vector_free(&group);
	free(slots);
	return complete;
}

bool symbol_table_join_lines(struct symbol_table *table)
{
	for (struct symbol *at = table->symbols; at < table->symbols + table->count; at++) {
		char *copy;

		if (!strchr(at->name, '\n'))
			continue;
		copy = keep(table, strdup(at->name));
		if (!copy)
			return false;
		copy[text_make_plain(copy, strlen(copy), TEXT_NAME)] = '\0';
		at->name = copy;
	}
	return true;
}
