/* Uncompressed BMP files: 8 bits with a palette for an indexed picture, otherwise 24. */
#ifndef PERIPHERAL_SCREEN_BMP_H
#define PERIPHERAL_SCREEN_BMP_H

#include "peripheral/screen/picture.h"
#include "support/error.h"

bool bmp_save(const char *path, const struct picture *picture, struct error *err);

#endif
