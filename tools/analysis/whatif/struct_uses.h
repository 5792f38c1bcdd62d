/* Notes in a sample (sample.h) which data accesses go to a struct, and what those structs hold. */
#ifndef TOOLS_ANALYSIS_WHATIF_STRUCT_USES_H
#define TOOLS_ANALYSIS_WHATIF_STRUCT_USES_H

#include "tools/analysis/common/keyed_vector.h"
#include "tools/analysis/guest/objects.h"
#include "tools/analysis/whatif/sample.h"

/* The `type` of a typed_access is the number of a struct_shape, or one of these. */
#define SHAPE_NONE UINT32_MAX	       /* no struct */
#define SHAPE_UNKNOWN (UINT32_MAX - 1) /* by a pointer to a stack or an untyped heap block */

struct shape_member {
	const char *name; /* or NULL */
	uint32_t offset, size, alignment;
	uint32_t shape; /* of the member, or of its elements; or SHAPE_NONE */
	bool is_bit_field;
};

/* A struct. Those of several compilation units are one if their names and members agree. */
struct struct_shape {
	const char *name;   /* its tag, or NULL */
	const char *object; /* the first variable or heap site that was seen to have one */
	const struct data_type *type;
	uint32_t size;
	VECTOR(struct shape_member) members;
	bool is_overrun; /* an access went past the end of one, in the same heap block */
};

/* The struct's tag, or for one that has none, the name of something of that type. */
static inline const char *shape_name(const struct struct_shape *shape)
{
	return shape->name ? shape->name : shape->object;
}

static inline const struct data_type *innermost_element(const struct data_type *type)
{
	while (type->element)
		type = type->element;
	return type;
}

enum { CACHED_TYPES = 1024 };

/* Zero-initialised is empty. */
struct struct_uses {
	struct guest *guest;
	struct run_sample *sample;
	KEYED_VECTOR(struct struct_shape) shapes;
	KEYED_VECTOR(uint32_t) shapes_of_types; /* numbers plus 1, by a type's address */
	KEYED_VECTOR(struct image *) images; /* the program, and others whose variables were used */
	struct intern_table texts;
	struct cached_type {
		struct data_lookup lookup;
		uint32_t flags, shape, start;
		bool is_array;
	} cached[CACHED_TYPES]; /* by the accessing instruction */
};

/* Call before sample_attach. */
bool struct_uses_attach(struct struct_uses *uses, struct replay *replay, struct run_sample *sample,
			struct error *err);
void struct_uses_free(struct struct_uses *uses);

/* A byte of a struct: at first that of a typed_access, and then in each struct nested there. */
struct struct_place {
	uint32_t shape, offset;
};

/* The member that holds the byte, or NULL for padding. */
const struct shape_member *place_member(const struct struct_uses *uses, struct struct_place place);

/* The same byte in the member's own struct. Its shape is SHAPE_NONE if there is none. */
struct struct_place place_inside(const struct struct_uses *uses, struct struct_place place,
				 const struct shape_member *member);

#endif
