/* Finds the members of structures by name. */
#ifndef SUPPORT_IMAGE_MEMBERS_H
#define SUPPORT_IMAGE_MEMBERS_H

#include "support/image/image.h"

/*
 * `path` is a name, or several joined by dots, and may skip anonymous structures and unions as C
 * does. The offset found is from the start of `type`.
 */
bool type_find_member(const struct data_type *type, const char *path, struct data_member *found);

#endif
