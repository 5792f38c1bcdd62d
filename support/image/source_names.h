/*
 * Names as the source has them. A "linkage name" is a symbol's spelling in the file: mangled, and
 * with the suffixes that the compiler adds, as in "_Z3mixii.constprop.0". Its "source name" is
 * "mix(int, int)".
 */
#ifndef SUPPORT_IMAGE_SOURCE_NAMES_H
#define SUPPORT_IMAGE_SOURCE_NAMES_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_SOURCE_NAME = 8192 };

struct name_suffix {
	const char *text; /* the end of the linkage name; "" if it has no suffix */
	bool is_clone, is_part;
	bool is_from_lto; /* of a static that link-time optimisation has renamed */
};

struct name_suffix name_suffix_of(const char *linkage_name);

/* Demangles a C++ or Rust name that has no suffix. False for any other, or for a huge result. */
bool name_demangle(const char *mangled, char source_name[MAX_SOURCE_NAME]);

/* What a user has typed for a function or variable: [FILE:]NAME. */
struct wanted_name {
	const char *text;
	const char *file; /* without folders, and not terminated; or NULL */
	size_t file_length;
	const char *name;
};

struct wanted_name name_wanted(const char *text);

/* A loose match leaves out outer scopes, or names a file that cannot be checked. */
enum name_match { NAME_DIFFERS, NAME_MATCHES_LOOSELY, NAME_MATCHES };

/*
 * The wanted name may lack blanks, parameters, template arguments and ABI tags. `file` is where the
 * thing is defined, without folders, or NULL if that is not known.
 */
enum name_match name_match(const char *source_name, const char *file,
			   const struct wanted_name *wanted);

/* For a name as it is shown, such as "a.c:state.x", where its symbol is not at hand. */
bool name_answers_to(const char *shown, const char *text);

/* The length of the first name in a list that has commas between names, and within "f(a, b)". */
size_t name_length_in_list(const char *list);

#endif
