/* What a debugger needs from DWARF: statements, and the names that are in scope. */
#ifndef SUPPORT_IMAGE_DEBUG_INFO_H
#define SUPPORT_IMAGE_DEBUG_INFO_H

#include "support/image/image.h"

struct statement {
	struct source_line line;
	bool continues_line; /* the statement before it in memory is on the same line */
};

/* False unless a statement starts at exactly this address. Of several, gives the last. */
bool image_statement_at(struct image *image, uint32_t address, struct statement *statement);

/* Where the second statement of a compiled function starts, or else its own address. */
uint32_t image_body_of(struct image *image, const struct symbol *function);

/*
 * Where the first line with code, from `line->line` on, starts: once for each function or inlined
 * call. `line->file` may lack leading folders. On success `line` is the line that was found.
 */
size_t image_line_addresses(struct image *image, struct source_line *line, uint32_t *addresses,
			    size_t room);

/* The inlining depth of a line that has code at this address: 0 in the function itself. */
uint32_t image_depth_of_line(struct image *image, uint32_t address, const struct source_line *line);

/* Finds a source file by the end of its path. */
bool image_find_source(struct image *image, const char *file, struct source_line *found);

/* Where the function's inlined copies are entered. */
size_t image_inlined_copies(struct image *image, const char *name, uint32_t *addresses,
			    size_t room);

/* A running function or inlined call. If `read` is NULL, variables have types but no locations. */
struct activation {
	uint32_t site; /* the address at which to look up scopes */
	uint32_t bias; /* how far above its link-time addresses the image is mapped */
	uint32_t inline_depth;
	uint32_t location; /* the address at which to ask where variables are */
	const uint32_t *gpr;
	uint32_t known; /* bit n is set if gpr[n] is valid */
	uint32_t cfa;	/* the canonical frame address, or 0 */
	bool (*read)(const void *context, uint32_t address, void *to, size_t size);
	const void *context;
};

enum { MAX_COMPUTED_BYTES = 32 };

struct storage {
	enum { STORED_NOWHERE, STORED_IN_MEMORY, STORED_IN_REGISTER, STORED_AS_BYTES } kind;
	uint32_t number; /* the address or the register */
	uint8_t bytes[MAX_COMPUTED_BYTES];
};

struct variable {
	const char *name;
	const struct data_type *type;
	struct storage storage;
	bool is_parameter;
};

/* The parameters and local variables, those of inner blocks first. */
size_t image_locals(struct image *image, const struct activation *activation,
		    struct variable *variables, size_t room);

/* A local variable, or one of the same source file. */
bool image_find_variable(struct image *image, const struct activation *activation, const char *name,
			 struct variable *variable);

/* Enumerators and types are sought in the source file of `site` first, and then in all. */
bool image_find_enumerator(struct image *image, uint32_t site, const char *name,
			   struct variable *variable);
/* The keyword is "struct", "union", "enum", or "" for a typedef. */
const struct data_type *image_find_type(struct image *image, uint32_t site, const char *keyword,
					const char *name);

/* The result type of the function at the address. NULL for void. */
const struct data_type *image_result_type(struct image *image, uint32_t address);
const struct data_type *image_pointer_target(struct image *image, const struct data_type *pointer);

#endif
