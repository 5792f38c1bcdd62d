/*
 * Finds the order of a struct's fields that touches fewest lines. A "field" is a member, or a run
 * of bit-fields. A "visit" is the accesses to one instance that come close together.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_FIELD_LAYOUT_H
#define TOOLS_ANALYSIS_WHATIF_FIELD_LAYOUT_H

#include "tools/analysis/whatif/field_pins.h"

enum { MOST_FIELDS = 128 };

struct field_set {
	uint64_t words[MOST_FIELDS / 64];
};

static inline bool field_set_has(const struct field_set *set, uint32_t field)
{
	return set->words[field / 64] >> field % 64 & 1;
}

static inline void field_set_add(struct field_set *set, uint32_t field)
{
	set->words[field / 64] |= UINT64_C(1) << field % 64;
}

/* Visits that touch the same fields of instances that start at the same offset in a line. */
struct visit_pattern {
	struct field_set fields;
	uint32_t line_offset;
	uint64_t count;
};

struct struct_field {
	uint32_t first_member, member_count;
	uint32_t offset, size, alignment; /* as recorded */
	bool has_bits;
};

struct field_layout {
	uint8_t order[MOST_FIELDS];    /* the numbers of the fields */
	uint32_t offsets[MOST_FIELDS]; /* by the number of the field */
	uint32_t padding;	       /* bytes to add, so that the struct keeps its size */
	uint64_t lines;		       /* that all visits touch */
};

/* Zero-initialised is empty. */
struct struct_fields {
	VECTOR(struct struct_field) fields;
	VECTOR(uint8_t) field_of_member;
	uint32_t first_free, end_free; /* the other fields must stay where they are */
	uint32_t size;		       /* without what an alignment attribute adds */
	uint32_t alignment;
	KEYED_VECTOR(struct visit_pattern) patterns;
	uint64_t visits;
};

/* Fails, with a clause that gives the cause, if the fields cannot be laid out anew. */
bool struct_fields_read(struct struct_fields *fields, const struct struct_shape *shape,
			const struct field_pins *pins, struct error *why);
void struct_fields_free(struct struct_fields *fields);

void struct_fields_add_visit(struct struct_fields *fields, struct field_set touched,
			     uint32_t line_offset);

/* Call these after the last visit. */
struct field_layout field_layout_recorded(const struct struct_fields *fields, uint32_t line_bytes);
struct field_layout field_layout_best(struct struct_fields *fields, uint32_t line_bytes);

#endif
