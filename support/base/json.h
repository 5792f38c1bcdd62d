/*
 * Writes a JSON document, value by value. The writer supplies quotes, escapes, commas and white
 * space, and a newline after the outermost container. The sink keeps track of write errors.
 *
 *	struct json json = { .sink = text_file_sink, .self = stdout };
 *
 *	json_begin_object(&json, NULL, JSON_INDENTED);
 *	json_unsigned(&json, "cycles", 12);
 *	json_end(&json);
 */
#ifndef SUPPORT_BASE_JSON_H
#define SUPPORT_BASE_JSON_H

#include "support/base/error.h"
#include "support/base/text.h"

enum { JSON_MAX_DEPTH = 12 };

/* The white space within one object or array. Only the first three put none after a colon. */
enum json_layout {
	JSON_COMPACT,	    /* [1,2] */
	JSON_COMPACT_LINES, /* a newline after each comma */
	JSON_LINES,	    /* each value, and the closing bracket, on a line of its own */
	JSON_INLINE,	    /* [1, 2] */
	JSON_PADDED,	    /* [ 1, 2 ] */
	JSON_INDENTED,	    /* as JSON_LINES, two spaces further in than the enclosing lines */
	JSON_HANGING,	    /* as JSON_INDENTED, but a space comes before the closing bracket */
};

struct json_container {
	enum json_layout layout;
	char closing;
	bool has_values;
	uint32_t indent; /* of its values, in spaces */
};

/* Set the first three members, and zero the rest. */
struct json {
	text_sink *sink;
	void *self;
	bool in_html; /* escape '<', which could end the script element that holds the document */
	uint32_t depth;
	struct json_container open[JSON_MAX_DEPTH];
};

/* Within an object, `key` is the member's name. Elsewhere it is NULL. */
void json_begin_object(struct json *json, const char *key, enum json_layout layout);
void json_begin_array(struct json *json, const char *key, enum json_layout layout);

/* Closes the innermost object or array. */
void json_end(struct json *json);

/* A NULL text is written as null. Bytes that are not UTF-8 become U+FFFD. */
void json_string(struct json *json, const char *key, const char *text);

/* `text` must be valid as it is: a number, true, false or null. */
void json_literal(struct json *json, const char *key, const char *text);

void json_unsigned(struct json *json, const char *key, uint64_t value);
void json_signed(struct json *json, const char *key, int64_t value);

/* A finite number in a printf format, such as "%.9g". */
void json_number(struct json *json, const char *key, const char *format, ...) PRINTF_LIKE(3);

#endif
