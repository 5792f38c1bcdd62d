/* The stub: the target's side of one connection from GDB. Sockets are left to server.c. */
#ifndef TOOLS_DEBUG_GDB_STUB_H
#define TOOLS_DEBUG_GDB_STUB_H

#include "tools/debug/console/console.h"
#include "tools/debug/debugger.h"

struct stub;

/* How the stub reaches its client. */
struct stub_link {
	void (*send)(void *self, const void *bytes, size_t size);
	void *self;
	bool catches_traps; /* DSR[TE] was set for a client, and not by the guest */
	const struct console_extension *console; /* for `monitor` */
};

enum stub_state {
	STUB_SERVING,
	STUB_DETACHED, /* the client has asked for the guest to run on without it */
	STUB_FINISHED, /* the guest has ended, or the client has killed it */
};

/* Returns NULL if out of memory. */
struct stub *stub_open(struct debugger *debugger, struct stub_link link);

/* Takes the client's breakpoints and watchpoints away. Returns the next link's `catches_traps`. */
bool stub_close(struct stub *stub);

/*
 * Answers the packet that this byte completes, if any. After a packet that resumes the guest, the
 * call returns when the guest stops; the debugger's poll must notice INTERRUPT_BYTE meanwhile.
 */
enum stub_state stub_receive(struct stub *stub, uint8_t byte);

#endif
