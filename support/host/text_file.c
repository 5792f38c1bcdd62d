#include "support/host/text_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "support/base/bits.h"
#include "support/base/bytes.h"

enum encoding { UTF_8, UTF_16_BIG, UTF_16_LITTLE };

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_MASK = 0xfc00 };
enum { REPLACEMENT_CHARACTER = 0xfffd };

/* Stops soon after the limit, since a pipe or a device may have no end. */
static void read_bytes(FILE *file, size_t max_bytes, struct bytes *bytes)
{
	uint8_t part[4096];
	size_t size;

	while (bytes->size <= max_bytes && !bytes->failed &&
	       (size = fread(part, 1, sizeof(part), file)) > 0)
		bytes_append(bytes, part, size);
}

/* Without a byte-order mark, UTF-16 shows by two plain characters at the start. */
static enum encoding find_encoding(const struct bytes *raw)
{
	const uint8_t *at = raw->data;

	if (raw->size < 2 || raw->size % 2)
		return UTF_8;
	if (load_be16(at) == 0xfeff || (raw->size >= 4 && !at[0] && at[1] && !at[2] && at[3]))
		return UTF_16_BIG;
	if (load_be16(at) == 0xfffe || (raw->size >= 4 && at[0] && !at[1] && at[2] && !at[3]))
		return UTF_16_LITTLE;
	return UTF_8;
}

static void append_utf8(struct bytes *text, uint32_t code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	uint32_t following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	uint8_t bytes[4] = { (uint8_t)(leads[following] | code >> 6 * following) };

	for (uint32_t i = 1; i <= following; i++)
		bytes[i] = 0x80 | (code >> 6 * (following - i) & 0x3f);
	bytes_append(text, bytes, following + 1);
}

static uint32_t unit_at(const struct bytes *raw, size_t at, enum encoding encoding)
{
	uint32_t unit = at < raw->size ? load_be16(raw->data + at) : 0;

	return encoding == UTF_16_BIG ? unit : __builtin_bswap16((uint16_t)unit);
}

static void convert_from_utf16(struct bytes *text, enum encoding encoding)
{
	struct bytes raw = *text;

	*text = (struct bytes){ .failed = raw.failed };
	for (size_t at = 0; at < raw.size; at += 2) {
		uint32_t code = unit_at(&raw, at, encoding);
		uint32_t next = unit_at(&raw, at + 2, encoding);

		if ((code & SURROGATE_MASK) == HIGH_SURROGATE &&
		    (next & SURROGATE_MASK) == LOW_SURROGATE) {
			code = 0x10000 + ((code - HIGH_SURROGATE) << 10) + (next - LOW_SURROGATE);
			at += 2;
		} else if (code >= HIGH_SURROGATE && code < LOW_SURROGATE + 0x400) {
			code = REPLACEMENT_CHARACTER;
		}
		append_utf8(text, code);
	}
	bytes_free(&raw);
}

/* In place. The string has room for one more character. */
static void tidy_lines(char *text)
{
	const char *from = text + (strncmp(text, "\ufeff", 3) == 0 ? 3 : 0);
	char *to = text;

	for (; *from; from++) {
		if (*from != '\r')
			*to++ = *from;
		else if (from[1] != '\n')
			*to++ = '\n';
	}
	if (to > text && to[-1] != '\n')
		*to++ = '\n';
	*to = '\0';
}

static bool read_text(FILE *file, const char *name, const char *kind, size_t max_bytes,
		      struct bytes *text, struct error *err)
{
	bool too_long;
	enum encoding encoding;

	read_bytes(file, max_bytes, text);
	if (ferror(file))
		return fail(err, "cannot read the %s %s: %s", kind, name, strerror(errno));
	too_long = text->size > max_bytes;
	encoding = find_encoding(text);
	if (encoding != UTF_8)
		convert_from_utf16(text, encoding);
	if (text->size && memchr(text->data, '\0', text->size))
		return fail(err, "%s is not a %s: it is not a text file", name, kind);
	if (too_long)
		return fail(err, "%s is not a %s: it is over %zu %s long", name, kind,
			    max_bytes >> 20 ? max_bytes >> 20 : max_bytes,
			    max_bytes >> 20 ? "MiB" : "bytes");
	bytes_append(text, "\0", 2);
	return !text->failed || fail_no_memory(err);
}

char *text_file_read_from(FILE *file, const char *name, const char *kind, size_t max_bytes,
			  struct error *err)
{
	struct bytes text = { 0 };

	if (!read_text(file, name, kind, max_bytes, &text, err)) {
		bytes_free(&text);
		return NULL;
	}
	tidy_lines((char *)text.data);
	return (char *)text.data;
}

char *text_file_read(const char *path, const char *kind, size_t max_bytes, struct error *err)
{
	FILE *file;
	char *text;

	if (strcmp(path, "-") == 0)
		return text_file_read_from(stdin, "standard input", kind, max_bytes, err);
	file = fopen(path, "re");
	if (!file) {
		error_set(err, "cannot open the %s %s: %s", kind, path, strerror(errno));
		return NULL;
	}
	text = text_file_read_from(file, path, kind, max_bytes, err);
	fclose(file);
	return text;
}
