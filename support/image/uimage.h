/* U-Boot's legacy image format, as mkimage writes it: a 64-byte header and one payload. */
#ifndef SUPPORT_IMAGE_UIMAGE_H
#define SUPPORT_IMAGE_UIMAGE_H

#include "support/image/contents.h"

bool uimage_recognise(const struct contents *contents);
bool uimage_load(struct contents *contents, struct error *err);

/* Whether the header of a loaded uImage says that it holds a Linux kernel. */
bool uimage_holds_linux(const struct contents *contents);

#endif
