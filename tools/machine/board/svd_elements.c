#include "tools/machine/board/svd_elements.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "support/base/bits.h"
#include "support/host/text_file.h"

enum { MAX_SVD_BYTES = 64 << 20, MAX_STEPS = 1 << 27, MAX_BASES = 16, MAX_DIM = 1 << 16 };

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
	for (const char *const *tag = NAMES("peripheral", "cluster", "register", "field"); *tag;
	     tag++)
		if (strcmp(element->tag, *tag) == 0)
			return true;
	return false;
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

static void index_part(struct svd_file *file, const struct xml_element *part)
{
	const struct xml_element *name = xml_child(part, "name");
	struct scoped_name key;
	uint32_t number;

	if (!name || !name->text) {
		svd_fail(file, part, "this %s has no name", part->tag);
		return;
	}
	number = intern(&file->scoped_names, &key,
			make_key(&key, scope_of(part), name->text, strlen(name->text)));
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
	const struct xml_request request = {
		path, "derivedFrom", NAMES("description", "enumeratedValues", "vendorExtensions")
	};
	char *text = text_file_read(path, "SVD file", MAX_SVD_BYTES, err);

	*file = (struct svd_file){ .importer = importer_start(config, path, err),
				   .device = text ? xml_parse(text, &request, err) : NULL };
	free(text);
	file->importer.failed |= !file->device;
	if (file->device &&
	    (strcmp(file->device->tag, "device") != 0 || !xml_child(file->device, "peripherals")))
		import_fail(&file->importer,
			    "this is no SVD file: it has no <device> with <peripherals>");
	for (const struct xml_element *at = file->device; at && !file->importer.failed;
	     at = next_in_file(at))
		if (is_part(at))
			index_part(file, at);
}

void svd_close(struct svd_file *file)
{
	xml_free(file->device);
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
				       const char *tag)
{
	for (uint32_t bases = 0; part; part = svd_base(file, part)) {
		for (const struct xml_element *at = part->first_child; at && svd_step(file, part);
		     at = at->next)
			if (strcmp(at->tag, tag) == 0)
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

const char *svd_text(struct svd_file *file, const struct xml_element *part, const char *tag,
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
	if (*text == '#' || strncasecmp(text, "0b", 2) == 0) {
		text += *text == '#' ? 1 : 2;
		base = 2;
	} else if (strncasecmp(text, "0x", 2) == 0) {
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

uint64_t svd_number(struct svd_file *file, const struct xml_element *part, const char *tag,
		    uint64_t otherwise)
{
	const struct xml_element *property = svd_property(file, part, tag);
	uint64_t number;

	if (!property || !property->text)
		return otherwise;
	if (parse_number(property->text, &number))
		return number;
	svd_fail(file, property, "<%s> must be a number, not \"%.80s\"", tag, property->text);
	return otherwise;
}

uint64_t svd_address(struct svd_file *file, const struct xml_element *part, const char *tag)
{
	uint64_t number = svd_number(file, part, tag, UINT64_MAX);

	if (number <= UINT32_MAX)
		return number;
	svd_fail(file, part, "this %s needs a <%s> of at most 0xffffffff", part->tag, tag);
	return 0;
}

/* A part that is derived from an array is one only if its name has a place for the index. */
uint32_t svd_count(struct svd_file *file, const struct xml_element *part)
{
	uint64_t count = strstr(svd_text(file, part, "name", ""), "%s") || xml_child(part, "dim")
				 ? svd_number(file, part, "dim", 1)
				 : 1;

	if (count <= MAX_DIM)
		return (uint32_t)count;
	svd_fail(file, part, "<dim> cannot be over %d", MAX_DIM);
	return 0;
}

uint64_t svd_displacement(struct svd_file *file, const struct xml_element *part, uint32_t index)
{
	return index ? index * svd_address(file, part, "dimIncrement") : 0;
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
	const char *pattern = svd_text(file, part, "name", "");
	const char *indexes = svd_text(file, part, "dimIndex", "");
	const char *bracketed = strstr(pattern, "[%s]");
	const char *place = bracketed ? bracketed : strstr(pattern, "%s");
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
