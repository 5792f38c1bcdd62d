/* Lists of the members that a snapshot holds. */
#ifndef SUPPORT_BASE_FIELD_H
#define SUPPORT_BASE_FIELD_H

#include <stddef.h>
#include <stdint.h>

enum field_kind { FIELD_NUMBERS, FIELD_EVENT };

/* Snapshots know a field by its name, which must therefore never change. */
struct field {
	const char *name; /* NULL ends a list */
	enum field_kind kind;
	size_t offset;
	size_t width, count; /* integers of 1, 2, 4 or 8 bytes */
	uint64_t most;	     /* a snapshot with a larger value is refused as damaged */
};

#define MEMBER_OF(type, member) (((type *)0)->member)

/* clang-format off */
/* For a member that is unsafe above `most`, such as an index, a length or an enum. */
#define BOUNDED_FIELD(type, member, most) \
	{ #member, FIELD_NUMBERS, offsetof(type, member), sizeof(MEMBER_OF(type, member)), 1, most }
#define FIELD(type, member) BOUNDED_FIELD(type, member, UINT64_MAX)
#define FLAG_FIELD(type, member) BOUNDED_FIELD(type, member, 1)
#define ARRAY_FIELD(type, member) NAMED_ARRAY_FIELD(#member, type, member)
/* For a member that has been renamed since snapshots were first written with it. */
#define NAMED_ARRAY_FIELD(name, type, member) \
	{ name, FIELD_NUMBERS, offsetof(type, member), sizeof(MEMBER_OF(type, member)[0]), \
	  sizeof(MEMBER_OF(type, member)) / sizeof(MEMBER_OF(type, member)[0]), UINT64_MAX }
/* A struct event: whether and when it is due. */
#define EVENT_FIELD(type, member) { #member, FIELD_EVENT, offsetof(type, member), 0, 1, 0 }
/* clang-format on */

#endif
