/* Names for the guest's addresses, for messages: by symbol, device register or region. */
#ifndef TOOLS_MACHINE_INSPECT_NAMES_H
#define TOOLS_MACHINE_INSPECT_NAMES_H

#include "tools/machine/inspect/images.h"
#include "tools/machine/inspect/memory.h"

struct address_name {
	char text[256]; /* empty if there is nothing to say */
};

void name_append(struct address_name *name, const char *format, ...) PRINTF_LIKE(2);

/* The region that has the fewest bytes between itself and an unmapped address, or NULL. */
const struct region *inspect_nearest_region(const struct bus *bus, uint32_t physical);

/* Only what the image knows: "tasks[2].stack[17]", "buffer+0x40" or "main+0x1c". */
struct address_name linked_name(struct linked_address linked);
struct address_name inspect_symbol_name(const struct machine *machine, uint32_t address);

/*
 * The image's name, or else what the board knows: "uart.LSR", "RAM+0x1f00", "0x10 past the end of
 * RAM" or "0x100 below uart".
 */
struct address_name inspect_name(const struct machine *machine, enum address_space space,
				 uint32_t address);

/* "main+0x1c (main.c:42)", or as much of that as is known. */
struct address_name inspect_code_name(const struct machine *machine, uint32_t pc);

/* The file's name without its folders, or NULL if it is not known. */
const char *inspect_file_name(const struct source_line *line);

/* "bus error", "tick timer" and so on, by the offset of the vector. NULL for a reserved one. */
const char *inspect_vector_name(uint32_t vector);

#endif
