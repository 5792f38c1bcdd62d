/* An ELF file as an operating system maps it: at any address, and by offsets in the file. */
#ifndef SUPPORT_IMAGE_MAPPED_H
#define SUPPORT_IMAGE_MAPPED_H

#include "support/base/range.h"
#include "support/image/image.h"

/*
 * For an executable mapping of these bytes of the file: a byte's link-time address less its offset.
 * False if the file has no code there.
 */
bool image_link_shift(const struct image *image, struct range offsets, uint32_t *shift);

/* Whether a segment takes this link-time address. Narrows `range` as range_narrow does. */
bool image_spans(const struct image *image, uint32_t address, struct range *range);

/* Reads the word that the file has for this link-time address. False if it has none. */
bool image_word_at(const struct image *image, uint32_t address, uint32_t *word);

#endif
