/* or1ksim's commands, as an extension of the console. */
#ifndef TOOLS_OR1KSIM_COMMANDS_H
#define TOOLS_OR1KSIM_COMMANDS_H

#include "tools/debug/console/session.h"

extern const struct console_extension classic_console;

/* The command tables of classic_commands.c and stats_commands.c. */
extern const struct command classic_commands[], statistics_commands[];

/* Prints one instruction, with no newline. */
void show_classic_line(struct session *session, enum address_space space, uint32_t address);
void show_classic_registers(struct session *session);
void show_classic_sprs(struct session *session);

#endif
