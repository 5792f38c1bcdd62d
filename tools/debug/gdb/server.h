/* The front end that serves one GDB after another over TCP. See doc/reference/gdb.md. */
#ifndef TOOLS_DEBUG_GDB_SERVER_H
#define TOOLS_DEBUG_GDB_SERVER_H

#include "support/host/listener.h"
#include "tools/debug/console/console.h"
#include "tools/debug/debugger.h"

struct gdb_server {
	const struct console_extension *console; /* for `monitor`; set it before the run */
	struct listener listener;
	const struct reporter *reporter; /* NULL until the server is open */
	struct frontend frontend;
	bool catches_traps; /* see struct stub_link */
};

/* `endpoint` is the value of --srv: NULL without that option, and empty if it has no value. */
bool gdb_is_wanted(const struct config *config, const char *endpoint);
bool gdb_server_open(struct gdb_server *server, const struct config *config, const char *endpoint,
		     struct error *err);

/* Does nothing to a zeroed server. */
void gdb_server_close(struct gdb_server *server);

/* NULL unless the server is open. Without a client, Ctrl-C makes the front end return. */
const struct frontend *gdb_server_frontend(struct gdb_server *server);

#endif
