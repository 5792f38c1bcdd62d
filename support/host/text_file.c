#include "support/host/text_file.h"

#include <errno.h>
#include <iconv.h>

#include "support/base/bits.h"

/* The encoding that a byte-order mark declares, or NULL for UTF-8. iconv reads the order itself. */
static const char *declared_encoding(struct cursor raw)
{
	static const struct {
		const char *mark;
		size_t size;
		const char *encoding;
	} marks[] = {
		{ "\xff\xfe\0\0", 4, "UTF-32" },
		{ "\0\0\xfe\xff", 4, "UTF-32" },
		{ "\xff\xfe", 2, "UTF-16" },
		{ "\xfe\xff", 2, "UTF-16" },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(marks); i++)
		if (raw.left >= marks[i].size && memcmp(raw.at, marks[i].mark, marks[i].size) == 0)
			return marks[i].encoding;
	return NULL;
}

static bool convert(struct cursor raw, const char *encoding, struct bytes *text, struct error *why)
{
	size_t size = raw.left, room = 2 * size; /* UTF-8 is at most half as long again */
	char *from = (char *)raw.at, *to = (char *)bytes_reserve(text, room);
	iconv_t converter;

	if (!to)
		return false;
	converter = iconv_open("UTF-8", encoding);
	if ((intptr_t)converter == -1)
		return fail(why, "this host cannot convert %s: %s", encoding, strerror(errno));
	iconv(converter, &from, &raw.left, &to, &room);
	iconv_close(converter);
	text->size = (size_t)(to - (char *)text->data);
	return !raw.left ||
	       fail(why, "its byte-order mark declares %s, which it is not at byte %zu", encoding,
		    size - raw.left);
}

/* Works in place. The string must have room for one more character. */
static void normalise_lines(char *text)
{
	const char *from = text + (strncmp(text, "\ufeff", 3) == 0 ? 3 : 0);
	char *to = text;

	while (*from) {
		const size_t length = (size_t)(strchrnul(from, '\r') - from);

		memmove(to, from, length);
		to += length;
		from += length;
		if (*from && *++from != '\n')
			*to++ = '\n';
	}
	if (to > text && to[-1] != '\n')
		*to++ = '\n';
	*to = '\0';
}

static bool check_no_zero(struct cursor text, struct error *why)
{
	return !text.left || !memchr(text.at, '\0', text.left) || fail(why, NOT_TEXT_REASON);
}

static bool finish_text(struct bytes *text, struct error *why)
{
	if (!check_no_zero(cursor_over(text), why))
		return false;
	bytes_append(text, "\0", 2);
	if (!text->failed)
		normalise_lines((char *)text->data);
	return !text->failed;
}

bool text_decode(struct cursor raw, struct bytes *text, struct error *why)
{
	const char *encoding = declared_encoding(raw);

	if (encoding)
		return convert(raw, encoding, text, why) && finish_text(text, why);
	/* Any program is offered as text first, and a kernel takes long to copy. */
	if (!check_no_zero(raw, why))
		return false;
	bytes_append(text, raw.at, raw.left);
	return finish_text(text, why);
}

/* As text_decode, but UTF-8 is moved out of `raw`, which saves a copy. */
static bool take_text(struct bytes *raw, struct bytes *text, struct error *why)
{
	if (declared_encoding(cursor_over(raw)))
		return text_decode(cursor_over(raw), text, why);
	*text = *raw;
	*raw = (struct bytes){ 0 };
	return finish_text(text, why);
}

/* Stops soon after the limit, since a pipe or a device may have no end. */
static bool read_at_most(FILE *file, size_t max_bytes, struct bytes *raw, struct error *why)
{
	uint8_t part[1 << 15];
	size_t size;

	while (raw->size <= max_bytes && !raw->failed &&
	       (size = fread(part, 1, sizeof(part), file)) > 0)
		bytes_append(raw, part, size);
	if (raw->size <= max_bytes)
		return !raw->failed && !ferror(file);
	if (!declared_encoding(cursor_over(raw)) && !check_no_zero(cursor_over(raw), why))
		return false;
	return fail(why, "it is over %zu %s long", max_bytes >> 20 ? max_bytes >> 20 : max_bytes,
		    max_bytes >> 20 ? "MiB" : "bytes");
}

char *text_file_read_from(FILE *file, const char *name, const char *kind, size_t max_bytes,
			  struct error *err)
{
	struct bytes raw = { 0 }, text = { 0 };
	struct error why = { "" };

	if (!read_at_most(file, max_bytes, &raw, &why) || !take_text(&raw, &text, &why)) {
		if (ferror(file))
			error_set(err, "cannot read the %s %s: %s", kind, name, strerror(errno));
		else if (raw.failed || text.failed)
			(void)fail_no_memory(err);
		else
			error_set(err, "%s is not a %s: %s", name, kind, why.message);
		bytes_free(&text);
	}
	bytes_free(&raw);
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
