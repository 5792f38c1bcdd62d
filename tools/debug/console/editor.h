/* Line editing on a terminal, by readline, which is loaded when the console first opens. */
#ifndef TOOLS_DEBUG_CONSOLE_EDITOR_H
#define TOOLS_DEBUG_CONSOLE_EDITOR_H

#include "tools/debug/console/session.h"

struct editor;

/* NULL if readline is not installed. A process can have only one editor at a time. */
struct editor *editor_open(struct session *session, FILE *terminal);
void editor_close(struct editor *editor);

/* A line to free, or NULL at the end of input or of the run. Ctrl-C starts the line again. */
char *editor_read(struct editor *editor, const char *prompt);

#endif
