/*
 * The latest date at which a program can have been built. A recording holds no date, so that equal
 * runs give equal bytes; the date comes from files that contain the same program.
 */
#ifndef SUPPORT_IMAGE_BUILD_TIME_H
#define SUPPORT_IMAGE_BUILD_TIME_H

#include <stdint.h>

#include "support/image/image.h"

typedef int64_t host_date; /* microseconds since 1970 */

#define DATE_UNKNOWN INT64_MAX

host_date date_now(void);

/* The date of a regular file's last change, or else DATE_UNKNOWN. */
host_date date_of_file(int fd);

/* Lowers `built_by` to the date of the file, if the file has the same bytes as the image. */
void build_time_see_file(host_date *built_by, const struct image *image, const char *path);

/* Calls build_time_see_file for `name` in the folder, its parent and its direct subfolders. */
void build_time_search(host_date *built_by, const struct image *image, const char *folder,
		       const char *name);

#endif
