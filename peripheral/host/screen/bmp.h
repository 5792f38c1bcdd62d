/* Uncompressed BMP files: 8 bits with a palette for an indexed picture, otherwise 24. */
#ifndef PERIPHERAL_HOST_SCREEN_BMP_H
#define PERIPHERAL_HOST_SCREEN_BMP_H

#include "peripheral/host/screen/picture.h"
#include "support/host/replace.h"

/* A callback for replace_file, whose `content` is a struct picture. */
content_writer bmp_write;

#endif
