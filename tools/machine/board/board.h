/*
 * Boards are data. A shipped board, LiteX's csr.json, a device tree or an SVD file is imported: it
 * becomes ordinary sections of the configuration, which a file and --set may then change.
 */
#ifndef TOOLS_MACHINE_BOARD_BOARD_H
#define TOOLS_MACHINE_BOARD_BOARD_H

#include "tools/machine/machine.h"

/* The board of a run that names neither a board nor a file. */
#define BUILT_IN_BOARD "built-in"

/* The name of a shipped board, or NULL after the last. */
const char *board_name(size_t index);

bool board_is_shipped(const char *name);

/* `board` is the name of a shipped board, or else of a file. */
bool board_import(struct config *config, const char *board, struct error *err);

/* Adds a bank for each peripheral of a CMSIS-SVD file, with its registers. */
bool svd_import(struct config *config, const char *path, struct error *err);

/*
 * Reads a configuration file over what has been imported. A section for a memory, device or bank
 * that the board has already changes that one, and any other is added.
 */
bool board_amend(struct config *config, const char *path, struct error *err);

/* Gives one notice that names the imported banks, so that nobody takes them for models. */
void board_list_banks(const struct machine *machine);

#endif
