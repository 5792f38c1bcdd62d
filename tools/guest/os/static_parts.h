/* The parts of a program's static variables: each variable, its members and its elements. */
#ifndef TOOLS_GUEST_OS_STATIC_PARTS_H
#define TOOLS_GUEST_OS_STATIC_PARTS_H

#include "tools/guest/os/os.h"

struct typed_part {
	uint32_t address;
	const struct data_type *type;
};

struct typed_parts {
	VECTOR_MEMBERS(struct typed_part);
};

struct type_filter {
	bool (*accepts)(const void *self, const struct data_type *type);
	const void *self;
};

/* Appends the outermost parts that the filter accepts: of one value, or of every variable. */
void find_parts(struct typed_parts *parts, const struct type_filter *filter,
		struct typed_part whole);
void find_static_parts(struct typed_parts *parts, const struct type_filter *filter,
		       struct image *image);

/* Whether two structures are the same, even if different source files describe them. */
bool is_same_structure(const struct data_type *a, const struct data_type *b);

/*
 * Finds the outermost part that starts at the address, and that is no array unless `type` is
 * given, in which case it must be that structure. Gives its name, such as "ports[1].lock". False
 * if there is none.
 */
bool name_static_part(struct image *image, uint32_t address, const struct data_type *type,
		      char name[OS_NAME_BYTES]);

/* Whether no variable's type says what lies at the address, as in a heap or an array of numbers. */
bool is_untyped_memory(struct image *image, uint32_t address);

#endif
