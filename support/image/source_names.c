#include "support/image/source_names.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

/* Whether the text after a dot is this word, up to the next dot. */
static bool is_word(const char *text, const char *word)
{
	return *text == *word && starts_with(text, word) && strchr(".", text[strlen(word)]);
}

static bool is_number(const char *text)
{
	const char *end = text;

	while (isdigit((unsigned char)*end))
		end++;
	return end != text && (!*end || *end == '.');
}

/* Takes known words only, from the end, as Rust and assembly have dots in their own names. */
struct name_suffix name_suffix_of(const char *linkage_name)
{
	struct name_suffix suffix = { .text = strchr(linkage_name, '\0') };
	const char *dot;

	for (; (dot = memrchr(linkage_name, '.', (size_t)(suffix.text - linkage_name))) &&
	       dot != linkage_name;
	     suffix.text = dot) {
		const char *word = dot + 1;

		if (is_number(word))
			continue;
		if (is_word(word, "constprop") || is_word(word, "isra") || is_word(word, "clone"))
			suffix.is_clone = true;
		else if (is_word(word, "part") || is_word(word, "cold"))
			suffix.is_part = true;
		else if (is_word(word, "lto_priv"))
			suffix.is_from_lto = true;
		else if (!is_word(word, "localalias") && !is_word(word, "llvm"))
			break;
	}
	return suffix;
}

struct demangled {
	char *text;
	size_t length;
	jmp_buf too_long;
};

/* Back-references let a short name stand for an endless one, so the demangler has to be stopped. */
static void append(const char *piece, size_t length, void *self)
{
	struct demangled *to = self;

	if (length >= MAX_SOURCE_NAME - to->length)
		longjmp(to->too_long, 1);
	memcpy(to->text + to->length, piece, length);
	to->length += length;
	to->text[to->length] = '\0';
}

/* Rust comes first, since its older names are valid C++ names too. */
bool name_demangle(const char *mangled, char source_name[MAX_SOURCE_NAME])
{
	struct demangled to;

	if (mangled[0] != '_' || (mangled[1] != 'Z' && mangled[1] != 'R'))
		return false;
	to.text = source_name;
	to.length = 0;
	if (setjmp(to.too_long))
		return false;
	if (rust_demangle_callback(mangled, 0, append, &to))
		return to.length > 0;
	to.length = 0;
	return cplus_demangle_v3_callback(mangled, DMGL_PARAMS | DMGL_RET_DROP, append, &to) &&
	       to.length > 0;
}

struct wanted_name name_wanted(const char *text)
{
	struct wanted_name wanted = { .text = text, .name = text };
	const char *colon = text + strcspn(text, ":(<[");
	const char *slash;

	if (*colon != ':' || colon == text || colon[1] == ':')
		return wanted;
	slash = memrchr(text, '/', (size_t)(colon - text));
	wanted.file = slash ? slash + 1 : text;
	wanted.file_length = (size_t)(colon - wanted.file);
	wanted.name = colon + 1;
	return wanted;
}

/* Just past the bracket that closes the one at `open`, or NULL, as for that of "operator<". */
static const char *after_brackets(const char *open)
{
	char close = (char)(*open == '(' ? ')' : *open == '<' ? '>' : ']');
	size_t depth = 0;

	for (const char *at = open; *at; at++)
		if (*at == *open)
			depth++;
		else if (*at == close && at[-1] != '-' && !--depth)
			return at + 1;
	return NULL;
}

/* Past the part of a source name that a user may leave out; or NULL if none starts here. */
static const char *after_optional(const char *at, const char *wanted)
{
	const char *end;

	if (*at == '<' || starts_with(at, "[abi:"))
		return after_brackets(at);
	if (starts_with(at, "::<")) /* Rust's type arguments */
		return after_brackets(at + 2);
	if (starts_with(at, " const") && (!*wanted || *wanted == ':'))
		return at + strlen(" const");
	if (!*wanted && (strcmp(at, " &") == 0 || strcmp(at, " &&") == 0))
		return strchr(at, '\0');
	end = *at == '(' ? after_brackets(at) : NULL;
	return end && *end != '(' ? end : NULL;
}

static bool is_spelling_of(const char *source, const char *wanted)
{
	for (size_t matched = 0; source;) {
		wanted += strspn(wanted, " ");
		if (*source == *wanted && !starts_with(source, "::<")) {
			if (!*source)
				return true;
			source++, wanted++, matched++;
		} else if (starts_with(source, "::<") && starts_with(wanted, "::<")) {
			source += 2, wanted += 2;
		} else if (matched && after_optional(source, wanted)) {
			source = after_optional(source, wanted);
		} else {
			source = *source == ' ' ? source + 1 : NULL;
		}
	}
	return false;
}

static enum name_match match_in_scopes(const char *source, const char *wanted)
{
	if (!strpbrk(source, ":(<[ "))
		return strcmp(source, wanted + (starts_with(wanted, "::") ? 2 : 0)) ? NAME_DIFFERS
										    : NAME_MATCHES;
	if (starts_with(wanted, "::"))
		return is_spelling_of(source, wanted + 2) ? NAME_MATCHES : NAME_DIFFERS;
	if (is_spelling_of(source, wanted))
		return NAME_MATCHES;
	for (const char *at = source; at && *at;) {
		if (starts_with(at, "::") && is_spelling_of(at + 2, wanted))
			return NAME_MATCHES_LOOSELY;
		at = strchr("(<", *at) ? after_brackets(at) : at + 1;
	}
	return NAME_DIFFERS;
}

enum name_match name_match(const char *source_name, const char *file,
			   const struct wanted_name *wanted)
{
	enum name_match match = match_in_scopes(source_name, wanted->name);

	if (match == NAME_DIFFERS || !wanted->file)
		return match;
	if (!file)
		return NAME_MATCHES_LOOSELY;
	return strncmp(file, wanted->file, wanted->file_length) == 0 && !file[wanted->file_length]
		       ? match
		       : NAME_DIFFERS;
}

/* A prefix without a dot is no file, as in "stack:main". */
bool name_answers_to(const char *shown, const char *text)
{
	const struct wanted_name own = name_wanted(shown), wanted = name_wanted(text);
	bool has_file = own.file && memchr(own.file, '.', own.file_length);

	return match_in_scopes(shown, text) != NAME_DIFFERS ||
	       (has_file && !wanted.file && match_in_scopes(own.name, text) != NAME_DIFFERS);
}

size_t name_length_in_list(const char *list)
{
	const char *at = list;

	while (*at && *at != ',')
		at = strchr("(<", *at) && after_brackets(at) ? after_brackets(at) : at + 1;
	return (size_t)(at - list);
}
