/* Serves one GDB after another over TCP, as the front of a run. doc/reference/gdb.md describes it.
 */
#ifndef TOOLS_DEBUG_GDB_SERVER_H
#define TOOLS_DEBUG_GDB_SERVER_H

#include "support/host/listener.h"
#include "tools/debug/debugger.h"

struct gdb_server {
	struct listener listener;
	const struct reporter *reporter; /* NULL until it is open */
	struct frontend frontend;
	bool catches_traps; /* see struct stub_link */
};

/* `place` is the value of --srv: NULL without that option, and empty if it has no value. */
bool gdb_is_wanted(const struct config *config, const char *endpoint);
bool gdb_server_open(struct gdb_server *server, const struct config *config, const char *endpoint,
		     struct error *err);

/* Does nothing to a zeroed server. */
void gdb_server_close(struct gdb_server *server);

/* NULL unless the server is open. While it has no client, a request to interrupt ends its turn. */
const struct frontend *gdb_server_frontend(struct gdb_server *server);

#endif
