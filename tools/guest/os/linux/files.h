/* What tells one of the guest's files from another. */
#ifndef TOOLS_GUEST_OS_LINUX_FILES_H
#define TOOLS_GUEST_OS_LINUX_FILES_H

#include "tools/guest/os/linux/areas.h"

/* Describes an area that maps a file. */
void describe_mapping(const struct linux_kernel *kernel, const struct area *area,
		      struct os_mapping *mapping);

#endif
