/*
 * The names by which symbols are shown. Each is the source name, with no more than it takes to tell
 * it from its namesakes: first the source file, then the compiler's suffix, and last a number.
 */
#include <stdarg.h>
#include <stdio.h>

#include "support/base/intern.h"
#include "support/base/text.h"
#include "support/image/symbols.h"

static const char *make_name(struct symbol_table *table, const char *otherwise, const char *format,
			     ...) PRINTF_LIKE(3);

/* A failure shows in `made_names`. */
static const char *make_name(struct symbol_table *table, const char *otherwise, const char *format,
			     ...)
{
	va_list arguments;
	char *name;

	va_start(arguments, format);
	if (vasprintf(&name, format, arguments) < 0)
		name = NULL;
	va_end(arguments);
	if (name && vector_push(&table->made_names, name))
		return name;
	free(name);
	table->made_names.room.failed = true;
	return otherwise;
}

/* A part keeps its suffix, since it is not what a call of the function enters. */
static void give_source_name(struct symbol_table *table, struct symbol *symbol)
{
	const char *linkage = symbol->linkage_name, *stem = linkage, *version;
	struct name_suffix suffix = name_suffix_of(linkage);
	char demangled[MAX_SOURCE_NAME];

	if (*suffix.text && symbol->is_unsized)
		return;
	version = symbol->stub ? strchrnul(linkage, '@') : "";
	if (*suffix.text || *version)
		stem = make_name(table, linkage, "%.*s",
				 (int)((*version ? version : suffix.text) - linkage), linkage);
	if (name_demangle(stem, demangled))
		symbol->source_name = make_name(table, linkage, "%s%s", demangled, version);
	else if (!*version)
		symbol->source_name = stem;
	symbol->is_clone = suffix.is_clone;
	symbol->is_part = suffix.is_part;
	symbol->name = suffix.is_part
			       ? make_name(table, linkage, "%s%s", symbol->source_name, suffix.text)
			       : symbol->source_name;
	table->index[symbol - table->symbols].is_from_lto |= suffix.is_from_lto;
}

struct namesake {
	struct symbol *symbol;
	uint32_t group;	    /* the number of the name that it shares */
	const char *file;   /* "" unless the file is to be shown */
	const char *suffix; /* "" if the name has it already */
};

static bool is_same_place(const struct symbol *a, const struct symbol *b)
{
	return a->address == b->address && a->section == b->section;
}

static int by_group_file_suffix(const void *left, const void *right)
{
	const struct namesake *a = left, *b = right;
	int order = (a->group > b->group) - (a->group < b->group);

	if (!order)
		order = strcmp(a->file, b->file);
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
		symbol->name =
			make_name(table, symbol->name, "%s%s%s%s%s", at->file, *at->file ? ":" : "",
				  symbol->name, needs_suffix ? at->suffix : "", numbered);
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
	qsort(all, count, sizeof(*all), by_group_file_suffix);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && strcmp(all[end].file, all[first].file) == 0)
			end++;
		tell_apart_in_file(table, all + first, end - first);
	}
}

struct namesakes {
	VECTOR_MEMBERS(struct namesake);
};

/* Lists the symbols that share their name, by name. False without memory. */
static bool find_namesakes(struct symbol_table *table, struct namesakes *found)
{
	struct intern_table names = { 0 };
	VECTOR(struct symbol *) firsts = { 0 }; /* by group; NULL once it is listed */
	bool complete = true;

	for (struct symbol *at = table->symbols; complete && at < table->symbols + table->count;
	     at++) {
		uint32_t group = intern(&names, at->name, strlen(at->name));

		if (group >= firsts.count) {
			complete = group != INTERN_FAILED && vector_push(&firsts, at);
			continue;
		}
		if (firsts.items[group])
			(void)vector_push(found,
					  (struct namesake){ firsts.items[group], group, "", "" });
		firsts.items[group] = NULL;
		(void)vector_push(found, (struct namesake){ at, group, "", "" });
	}
	vector_sort(found, by_group_file_suffix);
	intern_clear(&names);
	vector_free(&firsts);
	return complete && !vector_failed(found);
}

bool symbol_table_name(struct symbol_table *table, symbol_file_finder *find_file, void *self)
{
	struct namesakes found = { 0 };
	bool complete;

	for (size_t i = 0; i < table->count; i++)
		give_source_name(table, &table->symbols[i]);
	complete = find_namesakes(table, &found);
	for (size_t first = 0, end = 0; complete && first < found.count; first = end) {
		for (; end < found.count && found.items[end].group == found.items[first].group;
		     end++) {
			struct symbol *symbol = found.items[end].symbol;

			if (table->index[symbol - table->symbols].is_from_lto)
				symbol->file = find_file(self, symbol);
		}
		tell_apart(table, found.items + first, end - first);
	}
	vector_free(&found);
	return complete && !vector_failed(&table->made_names);
}

bool symbol_table_join_lines(struct symbol_table *table)
{
	for (struct symbol *at = table->symbols; at < table->symbols + table->count; at++) {
		char *copy;

		if (!strchr(at->name, '\n'))
			continue;
		copy = (char *)make_name(table, NULL, "%s", at->name);
		if (!copy)
			return false;
		copy[text_make_plain(copy, strlen(copy), TEXT_NAME)] = '\0';
		at->name = copy;
	}
	return true;
}
