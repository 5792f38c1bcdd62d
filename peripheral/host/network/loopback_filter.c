#include "peripheral/host/network/loopback_filter.h"

#include <resolv.h>

#include "peripheral/host/network/forward.h"
#include "support/base/bits.h"

enum { ETHERNET_TYPE = 12, ETHERNET_HEADER_BYTES = 14, TYPE_IPV4 = 0x800 };
enum { IPV4_LENGTH = 2, IPV4_FRAGMENT = 6, IPV4_PROTOCOL = 9, IPV4_SOURCE = 12 };
enum { IPV4_DESTINATION = 16, IPV4_HEADER_BYTES = 20 };
enum { FRAGMENT_OFFSET = 0x1fff };
enum { PORTS_BYTES = 4, TCP_FLAGS = 13, TCP_RESET = 4, TCP_ACKNOWLEDGE = 0x10 };
enum { PORT_DNS = 53, PORT_DHCP = 67 };

/* The parsed headers of an IPv4 packet. Ports and flags that the packet does not hold are 0. */
struct packet {
	uint32_t source, destination;
	uint16_t fragment, source_port, destination_port;
	uint8_t protocol, tcp_flags;
};

/* False if the frame holds no IPv4 header. libslirp makes no socket for such a frame. */
static bool parse(struct net_frame frame, struct packet *packet)
{
	const uint8_t *ip = frame.bytes + ETHERNET_HEADER_BYTES;
	uint64_t header, length;

	if (frame.size < ETHERNET_HEADER_BYTES + IPV4_HEADER_BYTES ||
	    load_be16(frame.bytes + ETHERNET_TYPE) != TYPE_IPV4)
		return false;
	*packet = (struct packet){ .source = load_be32(ip + IPV4_SOURCE),
				   .destination = load_be32(ip + IPV4_DESTINATION),
				   .fragment = (uint16_t)load_be16(ip + IPV4_FRAGMENT),
				   .protocol = ip[IPV4_PROTOCOL] };
	header = 4ULL * (ip[0] & 0xf);
	length = min_u64(load_be16(ip + IPV4_LENGTH), frame.size - ETHERNET_HEADER_BYTES);
	if (packet->fragment & FRAGMENT_OFFSET || length < header + PORTS_BYTES)
		return true;
	packet->source_port = (uint16_t)load_be16(ip + header);
	packet->destination_port = (uint16_t)load_be16(ip + header + 2);
	if (length > header + TCP_FLAGS)
		packet->tcp_flags = ip[header + TCP_FLAGS];
	return true;
}

/* Linux takes the address 0.0.0.0 for the loopback interface too. */
static bool is_loopback(uint32_t address)
{
	return address >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET || address >> IN_CLASSA_NSHIFT == 0;
}

/* libslirp turns broadcasts and addresses of its own network into 127.0.0.1. */
static bool leads_to_loopback(uint32_t address)
{
	return is_loopback(address) || address == INADDR_BROADCAST ||
	       (address & IN_CLASSC_NET) == USER_NETWORK;
}

/* libslirp asks the first IPv4 name server of resolv.conf. */
void loopback_filter_init(struct loopback_filter *filter)
{
	struct __res_state resolver = { 0 };
	int first = 0;

	*filter = (struct loopback_filter){ 0 };
	if (res_ninit(&resolver) != 0)
		return;
	while (first < resolver.nscount && resolver.nsaddr_list[first].sin_family != AF_INET)
		first++;
	filter->passes_dns = first < resolver.nscount &&
			     !is_loopback(ntohl(resolver.nsaddr_list[first].sin_addr.s_addr));
	res_nclose(&resolver);
}

void loopback_filter_note(struct loopback_filter *filter, struct net_frame to_guest)
{
	struct packet packet;

	if (parse(to_guest, &packet) && packet.protocol == IPPROTO_UDP &&
	    packet.source == USER_GATEWAY)
		filter->udp_clients[packet.source_port / 8] |= 1 << packet.source_port % 8;
}

/* A later fragment cannot change the ports, and is useless without the first. */
static bool passes_udp(const struct loopback_filter *filter, const struct packet *packet)
{
	uint32_t port = packet->destination_port;

	if (packet->fragment & FRAGMENT_OFFSET)
		return true;
	if (port == PORT_DHCP)
		return packet->destination == USER_GATEWAY ||
		       packet->destination == INADDR_BROADCAST;
	return packet->destination == USER_GATEWAY && filter->udp_clients[port / 8] >> port % 8 & 1;
}

bool loopback_filter_passes(const struct loopback_filter *filter, struct net_frame from_guest)
{
	struct packet packet;

	if (!parse(from_guest, &packet) || !leads_to_loopback(packet.destination))
		return true;
	/* libslirp answers these pings itself. */
	if (packet.protocol == IPPROTO_ICMP)
		return packet.destination == USER_GATEWAY || packet.destination == USER_NAME_SERVER;
	if (packet.destination == USER_NAME_SERVER && packet.destination_port == PORT_DNS)
		return filter->passes_dns;
	if (packet.protocol == IPPROTO_UDP)
		return passes_udp(filter, &packet);
	/* Neither flag can open a connection. A later fragment has no flags, and is dropped. */
	return packet.protocol == IPPROTO_TCP && packet.tcp_flags & (TCP_ACKNOWLEDGE | TCP_RESET);
}
