/* Output that several commands share. Functions that take `arguments` are commands themselves. */
#ifndef TOOLS_DEBUG_CONSOLE_SHOW_H
#define TOOLS_DEBUG_CONSOLE_SHOW_H

#include "tools/debug/console/session.h"

/* "0x00002f10 in main (argc=1) at main.c:42" */
void show_frame(struct session *session, const struct frame *frame, bool with_address);
/* The frame's line of source or, without one, its instruction. */
void show_frame_code(struct session *session, const struct frame *frame);
void show_instruction(struct session *session, uint32_t address);
void show_displays(struct session *session);
/* Prints "$1 = ..." and keeps the value under that name. `letter` is the format, as in print/x. */
bool show_value(struct session *session, struct value value, char letter);

bool list_breakpoints(struct session *session, char *arguments);
bool show_locals(struct session *session, char *arguments);
bool show_parameters(struct session *session, char *arguments);
bool show_frame_details(struct session *session, char *arguments);
bool show_threads(struct session *session, char *arguments);
bool select_core(struct session *session, char *arguments);
bool select_thread(struct session *session, char *arguments);
bool show_line(struct session *session, char *arguments);
bool show_info(struct session *session, char *arguments);

bool show_registers(struct session *session, char *arguments);
bool show_sprs(struct session *session, char *arguments);
bool show_devices(struct session *session, char *arguments);

#endif
