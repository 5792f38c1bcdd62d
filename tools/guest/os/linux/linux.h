/* What is known of Linux apart from its reader, which is behind tools/guest/os/os.h. */
#ifndef TOOLS_GUEST_OS_LINUX_LINUX_H
#define TOOLS_GUEST_OS_LINUX_LINUX_H

#include "tools/guest/os/os.h"

/* The kernel lies at physical address 0, and sees all RAM from here up: its linear map. */
#define LINUX_BASE 0xc0000000U

enum { LINUX_PAGE_BYTES = 8192, LINUX_KERNEL_STACK_BYTES = 8192 };

/* Whether the image is a Linux kernel whose tasks cannot be read. If so, `why` says what it lacks.
 */
bool linux_is_unreadable(struct image *image, struct error *why);

/* Whether the address is in init memory that has been freed. `os` may be any reader, or NULL. */
bool linux_has_freed(struct os *os, uint32_t address);

/* `directory` is a virtual address. Of the guest, these two use only `locate_physical`. */
bool linux_walk_page_table(const struct os_guest *guest, uint32_t directory, uint32_t address,
			   uint32_t *physical);

/* Tries the current process's page table, and then the kernel's. Needs no DWARF. */
bool linux_translate(const struct os_guest *guest, struct image *image, uint32_t address,
		     uint32_t *physical);

#endif
