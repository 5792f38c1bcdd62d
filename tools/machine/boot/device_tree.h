/* Flattened device trees. Only this module uses libfdt. */
#ifndef TOOLS_MACHINE_BOOT_DEVICE_TREE_H
#define TOOLS_MACHINE_BOOT_DEVICE_TREE_H

#include "tools/machine/machine.h"

/* Addresses from `start` up to but not including `end`. */
struct extent {
	uint64_t start, end;
};

/* Describes the machine, with this RAM as its memory. */
bool device_tree_generate(struct bytes *tree, const struct machine *machine, struct extent ram,
			  struct error *err);

/* Checks a tree that was read from a file, and adds to /chosen what is not NULL or empty. */
bool device_tree_choose(struct bytes *tree, const char *name, const char *command_line,
			struct extent initrd, struct error *err);

#endif
