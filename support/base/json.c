#include "support/base/json.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum { INDENT_STEP = 2, NUMBER_BYTES = 64 };

/* In an indented layout, spaces follow each newline. */
static const struct spacing {
	const char *before_first, *between, *after_last, *colon;
	bool is_indented;
} spacings[] = {
	[JSON_COMPACT] = { "", ",", "", ":", false },
	[JSON_COMPACT_LINES] = { "", ",\n", "", ":", false },
	[JSON_LINES] = { "\n", ",\n", "\n", ":", false },
	[JSON_INLINE] = { "", ", ", "", ": ", false },
	[JSON_PADDED] = { " ", ", ", " ", ": ", false },
	[JSON_INDENTED] = { "\n", ",\n", "\n", ": ", true },
	[JSON_HANGING] = { "\n", ",\n", " ", ": ", true },
};

static void put(struct json *json, const char *text)
{
	if (*text)
		json->sink(json->self, text, strlen(text));
}

static void put_spacing(struct json *json, const struct spacing *spacing, const char *text,
			uint32_t indent)
{
	put(json, text);
	if (spacing->is_indented && strchr(text, '\n'))
		for (uint32_t i = 0; i < indent; i += INDENT_STEP)
			put(json, "  ");
}

static void put_string(struct json *json, const char *text)
{
	const char *unwritten = text;

	put(json, "\"");
	for (size_t length, left = strlen(text); left; text += length, left -= length) {
		char escape[sizeof("\\u12345678")];
		uint32_t character;

		length = text_decode_utf8(text, left, &character);
		if (character == NOT_UTF8)
			snprintf(escape, sizeof(escape), "\\ufffd");
		else if (text_is_control(character) || (character == '<' && json->in_html))
			snprintf(escape, sizeof(escape), "\\u%04" PRIx32, character);
		else if (character == '"' || character == '\\')
			snprintf(escape, sizeof(escape), "\\%c", *text);
		else
			continue;
		json->sink(json->self, unwritten, (size_t)(text - unwritten));
		put(json, escape);
		unwritten = text + length;
	}
	put(json, unwritten);
	put(json, "\"");
}

/* Writes what comes between the previous value and the next. */
static void begin_value(struct json *json, const char *key)
{
	struct json_container *container;
	const struct spacing *spacing;

	if (!json->depth)
		return;
	container = &json->open[json->depth - 1];
	spacing = &spacings[container->layout];
	assert((key != NULL) == (container->closing == '}'));
	put_spacing(json, spacing, container->has_values ? spacing->between : spacing->before_first,
		    container->indent);
	container->has_values = true;
	if (key) {
		put_string(json, key);
		put(json, spacing->colon);
	}
}

static void begin_container(struct json *json, const char *key, enum json_layout layout,
			    const char brackets[2])
{
	uint32_t indent = json->depth ? json->open[json->depth - 1].indent : 0;

	assert(json->depth < JSON_MAX_DEPTH);
	begin_value(json, key);
	json->sink(json->self, brackets, 1);
	json->open[json->depth++] = (struct json_container){
		.layout = layout,
		.closing = brackets[1],
		.indent = indent + (spacings[layout].is_indented ? INDENT_STEP : 0),
	};
}

void json_begin_object(struct json *json, const char *key, enum json_layout layout)
{
	begin_container(json, key, layout, "{}");
}

void json_begin_array(struct json *json, const char *key, enum json_layout layout)
{
	begin_container(json, key, layout, "[]");
}

void json_end(struct json *json)
{
	assert(json->depth);

	const struct json_container *container = &json->open[--json->depth];
	const struct spacing *spacing = &spacings[container->layout];

	put_spacing(json, spacing, spacing->after_last, container->indent - INDENT_STEP);
	json->sink(json->self, &container->closing, 1);
	if (!json->depth)
		put(json, "\n");
}

void json_string(struct json *json, const char *key, const char *text)
{
	begin_value(json, key);
	if (text)
		put_string(json, text);
	else
		put(json, "null");
}

void json_literal(struct json *json, const char *key, const char *text)
{
	begin_value(json, key);
	put(json, text);
}

void json_unsigned(struct json *json, const char *key, uint64_t value)
{
	json_number(json, key, "%" PRIu64, value);
}

void json_signed(struct json *json, const char *key, int64_t value)
{
	json_number(json, key, "%" PRId64, value);
}

void json_number(struct json *json, const char *key, const char *format, ...)
{
	char text[NUMBER_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	json_literal(json, key, text);
}
