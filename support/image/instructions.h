/* The instructions in an image's file. */
#ifndef SUPPORT_IMAGE_INSTRUCTIONS_H
#define SUPPORT_IMAGE_INSTRUCTIONS_H

#include "cpu/isa/decode.h"
#include "support/image/image.h"

/* False if no section of the file has a word at this address. */
bool image_insn_at(struct image *image, uint32_t address, struct insn *insn);

#endif
