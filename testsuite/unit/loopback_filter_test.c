/* What still passes while the host's loopback interface is closed. network.bats has real sockets.
 */
#include "testsuite/unit/harness.h"

#include "peripheral/host/network/forward.h"
#include "peripheral/host/network/loopback_filter.h"
#include "support/base/bits.h"

enum { ELSEWHERE = 0x0a090909, SYN = 2, ACK = 0x10 };

struct sample {
	uint32_t protocol, address, port, flags, fragment;
};

/* The address and port are both the source's and the destination's. */
static struct net_frame build(uint8_t bytes[54], struct sample sample)
{
	memset(bytes, 0, 54);
	store_be32(bytes + 12, 0x08004500);
	store_be16(bytes + 16, 40);
	store_be16(bytes + 20, sample.fragment);
	bytes[23] = (uint8_t)sample.protocol;
	store_be32(bytes + 26, sample.address);
	store_be32(bytes + 30, sample.address);
	store_be32(bytes + 34, sample.port << 16 | sample.port);
	bytes[47] = (uint8_t)sample.flags;
	return (struct net_frame){ bytes, 54 };
}

#define PASSES(...) loopback_filter_passes(&filter, build(bytes, (struct sample){ __VA_ARGS__ }))

static void only_what_opens_nothing_on_loopback_passes(void **state)
{
	struct loopback_filter filter = { .passes_dns = true };
	uint8_t bytes[54];

	(void)state;
	assert_true(PASSES(IPPROTO_TCP, ELSEWHERE, 80, SYN, 0));
	assert_true(PASSES(IPPROTO_UDP, INADDR_BROADCAST, 67, 0, 0));
	assert_true(PASSES(IPPROTO_UDP, USER_NAME_SERVER, 53, 0, 0));
	assert_true(PASSES(IPPROTO_ICMP, USER_GATEWAY, 0, 0, 0));
	assert_true(PASSES(IPPROTO_TCP, USER_GATEWAY, 80, SYN | ACK, 0));
	assert_false(PASSES(IPPROTO_TCP, USER_GATEWAY, 80, ACK, 1));
	assert_false(PASSES(IPPROTO_UDP, USER_NAME_SERVER, 54, 0, 0));
	assert_false(PASSES(IPPROTO_UDP, INADDR_LOOPBACK + 1, 67, 0, 0));
	assert_false(PASSES(IPPROTO_UDP, INADDR_ANY, 80, 0, 0));
	assert_false(PASSES(IPPROTO_ICMP, USER_NETWORK + 9, 0, 0, 0));
}

static void a_client_of_a_forwarded_udp_port_is_answered(void **state)
{
	struct loopback_filter filter = { 0 };
	uint8_t bytes[54];

	(void)state;
	assert_false(PASSES(IPPROTO_UDP, USER_GATEWAY, 40000, 0, 0));
	loopback_filter_note(&filter, (struct net_frame){ bytes, sizeof(bytes) });
	assert_true(PASSES(IPPROTO_UDP, USER_GATEWAY, 40000, 0, 0));
	assert_false(PASSES(IPPROTO_UDP, USER_GATEWAY, 40001, 0, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_what_opens_nothing_on_loopback_passes),
		cmocka_unit_test(a_client_of_a_forwarded_udp_port_is_answered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
