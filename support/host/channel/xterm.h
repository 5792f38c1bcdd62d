/* Runs xterm on a pseudo-terminal of ours. */
#ifndef SUPPORT_HOST_CHANNEL_XTERM_H
#define SUPPORT_HOST_CHANNEL_XTERM_H

#include "support/host/channel/peer.h"

/*
 * Hands `master` over to a new xterm and waits for its window. Returns the process, or 0 with the
 * reason in `why`. The arguments are split at blanks.
 */
pid_t xterm_start(const char *arguments, int master, const struct peer *slave, struct error *why);

/* Does nothing unless the process is a running child of the caller. */
void xterm_stop(pid_t xterm);

#endif
