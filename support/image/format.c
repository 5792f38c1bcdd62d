#include "support/image/format.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "support/bits.h"
#include "support/image/coff.h"

/* After its first character, the shortest S-record has this many digits, and Intel HEX one more. */
enum { SHORTEST_RECORD = 9 };

static bool starts_with_record(const struct contents *contents, char mark)
{
	if (contents->size <= SHORTEST_RECORD || contents->bytes[0] != (uint8_t)mark)
		return false;
	for (size_t i = 1; i <= SHORTEST_RECORD; i++)
		if (!isxdigit(contents->bytes[i]))
			return false;
	return true;
}

/* Any bytes are a raw binary, so only the name can tell one from a file given by mistake. */
static bool is_named_like_binary(const char *name)
{
	static const char *const endings[] = { ".bin", ".img", ".rom", ".raw" };
	const char *ending = strrchr(name, '.');

	for (size_t i = 0; ending && i < ARRAY_LENGTH(endings); i++)
		if (strcasecmp(ending, endings[i]) == 0)
			return true;
	return false;
}

static enum image_format detect(const struct contents *contents, bool wants_coff)
{
	if (contents->size >= 4 && memcmp(contents->bytes, "\177ELF", 4) == 0)
		return IMAGE_ELF;
	if (starts_with_record(contents, 'S'))
		return IMAGE_SREC;
	if (starts_with_record(contents, ':'))
		return IMAGE_IHEX;
	/* COFF's magic number is also the start of a jump. */
	if (is_named_like_binary(contents->name) && !wants_coff)
		return IMAGE_BINARY;
	return coff_recognise(contents) ? IMAGE_COFF : IMAGE_DETECT;
}

/* S7 to S9 give a start address. A file that has none may close with its count, S5 or S6. */
static bool is_end_record(const uint8_t *line, enum image_format format)
{
	if (format == IMAGE_SREC)
		return line[0] == 'S' && line[1] >= '5' && line[1] <= '9';
	return line[0] == ':' && line[7] == '0' && line[8] == '1';
}

/* libbfd takes a file that was cut between two lines for a whole one. */
static bool has_end_record(const struct contents *contents, enum image_format format)
{
	for (size_t at = contents->size - SHORTEST_RECORD; at--;)
		if (is_end_record(contents->bytes + at, format))
			return true;
	return false;
}

bool format_identify(const struct contents *contents, enum image_format *format, struct error *err)
{
	static const char *const descriptions[] = {
		[IMAGE_ELF] = "an ELF",
		[IMAGE_SREC] = "an S-record",
		[IMAGE_IHEX] = "an Intel HEX",
		[IMAGE_COFF] = "an or32 COFF",
	};

	if (contents->size == 0)
		return fail(err, "%s: the file is empty", contents->name);

	enum image_format found =
		*format == IMAGE_BINARY ? IMAGE_BINARY : detect(contents, *format == IMAGE_COFF);

	if (*format != IMAGE_DETECT && *format != found)
		return fail(err, "%s: not %s file", contents->name, descriptions[*format]);
	if (found == IMAGE_DETECT)
		return fail(
			err,
			"%s: not an ELF, S-record or Intel HEX file (a raw binary's name must end "
			"in .bin, .img, .rom or .raw)",
			contents->name);
	if ((found == IMAGE_SREC || found == IMAGE_IHEX) && !has_end_record(contents, found))
		return fail(err, "%s: truncated: it has no end record", contents->name);
	*format = found;
	return true;
}
