/* A program's symbols, completed and ordered for look-up by address. */
#ifndef SUPPORT_IMAGE_SYMBOLS_H
#define SUPPORT_IMAGE_SYMBOLS_H

#include "support/base/vector.h"
#include "support/image/image.h"
#include "support/image/source_names.h"

/*
 * A symbol as the file gives it: `name` is the linkage name, and assembly code often leaves out the
 * kind and the size.
 */
struct declared_symbol {
	struct symbol symbol;
	uint32_t room; /* bytes to the end of its section; 0 if it lies in none */
	bool in_code, global, weak;
	bool is_from_lto; /* link-time optimisation has merged its source file with others */
};

struct symbol_table {
	size_t count;
	struct symbol *symbols; /* by address; of several at one address, the best name first */
	struct symbol_index {
		uint64_t furthest_end; /* of this symbol and all before it */
		bool global, is_from_lto;
	} * index;
	VECTOR(char *) made_names;
};

/* Reorders `declared`. Leaves the table empty if memory runs out. The table must not move. */
void symbol_table_build(struct symbol_table *table, struct declared_symbol *declared, size_t count);
void symbol_table_free(struct symbol_table *table);

/* The source file of a symbol, without folders; or NULL. */
typedef const char *symbol_file_finder(void *self, const struct symbol *symbol);

/*
 * Gives each symbol its source name and a name of its own to be shown by. `find_file` is asked only
 * where the file's symbols do not tell. False without memory.
 */
bool symbol_table_name(struct symbol_table *table, symbol_file_finder *find_file, void *self);

/* Replaces each name that has a newline by a printable one-line copy. False without memory. */
bool symbol_table_join_lines(struct symbol_table *table);

/* The innermost symbol that covers the address. */
const struct symbol *symbol_table_at(const struct symbol_table *table, uint32_t address,
				     bool functions_only);

/* As image_symbol_named, image_next_named and image_name_matches. */
const struct symbol *symbol_table_named(const struct symbol_table *table, const char *name);
const struct symbol *symbol_table_next_named(const struct symbol_table *table, const char *name,
					     const struct symbol *previous);
bool symbol_table_accepts(const struct symbol_table *table, enum name_match match,
			  const struct wanted_name *wanted);

#endif
