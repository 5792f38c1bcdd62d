/* Uncompressed BMP files: 8 bits with a palette for an indexed picture, otherwise 24. */
#ifndef PERIPHERAL_SCREEN_BMP_H
#define PERIPHERAL_SCREEN_BMP_H

#include "peripheral/screen/picture.h"
#include "support/replace.h"

/* The content is a struct picture. */
content_writer bmp_write;

#endif
