/* Port forwarding rules, from a port of the host's to one of the guest's. */
#ifndef PERIPHERAL_HOST_NETWORK_FORWARD_H
#define PERIPHERAL_HOST_NETWORK_FORWARD_H

#include <netinet/in.h>

#include "support/base/error.h"

/* The network that libslirp gives the guest, in the host's byte order. */
enum user_network {
	USER_NETWORK = 0x0a000200,
	USER_GATEWAY = USER_NETWORK + 2,
	USER_NAME_SERVER = USER_NETWORK + 3,
	USER_GUEST = USER_NETWORK + 15,
};

enum { MAX_FORWARDS = 32 };

struct forward {
	bool udp;
	struct in_addr host, guest;
	uint16_t host_port, guest_port;
};

struct forwards {
	struct forward rules[MAX_FORWARDS];
	size_t count;
};

/*
 * Reads a comma list of "[tcp:|udp:][ADDRESS:]PORT:PORT", or of QEMU's
 * "[tcp|udp]:[ADDRESS]:PORT-[ADDRESS]:PORT". The host's address is loopback unless it is given.
 */
bool forwards_parse(const char *text, struct forwards *forwards, struct error *err);

#endif
