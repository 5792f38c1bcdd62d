/* The debugger's command language. doc/reference/console.md lists the commands. */
#ifndef TOOLS_DEBUG_CONSOLE_CONSOLE_H
#define TOOLS_DEBUG_CONSOLE_CONSOLE_H

#include <stdio.h>

#include "support/base/error.h"

struct debugger;
struct session;

/* A session is one user's state, such as breakpoints and the frame. NULL without memory. */
struct session *console_open(struct debugger *debugger);
void console_close(struct session *session);

/*
 * Runs one command for GDB's `monitor`. GDB would not notice that the machine has moved, so
 * commands that run it are refused. False if the command failed.
 */
bool console_monitor(struct session *session, const char *line, FILE *out, struct error *err);

#endif
