/*
 * The values of a kernel's description, which are written like C.
 *
 * A path names a member of a structure or a static variable: "base.prio", "cpus[0].current".
 * Pointers are followed. A name may have alternatives, as in "pxContainer|pvContainer", of which
 * the first that the program has counts; || does the same for whole paths. An array without an
 * index stands for each element. The index "cpu" is the number of the core.
 *
 * A term is a path with an optional operator and operand: "flags & 4", "state == WAITING",
 * "words * 4". The operand is a number, an enumerator or "&variable", which equals any address
 * within the variable. A condition joins terms with && and ||.
 */
#ifndef TOOLS_GUEST_OS_EXPRESSION_H
#define TOOLS_GUEST_OS_EXPRESSION_H

#include "support/base/bytes.h"
#include "tools/guest/os/os.h"

enum { PATH_MAX_POINTERS = 3, MAX_WATCHED_WORDS = 8 };

struct os_path {
	const struct data_type *type; /* of what it leads to; NULL for a path that was not given */
	bool is_static;		      /* the first offset is an address */
	uint32_t pointers; /* how many are followed, one after each offset but the last */
	uint32_t offsets[PATH_MAX_POINTERS + 1];
	uint32_t count, stride;	     /* of the elements that it stands for, before any pointer */
	uint32_t cores, core_stride; /* of an array that "cpu" indexes, before any pointer; or 0 */
	uint32_t first_bit, bits;    /* of a bit field */
	uint32_t last_offset;	     /* of the last member, within its own structure */
};

enum os_operator { OS_ITSELF, OS_EQUAL, OS_UNEQUAL, OS_AND, OS_PLUS, OS_TIMES };

struct os_term {
	struct os_path path;
	enum os_operator operation;
	uint32_t operand, span; /* `span` values from `operand` on count as equal */
	bool ends_alternative;	/* in a condition: no && follows */
};

struct os_condition {
	VECTOR_MEMBERS(struct os_term);
};

/* Where names are sought: among the members of `type`, if there is one, and then the variables. */
struct os_scope {
	struct image *image;
	const struct data_type *type;
	/* An alternative of a condition that names what the program lacks is left out. */
	bool is_lenient;
};

/* Each of these takes all of the text, and leaves the result empty if it fails. */
bool os_parse_path(const struct os_scope *scope, const char *text, struct os_path *path,
		   struct error *err);
bool os_parse_term(const struct os_scope *scope, const char *text, struct os_term *term,
		   struct error *err);
bool os_parse_condition(const struct os_scope *scope, const char *text,
			struct os_condition *condition, struct error *err);

/* For "TYPE.member": the structure, named by its tag or a typedef, and the path within it. */
bool os_parse_member(struct image *image, const char *text, const struct data_type **type,
		     struct os_path *path, struct error *err);

/* The words of memory that a result depends on, so that a change is quick to notice. */
struct watched_words {
	uint32_t count;			    /* above MAX_WATCHED_WORDS if there were too many */
	uint32_t values[MAX_WATCHED_WORDS]; /* little-endian, which is only to compare them */
	const uint8_t *places[MAX_WATCHED_WORDS]; /* those beyond the count repeat the last */
};

static inline uint32_t watched_changes(const struct watched_words *words, uint32_t first)
{
	uint32_t changes = 0;

#pragma GCC unroll 4
	for (uint32_t i = first; i < first + MAX_WATCHED_WORDS / 2; i++)
		changes |= load_le32(words->places[i]) ^ words->values[i];
	return changes;
}

/* Every task is asked at every tick, so this has few branches. */
static inline bool watched_words_changed(const struct watched_words *words)
{
	if (!words->count || words->count > MAX_WATCHED_WORDS)
		return words->count;
	return watched_changes(words, 0) || (words->count > MAX_WATCHED_WORDS / 2 &&
					     watched_changes(words, MAX_WATCHED_WORDS / 2));
}

struct os_reading {
	const struct os_guest *guest;
	struct watched_words *watched; /* gets each word that is read; or NULL */
};

/* `base` is the structure's address. These give 0 for an absent path, or where no memory is. */
uint32_t os_path_address(const struct os_reading *reading, const struct os_path *path,
			 uint32_t base, uint32_t element);
uint32_t os_path_value(const struct os_reading *reading, const struct os_path *path, uint32_t base,
		       uint32_t element); /* that of an array or a structure is its address */
uint32_t os_term_value(const struct os_reading *reading, const struct os_term *term, uint32_t base);
bool os_condition_holds(const struct os_reading *reading, const struct os_condition *condition,
			uint32_t base);

/* Reads an array of characters, or what a pointer points to. */
void os_path_text(const struct os_reading *reading, const struct os_path *path, uint32_t base,
		  uint32_t element, char text[OS_NAME_BYTES]);

#endif
