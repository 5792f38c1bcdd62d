#include "tools/machine/board/svd_elements.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "support/base/bits.h"
#include "support/host/text_file.h"

enum { MAX_SVD_BYTES = 64 << 20, MAX_STEPS = 1 << 27, MAX_BASES = 16, MAX_DIM = 1 << 16 };

#define TEXT(tag, text) text,
static const char *const tag_names[] = { SVD_TAGS(TEXT) NULL };

struct scoped_name {
	const struct xml_element *scope;
	char name[120];
};

void svd_fail(struct svd_file *file, const struct xml_element *element, const char *format, ...)
{
	struct error problem;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(problem.message, sizeof(problem.message), format, arguments);
	va_end(arguments);
	import_locate(&file->importer, ":%" PRIu32, element->line);
	import_fail(&file->importer, "%s", problem.message);
}

bool svd_step(struct svd_file *file, const struct xml_element *element)
{
	if (++file->steps > MAX_STEPS)
		svd_fail(file, element,
			 "the file's arrays and derived parts are too many to expand");
	return !file->importer.failed;
}

static bool is_part(const struct xml_element *element)
{
	return element->tag == SVD_PERIPHERAL || element->tag == SVD_CLUSTER ||
	       element->tag == SVD_REGISTER || element->tag == SVD_FIELD;
}

/* The part that holds this one, or the device. */
static const struct xml_element *scope_of(const struct xml_element *part)
{
	do
		part = part->parent;
	while (part->parent && !is_part(part));
	return part;
}

/* Returns the size of the key. */
static size_t make_key(struct scoped_name *key, const struct xml_element *scope, const char *name,
		       size_t length)
{
	length = min_u64(length, sizeof(key->name));
	key->scope = scope;
	memcpy(key->name, name, length);
	return offsetof(struct scoped_name, name) + length;
}

const struct xml_element *svd_member(const struct svd_file *file, const struct xml_element *scope,
				     const char *name, size_t length)
{
	struct scoped_name key;
	uint32_t number =
		intern_find(&file->scoped_names, &key, make_key(&key, scope, name, length));

	return number == INTERN_FAILED ? NULL : file->parts.items[number];
}

static const char *name_of(const struct xml_element *part)
{
	const struct xml_element *name = xml_child(part, SVD_NAME);

	return name ? name->text : NULL;
}

static void index_part(struct svd_file *file, const struct xml_element *part)
{
	const char *name = name_of(part);
	struct scoped_name key;
	const uint32_t number = intern(&file->scoped_names, &key,
				       make_key(&key, scope_of(part), name, strlen(name)));

	if (number == INTERN_FAILED ||
	    (number == file->parts.count && !vector_push(&file->parts, part)))
		svd_fail(file, part, "out of memory");
}

static const struct xml_element *next_in_file(const struct xml_element *element)
{
	if (element->first_child)
		return element->first_child;
	while (element && !element->next)
		element = element->parent;
	return element ? element->next : NULL;
}

void svd_open(struct svd_file *file, struct config *config, const char *path, struct error *err)
{
	const struct xml_request request = { path, "derivedFrom", tag_names };
	char *text = text_file_read(path, "SVD file", MAX_SVD_BYTES, err);
	bool has_bases = false, has_derived_field = false;

	*file = (struct svd_file){ .importer = importer_start(config, path, err) };
	file->device = text ? xml_parse(text, &request, &file->elements, err) : NULL;
	free(text);
	file->importer.failed |= !file->device;
	if (file->device &&
	    (file->device->tag != SVD_DEVICE || !xml_child(file->device, SVD_PERIPHERALS)))
		import_fail(&file->importer,
			    "this is no SVD file: it has no <device> with <peripherals>");
	for (const struct xml_element *at = file->device; at && !file->importer.failed;
	     at = next_in_file(at)) {
		if (is_part(at) && !name_of(at))
			svd_fail(file, at, "this %s has no name", tag_names[at->tag]);
		has_bases |= at->attribute != NULL;
		has_derived_field |= at->attribute && at->tag == SVD_FIELD;
	}
	/* Most parts are fields, which only a derived field looks up. */
	for (const struct xml_element *at = file->device; at && has_bases && !file->importer.failed;
	     at = next_in_file(at))
		if (is_part(at) && (at->tag != SVD_FIELD || has_derived_field))
			index_part(file, at);
}

void svd_close(struct svd_file *file)
{
	arena_free(&file->elements);
	intern_clear(&file->scoped_names);
	vector_free(&file->parts);
}

/* Follows a path such as "TIMER0.CHANNEL.LOAD". A derived peripheral has its base's members too. */
static const struct xml_element *follow_path(const struct svd_file *file,
					     const struct xml_element *scope, const char *path)
{
	while (scope && *path) {
		size_t length = strcspn(path, ".");
		const struct xml_element *member = svd_member(file, scope, path, length);

		if (!member && scope->attribute && scope->parent)
			member = svd_member(file,
					    svd_member(file, scope_of(scope), scope->attribute,
						       strlen(scope->attribute)),
					    path, length);
		scope = member;
		path += length + (path[length] == '.');
	}
	return scope;
}

const struct xml_element *svd_base(struct svd_file *file, const struct xml_element *part)
{
	if (!part->attribute || !part->attribute[0] || !is_part(part))
		return NULL;
	for (const struct xml_element *scope = part; scope->parent;) {
		const struct xml_element *base =
			follow_path(file, scope = scope_of(scope), part->attribute);

		if (base && base != part)
			return base;
	}
	svd_fail(file, part, "derivedFrom names \"%.80s\", which the file does not define",
		 part->attribute);
	return NULL;
}

