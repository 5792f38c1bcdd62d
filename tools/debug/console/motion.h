/* Telling the user where the machine has stopped. */
#ifndef TOOLS_DEBUG_CONSOLE_MOTION_H
#define TOOLS_DEBUG_CONSOLE_MOTION_H

#include "tools/debug/console/travel.h"

/* For a stop that no command of the console's led to. */
void report_stop(struct session *session, struct stop stop);

#endif
