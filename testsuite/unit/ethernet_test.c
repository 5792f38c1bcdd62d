/* The Ethernet MAC through its registers. Frames reach the receiver by loopback. */
#include "testsuite/unit/harness.h"

#include "peripheral/host/network/frame.h"
#include "testsuite/unit/device_bench.h"

enum { MODER = 0, INT_SOURCE = 4, INT_MASK = 8, PACKETLEN = 0x18, TX_BD_NUM = 0x20 };
enum { MIICOMMAND = 0x2c, MIIADDRESS = 0x30, MIIRX_DATA = 0x38 };
enum { MAC_ADDR0 = 0x40, MAC_ADDR1 = 0x44, HASH0 = 0x48, TX_BD = 0x400, RX_BD = 0x600 };
enum { RUNNING = 0x83, NO_BROADCAST = 8, PROMISCUOUS = 0x20, TAKE_SHORT = 0x10000 };
enum { OWNED = 0x8000, INTERRUPT = 0x4000, WRAP = 0x2000, PAD = 0x1000 };
enum { OUTGOING = 0x101, INCOMING = 0x803, SIZE = 61, WIRE_CYCLES = (SIZE + 24) * 8 };

static const uint8_t station[6] = { 2, 3, 4, 5, 6, 7 };

static int open_mac(void **state)
{
	struct device_bench *mac = bench_open(device_type_named("ethernet"),
					      "rxfile = /dev/null txfile = /dev/null phy_addr = 3");

	bench_write(mac, MAC_ADDR1, 0x0203);
	bench_write(mac, MAC_ADDR0, 0x04050607);
	*state = mac;
	return 0;
}

static int close_mac(void **state)
{
	bench_close(*state);
	return 0;
}

static void queue(struct device_bench *mac, uint32_t descriptor, uint32_t address, uint32_t control)
{
	bench_write(mac, descriptor + 4, address);
	bench_write(mac, descriptor, control);
}

/* Returns the receive descriptor's control word afterwards. */
static uint32_t loop_back(struct device_bench *mac, uint32_t mode, const uint8_t *destination)
{
	memset(mac->bus.memory + OUTGOING, 0xee, SIZE);
	memcpy(mac->bus.memory + OUTGOING, destination, sizeof(station));
	bench_write(mac, MODER, mode);
	queue(mac, RX_BD, INCOMING, OWNED | INTERRUPT | WRAP);
	queue(mac, TX_BD, OUTGOING, SIZE << 16 | OWNED | WRAP);
	bench_wait(mac, WIRE_CYCLES - 1);
	assert_true(bench_read(mac, TX_BD) & OWNED);
	bench_wait(mac, 1);
	assert_int_equal(bench_read(mac, TX_BD), SIZE << 16 | WRAP);
	return bench_read(mac, RX_BD);
}

static uint32_t read_phy(struct device_bench *mac, uint32_t phy, uint32_t number)
{
	bench_write(mac, MIIADDRESS, number << 8 | phy);
	bench_write(mac, MIICOMMAND, 2);
	return bench_read(mac, MIIRX_DATA);
}

static void registers_reset_and_the_phy_answers(void **state)
{
	struct device_bench *mac = *state;

	assert_int_equal(bench_read(mac, MODER), 0xa000);
	assert_int_equal(bench_read(mac, PACKETLEN), 0x00400600);
	bench_write(mac, TX_BD_NUM, 0x81);
	assert_int_equal(bench_read(mac, TX_BD_NUM), 0x40);
	assert_int_equal(read_phy(mac, 3, 0), 0x2100); /* 100 Mbit/s, full duplex */
	assert_int_equal(bench_read(mac, MIICOMMAND), 0);
	assert_int_equal(read_phy(mac, 3, 1), 0x7824);
	assert_int_equal(read_phy(mac, 3, 0x19), 3);
	assert_int_equal(read_phy(mac, 3, 7), 0xffff);
	assert_int_equal(read_phy(mac, 0, 1), 0xffff);
	assert_int_equal(mac->warnings.count, 0);
	assert_int_equal(bench_read(mac, 0x3fc) | bench_read(mac, 0x800), 0);
	assert_int_equal(mac->warnings.count, 1);
}

