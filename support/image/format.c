/* Tells the image formats apart. */
#include <string.h>
#include <strings.h>

#include "support/base/bits.h"
#include "support/image/coff.h"
#include "support/image/loaders.h"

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
	if (uimage_recognise(contents))
		return IMAGE_UIMAGE;
	if (records_recognise(contents) != IMAGE_DETECT)
		return records_recognise(contents);
	/* The name comes before COFF's magic number, which is also the start of a jump. */
	if (is_named_like_binary(contents->name) && !wants_coff)
		return IMAGE_BINARY;
	return coff_recognise(contents) ? IMAGE_COFF : IMAGE_DETECT;
}

bool format_identify(const struct contents *contents, enum image_format *format, struct error *err)
{
	static const char *const descriptions[] = {
		[IMAGE_ELF] = "an ELF",	       [IMAGE_SREC] = "an S-record",
		[IMAGE_IHEX] = "an Intel HEX", [IMAGE_COFF] = "an or32 COFF",
		[IMAGE_UIMAGE] = "a uImage",
	};

	if (contents->size == 0)
		return fail(err, "%s: the file is empty", contents->name);

	enum image_format found =
		*format == IMAGE_BINARY ? IMAGE_BINARY : detect(contents, *format == IMAGE_COFF);

	if (*format == IMAGE_HEADERLESS) {
		*format = IMAGE_BINARY;
		return found == IMAGE_DETECT || found == IMAGE_BINARY || found == IMAGE_COFF ||
		       fail(err,
			    "%s: --load-address is for raw binaries only, and this is %s file, "
			    "which has its own addresses; --image-format=binary loads its bytes "
			    "as they are",
			    contents->name, descriptions[found]);
	}
	if (*format != IMAGE_DETECT && *format != found)
		return fail(err, "%s: not %s file", contents->name, descriptions[*format]);
	if (found == IMAGE_DETECT)
		return fail(
			err,
			"%s: not an ELF, S-record or Intel HEX file (a raw binary's name must end "
			"in .bin, .img, .rom or .raw, and UTF-16 needs a byte-order mark)",
			contents->name);
	if ((found == IMAGE_SREC || found == IMAGE_IHEX) &&
	    !records_check_end(contents, found, err))
		return false;
	*format = found;
	return true;
}
