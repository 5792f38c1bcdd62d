#include "tools/machine/board/importer.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "peripheral/bank/bank.h"
#include "support/config/lexer.h"

/* Formats the arguments that follow the parameter `format` into an array. */
#define FORMAT_INTO(text, format)                                 \
	do {                                                      \
		va_list arguments;                                \
                                                                  \
		va_start(arguments, format);                      \
		vsnprintf(text, sizeof(text), format, arguments); \
		va_end(arguments);                                \
	} while (0)

static void require_memory(struct importer *importer, const void *allocated)
{
	if (!allocated && !importer->failed)
		importer->failed = !fail_no_memory(importer->err);
}

struct importer importer_start(struct config *config, const char *file, struct error *err)
{
	struct importer importer = { .config = config, .err = err };

	importer.file = importer.origin = config_keep(config, "%s", file);
	require_memory(&importer, importer.file);
	return importer;
}

void import_locate(struct importer *importer, const char *format, ...)
{
	char place[256], *origin;

	if (importer->failed)
		return;
	FORMAT_INTO(place, format);
	origin = arena_allocate(&importer->config->strings,
				strlen(importer->file) + strlen(place) + 1);
	if (origin)
		stpcpy(stpcpy(origin, importer->file), place);
	importer->origin = origin;
	require_memory(importer, origin);
}

void import_fail(struct importer *importer, const char *format, ...)
{
	struct error problem;

	if (importer->failed)
		return;
	FORMAT_INTO(problem.message, format);
	importer->failed = !fail(importer->err, "%s: %s", importer->origin, problem.message);
}

/* Nothing but imports precedes an import, so every section that has been named is imported. */
void import_sections(struct importer *importer, const char *text)
{
	if (importer->failed)
		return;
	importer->failed = !config_parse(importer->config, text, importer->file, importer->err);
	for (struct section *section = importer->config->first; section; section = section->next)
		section->is_imported = section->origin != NULL;
}

void import_section(struct importer *importer, const char *type)
{
	const struct section_type *found = config_find_type(importer->config, type);

	if (importer->failed)
		return;
	importer->section = found->repetition == SECTION_ADDS
				    ? config_add_section(importer->config, found, NULL)
				    : config_section(importer->config, type);
	require_memory(importer, importer->section);
	if (!importer->section)
		return;
	importer->section->origin = importer->origin;
	importer->section->is_imported = true;
}

void import_value(struct importer *importer, const char *key, const char *value)
{
	if (!importer->failed)
		importer->failed = !section_assign(importer->config, importer->section,
						   type_find_key(importer->section->type, key),
						   value, importer->origin, importer->err);
}

void import_key(struct importer *importer, const char *key, const char *format, ...)
{
	struct token value;

	FORMAT_INTO(value.text, format);
	import_value(importer, key, value.text);
}

void import_number(struct importer *importer, const char *key, uint64_t value)
{
	import_key(importer, key, "0x%" PRIx64, value);
}

void import_plain_name(char *name)
{
	for (char *at = name; *at; at++)
		if (!isascii(*at) || (!isalnum(*at) && *at != '/'))
			*at = '_';
}

void import_name(struct importer *importer, const char *name)
{
	char plain[64] = "";

	memcpy(plain, name, strnlen(name, sizeof(plain) - 1));
	import_plain_name(plain);
	import_value(importer, "name", plain);
}

/* Whether a section of the present type has this name at another address. */
static bool is_taken(const struct importer *importer, const char *name, uint64_t base)
{
	const struct section *at = config_section(importer->config, importer->section->type->name);

	/* A board with more than the bus takes is refused later. */
	for (uint32_t i = 0; i < BUS_MAX_REGIONS && at != importer->section;
	     i++, at = section_next_of_type(at))
		if (section_u32(at, "baseaddr") != base &&
		    strcasecmp(section_text(at, "name", ""), name) == 0)
			return true;
	return false;
}

/* Of several that would share a name, the first keeps it and the others add their address. */
static void import_region(struct importer *importer, const char *type, const char *name,
			  uint64_t base)
{
	import_section(importer, type);
	import_name(importer, name);
	name = importer->failed ? NULL : section_text(importer->section, "name", "");
	if (name && is_taken(importer, name, base))
		import_key(importer, "name", "%.54s_%" PRIx64, name, base);
	import_number(importer, "baseaddr", base);
}

void import_memory(struct importer *importer, const char *name, uint64_t base, uint64_t size)
{
	import_region(importer, "memory", name, base);
	import_number(importer, "size", size);
}

/* A bank is whole words. Of a larger window than a bank may be, it covers the start. */
void import_bank(struct importer *importer, const char *name, uint64_t base, uint64_t size)
{
	uint64_t start = base / WIDTH_32 * WIDTH_32;
	uint64_t words = (base - start + min_u64(size, MAX_BANK_BYTES) + WIDTH_32 - 1) / WIDTH_32;

	import_region(importer, "registers", name, start);
	import_number(importer, "size", min_u64(max_u64(words, 1) * WIDTH_32, MAX_BANK_BYTES));
}
