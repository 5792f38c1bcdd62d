/* S-record and Intel HEX files as text. libbfd reads the records themselves. */
#include <ctype.h>

#include "support/base/bits.h"
#include "support/host/text_file.h"
#include "support/image/loaders.h"

/* After its first character, the shortest S-record has this many digits, and Intel HEX one more. */
enum { SHORTEST_RECORD = 9 };

/* The first record must lie within this many bytes of the file's start. */
enum { SAMPLE_BYTES = 1 << 14 };

static enum image_format format_of_record(const uint8_t *line, size_t size)
{
	if (size <= SHORTEST_RECORD || (line[0] != 'S' && line[0] != ':'))
		return IMAGE_DETECT;
	for (size_t i = 1; i <= SHORTEST_RECORD; i++)
		if (!isxdigit(line[i]))
			return IMAGE_DETECT;
	return line[0] == 'S' ? IMAGE_SREC : IMAGE_IHEX;
}

enum image_format records_recognise(const struct contents *contents)
{
	return format_of_record(contents->bytes, contents->size);
}

/*
 * Moves leading empty lines behind the first record, which libbfd wants at the very start. The
 * later lines keep their numbers.
 */
static void put_first_record_first(char *text)
{
	size_t empty = strspn(text, "\n");
	size_t length = strcspn(text + empty, "\n");

	memmove(text, text + empty, length);
	memset(text + length, '\n', empty);
}

/* Takes out blanks, Ctrl-Z and comments, and makes the rest upper case. Returns the new size. */
static size_t strip(char *text)
{
	char *to = text;

	for (const char *from = text; *from;) {
		if (*from == '#' || (from[0] == '/' && from[1] == '/'))
			from += strcspn(from, "\n");
		else if (*from == ' ' || *from == '\t' || *from == '\x1a')
			from++;
		else
			*to++ = (char)toupper((unsigned char)*from++);
	}
	*to = '\0';
	put_first_record_first(text);
	return (size_t)(to - text);
}

static bool starts_with_record(const char *text)
{
	char sample[SAMPLE_BYTES + 1];

	snprintf(sample, sizeof(sample), "%.*s", SAMPLE_BYTES, text);
	return format_of_record((uint8_t *)sample, strip(sample)) != IMAGE_DETECT;
}

bool records_tidy(struct contents *contents, struct error *err)
{
	struct cursor raw = { .at = contents->bytes, .left = contents->size };
	struct bytes text = { 0 };
	struct error ignored;

	if (!text_decode(raw, &text, &ignored) || !starts_with_record((char *)text.data)) {
		free(text.data);
		return !text.failed || fail_no_memory(err);
	}
	free(contents->bytes);
	contents->bytes = text.data;
	contents->size = strip((char *)text.data);
	return true;
}

/* S7 to S9 give a start address. A file that has none may close with its count, S5 or S6. */
static bool is_end_record(const uint8_t *line, enum image_format format)
{
	if (format == IMAGE_SREC)
		return line[1] >= '5' && line[1] <= '9';
	return line[7] == '0' && line[8] == '1';
}

/* Checks an S5 or S6 record's count, which libbfd ignores. The byte count gives its length. */
static bool count_matches(const uint8_t *record, const uint8_t *end, size_t data_records)
{
	enum { MOST_DIGITS = 8 };
	char digits[MOST_DIGITS + 1] = "";
	size_t length = record[3] == '3' ? 4 : record[3] == '4' ? 6 : MOST_DIGITS;

	memcpy(digits, record + 4, min_u64(length, (size_t)(end - record) - 4));
	return strtoull(digits, NULL, 16) == data_records % (UINT64_C(1) << 4 * length);
}

bool records_check_end(const struct contents *contents, enum image_format format, struct error *err)
{
	const uint8_t *end = contents->bytes + contents->size;
	size_t number = 1, last_read = 0, data_records = 0;
	bool has_end = false;

	for (const uint8_t *at = contents->bytes; at < end; number += *at++ == '\n') {
		if (format_of_record(at, (size_t)(end - at)) != format)
			continue;
		if (!is_end_record(at, format) && last_read)
			return fail(err,
				    "%s:%zu: records follow the end record in line %zu; to join "
				    "two files, remove that one",
				    contents->name, number, last_read);
		if (format == IMAGE_SREC && (at[1] == '5' || at[1] == '6') &&
		    !count_matches(at, end, data_records))
			return fail(err,
				    "%s:%zu: damaged: the count is not that of the %zu data "
				    "records before it",
				    contents->name, number, data_records);
		data_records = at[1] >= '1' && at[1] <= '3' ? data_records + 1 : 0;
		has_end = last_read || is_end_record(at, format);
		if (is_end_record(at, format) && (format == IMAGE_IHEX || at[1] >= '7'))
			last_read = number;
	}
	return has_end || fail(err, "%s: truncated: it has no end record", contents->name);
}
