/* What a boot loader does for Linux: puts a device tree and an initrd in RAM. */
#ifndef TOOLS_MACHINE_BOOT_BOOT_H
#define TOOLS_MACHINE_BOOT_BOOT_H

#include "support/base/bytes.h"
#include "support/config/config.h"
#include "support/host/file_set.h"

struct bus;
struct machine;

struct boot {
	struct bytes tree, initrd; /* empty if the program gets none */
	uint32_t tree_address;
	uint32_t initrd_address, initrd_size;
};

/* The keys of section linux. */
extern const struct config_key boot_keys[];

/* Places the tree and the initrd, once the program is loaded and the devices are open. */
bool boot_load(struct boot *boot, struct machine *machine, struct error *err);
/* Puts them in RAM once more. */
void boot_copy_in(const struct boot *boot, struct bus *bus);
void boot_free(struct boot *boot);

/* Add the files that boot_load reads, and the one that boot_dump writes, to those of the run. */
bool boot_add_inputs(const struct config *config, struct file_set *files, struct error *err);
bool boot_add_dump(const struct config *config, struct file_set *files, struct error *err);

/* Writes the tree to its file, if the configuration names one. */
bool boot_dump(const struct boot *boot, const struct config *config, struct error *err);

/* Calls boot_dump, and gives the processor the tree's address in r3. */
bool boot_start(const struct boot *boot, const struct machine *machine, struct error *err);

#endif