static void unaligned_buffers_carry_a_frame_exactly(void **state)
{
	struct device_bench *mac = *state;

	assert_int_equal(loop_back(mac, RUNNING, station), (SIZE + 4) << 16 | INTERRUPT | WRAP);
	assert_memory_equal(mac->bus.memory + INCOMING, mac->bus.memory + OUTGOING, SIZE);
	assert_int_equal(mac->bus.memory[INCOMING - 1] | mac->bus.memory[INCOMING + SIZE + 4], 0);
	/* The CRC of any frame with its own CRC after it. */
	assert_int_equal(frame_fcs((struct net_frame){ mac->bus.memory + INCOMING, SIZE + 4 }),
			 0x2144df1c);
	assert_int_equal(mac->clock.deadline, NEVER);
}

static void the_line_follows_source_mask_and_descriptor(void **state)
{
	struct device_bench *mac = *state;

	loop_back(mac, RUNNING, station);
	assert_int_equal(bench_read(mac, INT_SOURCE), 4);
	bench_write(mac, INT_MASK, 1);
	assert_false(mac->line);
	bench_write(mac, INT_MASK, 5);
	assert_true(mac->line);
	bench_write(mac, INT_MASK, 4);
	assert_true(mac->line);
	bench_write(mac, INT_SOURCE, 4);
	assert_false(mac->line);
	assert_int_equal(bench_read(mac, INT_SOURCE), 0);
}

static void addresses_are_filtered(void **state)
{
	static const uint8_t other[6] = { 2, 3, 4, 5, 6, 8 };
	static const uint8_t broadcast[6] = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff };
	/* Linux's ether_crc gives 0x7fa32d9b for it, whose top six bits are 31. */
	static const uint8_t all_hosts[6] = { 1, 0, 0x5e, 0, 0, 1 };
	struct device_bench *mac = *state;

	assert_true(loop_back(mac, RUNNING, other) & OWNED);
	assert_int_equal(loop_back(mac, RUNNING | PROMISCUOUS, other) & (OWNED | 0x80), 0x80);
	assert_false(loop_back(mac, RUNNING, broadcast) & OWNED);
	assert_true(loop_back(mac, RUNNING | NO_BROADCAST, broadcast) & OWNED);
	bench_write(mac, HASH0, 0x7fffffff);
	assert_true(loop_back(mac, RUNNING, all_hosts) & OWNED);
	bench_write(mac, HASH0, 0x80000000);
	assert_false(loop_back(mac, RUNNING, all_hosts) & OWNED);
}

static void a_long_frame_is_cut_at_the_limit(void **state)
{
	struct device_bench *mac = *state;

	bench_write(mac, PACKETLEN, SIZE);
	assert_int_equal(loop_back(mac, RUNNING, station), SIZE << 16 | INTERRUPT | WRAP | 8);
	assert_int_equal(mac->bus.memory[INCOMING + SIZE - 1], 0xee);
	assert_int_equal(mac->bus.memory[INCOMING + SIZE], 0);
	assert_int_equal(bench_read(mac, INT_SOURCE), 8);
	bench_write(mac, PACKETLEN, SIZE - 1);
	assert_true(loop_back(mac, RUNNING, station) & OWNED);
	assert_int_equal(mac->warnings.count, 1);
}

static void buffers_outside_memory_are_errors(void **state)
{
	struct device_bench *mac = *state;

	bench_write(mac, MODER, RUNNING | PROMISCUOUS);
	queue(mac, RX_BD, UINT32_MAX, OWNED | INTERRUPT);
	queue(mac, TX_BD, BENCH_RAM_BYTES - 1, SIZE << 16 | OWNED | INTERRUPT);
	queue(mac, TX_BD + 8, OUTGOING, SIZE << 16 | OWNED);
	bench_wait(mac, 2 * WIRE_CYCLES);
	assert_int_equal(bench_read(mac, TX_BD), SIZE << 16 | INTERRUPT | 0x100);
	assert_int_equal(bench_read(mac, RX_BD) & (OWNED | 0x40), 0x40);
	assert_int_equal(bench_read(mac, INT_SOURCE), 0xa);
}

