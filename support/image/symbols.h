/* A program's symbols, completed and ordered for look-up by address. */
#ifndef SUPPORT_IMAGE_SYMBOLS_H
#define SUPPORT_IMAGE_SYMBOLS_H

#include "support/image/image.h"

/* A symbol as the file gives it: assembly code often leaves out the kind and the size. */
struct declared_symbol {
	struct symbol symbol;
	uint32_t room; /* bytes to the end of its section; 0 if it lies in none */
	bool in_code, global;
};

struct symbol_table {
	size_t count;
	struct symbol *symbols; /* by address; of several at one address, the best name first */
	struct symbol_index *index;
	char *joined_names; /* or NULL */
};

/* Reorders `declared`. Leaves the table empty if memory runs out. */
void symbol_table_build(struct symbol_table *table, struct declared_symbol *declared, size_t count);
void symbol_table_free(struct symbol_table *table);

/* Replaces each name that has a newline by a printable one-line copy. False without memory. */
bool symbol_table_join_lines(struct symbol_table *table);

/* The innermost symbol that covers the address. */
const struct symbol *symbol_table_at(const struct symbol_table *table, uint32_t address,
				     bool functions_only);

/* A global symbol wins over a local one of the same name. */
const struct symbol *symbol_table_named(const struct symbol_table *table, const char *name);

#endif
