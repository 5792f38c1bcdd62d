/* Loads a file by its sections, through libbfd. */
#ifndef SUPPORT_IMAGE_SECTIONS_H
#define SUPPORT_IMAGE_SECTIONS_H

#include "support/image/contents.h"

/* Adds a segment for each section that takes memory. The format is ELF, S-record or Intel HEX. */
bool sections_load(struct contents *contents, enum image_format format, struct error *err);

#endif
