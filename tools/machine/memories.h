/* The memories of a machine, and the program in them. */
#ifndef TOOLS_MACHINE_MEMORIES_H
#define TOOLS_MACHINE_MEMORIES_H

#include "mem/bus.h"
#include "support/config/config.h"
#include "support/image/image.h"

/* Adds a region for each memory section. Call before the bus is opened. */
bool attach_memories(struct bus *bus, const struct config *config, struct error *err);

/* Once the bus is open: fills the memories as their types say, then loads the image. */
bool load_memories(struct bus *bus, const struct config *config, const struct image *image,
		   const char *image_path, struct error *err);

/* The last random_seed in the configuration, or a fixed number, so that runs repeat. */
uint32_t configured_seed(const struct config *config);

/* Copies the program to RAM and clears its .bss, by writes that the history and the caches see. */
void load_ram_again(struct bus *bus, const struct image *image);

#endif
