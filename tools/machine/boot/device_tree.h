/* Writes flattened device trees. board/device_tree.c reads them. */
#ifndef TOOLS_MACHINE_BOOT_DEVICE_TREE_H
#define TOOLS_MACHINE_BOOT_DEVICE_TREE_H

#include "support/base/range.h"
#include "tools/machine/machine.h"

#define DEVICE_TREE_MAGIC 0xd00dfeed

/* The `compatible` of an interrupt controller. */
const char *pic_compatible(enum pic_kind kind);

/* Describes the machine, with this RAM as its memory. */
bool device_tree_generate(struct bytes *tree, const struct machine *machine, struct range ram,
			  struct error *err);

/* Checks the tree, and adds the command line (unless NULL) and the initrd (unless empty). */
bool device_tree_set_chosen(struct bytes *tree, const char *name, const char *command_line,
			    struct range initrd, struct error *err);

#endif
