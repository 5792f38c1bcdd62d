/* S-record and Intel HEX files as text. libbfd reads the records themselves. */
#ifndef SUPPORT_IMAGE_RECORDS_H
#define SUPPORT_IMAGE_RECORDS_H

#include "support/image/contents.h"

/* IMAGE_SREC, IMAGE_IHEX or, for anything else, IMAGE_DETECT. */
enum image_format records_recognise(const struct contents *contents);

/*
 * If the file holds records as an editor or a mail program left them, makes it what libbfd
 * expects.
 */
bool records_tidy(struct contents *contents, struct error *err);

/* libbfd takes a file cut between two lines for a whole one, and ignores what follows the end. */
bool records_check_end(const struct contents *contents, enum image_format format,
		       struct error *err);

#endif