const struct xml_element *svd_property(struct svd_file *file, const struct xml_element *part,
				       enum svd_tag tag)
{
	if (part && !part->attribute && !xml_has_child(part, tag))
		return NULL;
	for (uint32_t bases = 0; part && svd_step(file, part); part = svd_base(file, part)) {
		for (const struct xml_element *at = part->first_child; at;
		     at = at->next, file->steps++)
			if (at->tag == tag)
				return at;
		if (bases++ == MAX_BASES) {
			svd_fail(file, part,
				 "derivedFrom leads in a circle, or through over %d parts",
				 MAX_BASES);
			break;
		}
	}
	return NULL;
}

const char *svd_text(struct svd_file *file, const struct xml_element *part, enum svd_tag tag,
		     const char *otherwise)
{
	const struct xml_element *property = svd_property(file, part, tag);

	return property && property->text ? property->text : otherwise;
}

/* A scaledNonNegativeInteger: decimal, 0x and hexadecimal, or # and binary, then k, M, G or T. */
static bool parse_number(const char *text, uint64_t *number)
{
	static const char scales[] = "kmgt";
	const char *scale;
	char *end;
	int base = 10;

	text += *text == '+';
	if (*text == '#' || (*text == '0' && tolower((unsigned char)text[1]) == 'b')) {
		text += *text == '#' ? 1 : 2;
		base = 2;
	} else if (*text == '0' && tolower((unsigned char)text[1]) == 'x') {
		base = 16;
	}
	*number = strtoull(text, &end, base);
	scale = *end ? strchr(scales, tolower((unsigned char)*end)) : NULL;
	if (scale && *number <= UINT16_MAX) {
		*number <<= 10 * (scale - scales + 1);
		end++;
	}
	return isdigit((unsigned char)*text) && !*end;
}

uint64_t svd_number(struct svd_file *file, const struct xml_element *part, enum svd_tag tag,
		    uint64_t otherwise)
{
	const struct xml_element *property = svd_property(file, part, tag);
	uint64_t number;

	if (!property || !property->text)
		return otherwise;
	if (parse_number(property->text, &number))
		return number;
	svd_fail(file, property, "<%s> must be a number, not \"%.80s\"", tag_names[tag],
		 property->text);
	return otherwise;
}

uint64_t svd_address(struct svd_file *file, const struct xml_element *part, enum svd_tag tag)
{
	uint64_t number = svd_number(file, part, tag, UINT64_MAX);

	if (number <= UINT32_MAX)
		return number;
	svd_fail(file, part, "this %s needs a <%s> of at most 0xffffffff", tag_names[part->tag],
		 tag_names[tag]);
	return 0;
}

/* A part that is derived from an array is one only if its name has a place for the index. */
uint32_t svd_count(struct svd_file *file, const struct xml_element *part)
{
	uint64_t count =
		xml_child(part, SVD_DIM) || (part->attribute && strstr(name_of(part), "%s"))
			? svd_number(file, part, SVD_DIM, 1)
			: 1;

	if (count <= MAX_DIM)
		return (uint32_t)count;
	svd_fail(file, part, "<dim> cannot be over %d", MAX_DIM);
	return 0;
}

uint64_t svd_displacement(struct svd_file *file, const struct xml_element *part, uint32_t index)
{
	return index ? index * svd_address(file, part, SVD_DIM_INCREMENT) : 0;
}

/* <dimIndex> is a range of numbers, a range of letters, or a list. */
static struct svd_name index_text(const char *indexes, uint32_t index)
{
	const bool is_range = strchr(indexes, '-') && !strchr(indexes, ',');
	struct svd_name text;

	if (is_range && isalpha((unsigned char)indexes[0]) && index < 26) {
		snprintf(text.text, sizeof(text.text), "%c", (int)(indexes[0] + index));
		return text;
	}
	snprintf(text.text, sizeof(text.text), "%llu",
		 (is_range ? strtoull(indexes, NULL, 10) : 0) + index);
	for (; index && indexes; index--)
		indexes = strchr(indexes, ',') ? strchr(indexes, ',') + 1 : NULL;
	if (!is_range && indexes && *(indexes += strspn(indexes, " \t\n")))
		snprintf(text.text, sizeof(text.text), "%.*s", (int)strcspn(indexes, ", \t\n"),
			 indexes);
	return text;
}

/* "DATA[%s]" and "DATA%s" both give DATA0, since a name must be able to stand in an expression. */
struct svd_name svd_name(struct svd_file *file, const struct xml_element *part, uint32_t index)
{
	const char *pattern = svd_text(file, part, SVD_NAME, "");
	const char *indexes = svd_text(file, part, SVD_DIM_INDEX, "");
	const char *first = strstr(pattern, "%s");
	const char *bracketed = first ? strstr(pattern, "[%s]") : NULL;
	const char *place = bracketed ? bracketed : first;
	size_t before = place ? (size_t)(place - pattern) : strlen(pattern);
	struct error whole;
	struct svd_name name = { "" };

	file->steps += (before + strlen(indexes)) / 16;
	if (place || svd_count(file, part) > 1) {
		error_set(&whole, "%.*s%s%s", (int)before, pattern, index_text(indexes, index).text,
			  place ? place + (bracketed ? 4 : 2) : "");
		pattern = whole.message;
	}
	memcpy(name.text, pattern, strnlen(pattern, sizeof(name.text) - 1));
	import_plain_name(name.text);
	return name;
}