static void rings_end_without_a_wrap_bit(void **state)
{
	struct device_bench *mac = *state;

	bench_write(mac, TX_BD_NUM, 127);
	bench_write(mac, MODER, RUNNING | PROMISCUOUS);
	for (uint32_t i = 0; i < 130; i++) {
		queue(mac, TX_BD + 8 * 127, INCOMING, OWNED);
		queue(mac, TX_BD + 8 * (i % 127), OUTGOING, SIZE << 16 | OWNED);
		bench_wait(mac, WIRE_CYCLES);
		assert_int_equal(bench_read(mac, TX_BD + 8 * 127) >> 15, (SIZE + 4) << 1);
	}
	queue(mac, TX_BD + 8 * 3, OUTGOING, SIZE << 16 | OWNED);
	bench_wait(mac, WIRE_CYCLES);
	assert_int_equal(bench_read(mac, INT_SOURCE), 0x10);
}

static uint32_t loop_back_size(struct device_bench *mac, uint32_t mode, uint32_t size,
			       uint32_t flags)
{
	bench_write(mac, MODER, RUNNING | PROMISCUOUS | mode);
	queue(mac, RX_BD, INCOMING, OWNED | WRAP);
	queue(mac, TX_BD, OUTGOING, size << 16 | OWNED | WRAP | flags);
	bench_wait(mac, WIRE_CYCLES);
	return bench_read(mac, RX_BD) & 0xffff8004;
}

static void short_frames_are_padded_dropped_or_marked(void **state)
{
	struct device_bench *mac = *state;

	memset(mac->bus.memory + OUTGOING, 0xee, SIZE);
	assert_int_equal(loop_back_size(mac, 0, 42, PAD), 64 << 16);
	assert_int_equal(load_be16(mac->bus.memory + INCOMING + 41), 0xee00);
	assert_int_equal(loop_back_size(mac, 0, 42, 0), OWNED);
	assert_int_equal(loop_back_size(mac, TAKE_SHORT, 42, 0), 46 << 16 | 4);
	memcpy(mac->bus.memory + OUTGOING, mac->bus.memory + INCOMING, 46); /* with its CRC */
	assert_int_equal(loop_back_size(mac, TAKE_SHORT, 46, 0), 46 << 16 | 4);
	loop_back_size(mac, 0, 4, PAD);
	assert_true(bench_read(mac, TX_BD) & OWNED);
}

static void parts_of_words_can_be_read_and_written(void **state)
{
	struct device_bench *mac = *state;
	uint32_t address = mac->device->region->base + MAC_ADDR0;
	uint32_t half;

	assert_true(bus_write(&mac->bus, address + 1, WIDTH_8, 0xaa));
	assert_int_equal(bench_read(mac, MAC_ADDR0), 0x04aa0607);
	assert_true(bus_read(&mac->bus, address + 2, WIDTH_16, &half));
	assert_int_equal(half, 0x0607);
}

static void a_driver_for_or1ksim_finds_the_sources_that_it_waits_for(void **state)
{
	struct device_bench *mac = *state;

	mac->wiring.core = CORE_OR1KSIM;
	assert_int_equal(loop_back_size(mac, 0, 42, 0), 46 << 16);
	for (int i = 0; i < READS_OF_A_POLL; i++)
		assert_int_equal(bench_read(mac, INT_SOURCE), 0);
	assert_int_equal(bench_read(mac, INT_SOURCE), 5);
	bench_write(mac, INT_SOURCE, 5);
	bench_write(mac, INT_MASK, 4);
	loop_back_size(mac, 0, 42, 0);
	assert_int_equal(bench_read(mac, INT_SOURCE), 4);
	assert_false(mac->line);
}

#define mac_test(test) cmocka_unit_test_setup_teardown(test, open_mac, close_mac)

int main(void)
{
	const struct CMUnitTest tests[] = {
		mac_test(registers_reset_and_the_phy_answers),
		mac_test(unaligned_buffers_carry_a_frame_exactly),
		mac_test(the_line_follows_source_mask_and_descriptor),
		mac_test(addresses_are_filtered),
		mac_test(a_long_frame_is_cut_at_the_limit),
		mac_test(buffers_outside_memory_are_errors),
		mac_test(rings_end_without_a_wrap_bit),
		mac_test(short_frames_are_padded_dropped_or_marked),
		mac_test(parts_of_words_can_be_read_and_written),
		mac_test(a_driver_for_or1ksim_finds_the_sources_that_it_waits_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
