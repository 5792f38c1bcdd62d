/* Tells the image formats apart. */
#ifndef SUPPORT_IMAGE_FORMAT_H
#define SUPPORT_IMAGE_FORMAT_H

#include "support/image/contents.h"

/*
 * Replaces IMAGE_DETECT by what the file is, or checks that it is what was asked for.
 * Also refuses an empty file, and a text format that lacks its last record.
 */
bool format_identify(const struct contents *contents, enum image_format *format, struct error *err);

#endif
