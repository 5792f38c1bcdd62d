#include "support/config/config.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/base/bytes_stream.h"
#include "support/config/edit.h"
#include "support/config/lexer.h"

const char *config_keep_text(struct config *config, const char *text)
{
	return arena_text(&config->strings, text, strlen(text));
}

const char *config_keep(struct config *config, const char *format, ...)
{
	const char *kept;
	char *text;
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0)
		return NULL;
	kept = config_keep_text(config, text);
	free(text);
	return kept;
}

bool config_define(struct config *config, const struct section_type *type, struct error *err)
{
	assert(config->type_count < CONFIG_MAX_TYPES);
	config->types[config->type_count++] = type;
	if (type->repetition != SECTION_ADDS && !config_add_section(config, type, NULL))
		return fail_no_memory(err);
	return true;
}

void config_free(struct config *config)
{
	while (config->first)
		config_remove_section(config, config->first);
	arena_free(&config->strings);
}

/* An SVD file makes thousands of sections, and most names differ in their first letter. */
static bool is_same_name(const char *a, const char *b)
{
	return (*a | ' ') == (*b | ' ') && strcasecmp(a, b) == 0;
}

const struct section_type *config_find_type(const struct config *config, const char *name)
{
	for (size_t i = 0; i < config->type_count; i++)
		if (is_same_name(config->types[i]->name, name))
			return config->types[i];
	return NULL;
}

const struct config_key *type_find_key(const struct section_type *type, const char *name)
{
	for (const struct config_key *key = type->keys; key->name; key++)
		if (is_same_name(key->name, name) || (key->alias && is_same_name(key->alias, name)))
			return key;
	return NULL;
}

bool type_ignores_key(const struct section_type *type, const char *name)
{
	for (const char *const *key = type->ignored_keys; key && *key; key++)
		if (strcasecmp(*key, name) == 0)
			return true;
	return false;
}

static size_t settings_bytes(const struct section_type *type)
{
	size_t count = 0;

	while (type->keys[count].name)
		count++;
	return count * sizeof(struct setting);
}

void section_reset(struct section *section)
{
	for (size_t i = 0; section->type->keys[i].name; i++)
		section->settings[i] = (struct setting){ .number = section->type->keys[i].initial };
}

void section_copy_settings(struct section *to, const struct section *from)
{
	memcpy(to->settings, from->settings, settings_bytes(from->type));
}

void section_merge(struct section *to, const struct section *from)
{
	for (size_t i = 0; from->type->keys[i].name; i++)
		if (from->settings[i].origin)
			to->settings[i] = from->settings[i];
}

struct section *config_add_section(struct config *config, const struct section_type *type,
				   const char *origin)
{
	struct section *section = calloc(1, sizeof(*section) + settings_bytes(type));

	if (!section)
		return NULL;
	section->type = type;
	section->origin = origin;
	section_reset(section);
	*(config->last ? &config->last->next : &config->first) = section;
	config->last = section;
	return section;
}

/* `before` is the section that precedes, or NULL. */
static void unlink_section(struct config *config, struct section *before, struct section *section)
{
	*(before ? &before->next : &config->first) = section->next;
	if (config->last == section)
		config->last = before;
	free(section);
}

void config_remove_section(struct config *config, struct section *section)
{
	struct section *before = NULL;

	for (struct section *at = config->first; at != section; at = at->next)
		before = at;
	unlink_section(config, before, section);
}

void config_remove_dropped(struct config *config)
{
	struct section *before = NULL;

	for (struct section *at = config->first, *next; at; at = next) {
		next = at->next;
		if (at->type->repetition == SECTION_ADDS && !at->origin)
			unlink_section(config, before, at);
		else
			before = at;
	}
}

static struct section *first_named(struct section *section, const char *name)
{
	while (section && section->type->name != name && !is_same_name(section->type->name, name))
		section = section->next;
	return section;
}

struct section *config_section(const struct config *config, const char *name)
{
	return first_named(config->first, name);
}

struct section *section_next_of_type(const struct section *section)
{
	return first_named(section->next, section->type->name);
}

size_t config_count(const struct config *config, const char *name)
{
	size_t count = 0;

	for (const struct section *at = config_section(config, name); at;
	     at = section_next_of_type(at))
		count++;
	return count;
}

bool section_has_key(const struct section *section, const char *key)
{
	return type_find_key(section->type, key) != NULL;
}

const struct setting *section_setting(const struct section *section, const char *key)
{
	const struct config_key *found = type_find_key(section->type, key);

	assert(found);
	return &section->settings[found - section->type->keys];
}

int64_t section_number(const struct section *section, const char *key)
{
	return section_setting(section, key)->number;
}

uint32_t section_u32(const struct section *section, const char *key)
{
	return (uint32_t)section_number(section, key);
}

bool section_flag(const struct section *section, const char *key)
{
	return section_number(section, key) != 0;
}

bool section_sets(const struct section *section, const char *key)
{
	return section_setting(section, key)->origin != NULL;
}

const char *section_text(const struct section *section, const char *key, const char *otherwise)
{
	const char *text = section_setting(section, key)->text;

	return text ? text : otherwise;
}

bool section_is_enabled(const struct section *section)
{
	return !section_has_key(section, "enabled") || section_flag(section, "enabled");
}

static void write_text(FILE *out, const char *text)
{
	const struct quotes *quotes = quotes_around(text);

	fprintf(out, "%s%s%s\n", quotes->open, text, quotes->close);
}

static void write_setting(FILE *out, const struct config_key *key, const struct setting *setting)
{
	fprintf(out, "  %s = ", key->name);
	if (key->type == KEY_TEXT)
		write_text(out, setting->text);
	else if (key->type == KEY_WORD)
		fprintf(out, "%s\n", key->words[setting->number]);
	else if (key->type == KEY_DURATION)
		fprintf(out, "%" PRId64 "ps\n", setting->number);
	else if (key->type == KEY_FREQUENCY)
		fprintf(out, "%" PRId64 "Hz\n", setting->number);
	else if (key->max >= UINT32_MAX && setting->number >= 0)
		fprintf(out, "0x%08" PRIx64 "\n", setting->number);
	else
		fprintf(out, "%" PRId64 "\n", setting->number);
}

static void write_section(FILE *out, const struct section *section)
{
	fprintf(out, "section %s\n", section->type->name);
	for (size_t i = 0; section->type->keys[i].name; i++)
		if (section->settings[i].origin)
			write_setting(out, &section->type->keys[i], &section->settings[i]);
	fputs("end\n", out);
}

const char *config_to_text(struct config *config)
{
	struct bytes text = { 0 };
	FILE *out = bytes_stream_open(&text);
	const char *kept = NULL;

	if (!out)
		return NULL;
	for (const struct section *section = config->first; section; section = section->next)
		if (section->origin)
			write_section(out, section);
	if (bytes_stream_close(out, &text))
		kept = config_keep_text(config, (const char *)text.data);
	bytes_free(&text);
	return kept;
}
