/* classic BOARD GUEST: uses or1ksim.h. It is compiled as C and as C++. */
#include <or1ksim.h>
#include <stdint.h>
#include <string.h>

#include "expect.h"

enum { LINE = 5, NPC = 33, PPC = 32, DMR1 = 0x3010, DSR = 0x3014, DRR = 0x3015 };

static int is_near(double seconds, double expected)
{
	return seconds > expected - 1e-13 && seconds < expected + 1e-13;
}

/* NOLINTBEGIN(readability-non-const-parameter): the types are or1ksim's */
static int on_read(void *bytes, unsigned long addr, unsigned char mask[], unsigned char data[],
		   int length)
{
	EXPECT(length == 4 && addr == 0xa0000000 && mask[3] == 0xff);
	memcpy(data, bytes, 4);
	return 0;
}

static int on_write(void *bytes, unsigned long addr, unsigned char mask[], unsigned char data[],
		    int length)
{
	for (int i = 0; i < length; i++)
		if (mask[i])
			((unsigned char *)bytes)[addr - 0xa0000000 + i] = data[i];
	if (addr == 0xa0000004)
		or1ksim_reset_duration(20e-9);
	if (addr == 0xa000000c)
		or1ksim_interrupt_clear(LINE);
	return 0;
}

/* NOLINTEND(readability-non-const-parameter) */

static unsigned long reg(int number)
{
	unsigned long value = 0;

	EXPECT(or1ksim_read_reg(number, &value) == 1);
	return value;
}

static void serve_the_guest(char **files, const char *trigger)
{
	const char *argv[] = { "sim", "-f", files[0], "--set", trigger, files[1] };
	unsigned char bytes[16] = { 0x11, 0x22, 0x33, 0x44 };

	EXPECT(or1ksim_init(6, (char **)argv, bytes, on_read, on_write) == OR1KSIM_RC_OK);
	EXPECT(or1ksim_clock_rate() == 100000000 && !or1ksim_is_le());
	EXPECT(or1ksim_run(1.0) == OR1KSIM_RC_OK);
	EXPECT(is_near(or1ksim_get_time_period(), 40e-9));
	or1ksim_set_time_point();
	EXPECT(or1ksim_run(1e-6) == OR1KSIM_RC_OK);
	EXPECT(is_near(or1ksim_get_time_period(), 1e-6));
	EXPECT(memcmp(bytes + 4, "\0\x44\0\0\0\0\x33\x44", 8) == 0 && reg(21) == 0x44);

	/* Whichever does not suit the PIC is ignored. */
	or1ksim_interrupt(LINE);
	or1ksim_interrupt_set(LINE);
	EXPECT(or1ksim_run(-1) == OR1KSIM_RC_HALTED && reg(22) == 1);
	EXPECT(or1ksim_run(1.0) == OR1KSIM_RC_HALTED && reg(3) == 0x11223344);
}

/* As a debugger would, in the program that has just exited. */
static void plant_a_trap(void)
{
	static const unsigned char code[] = { 0x15, 0, 0, 0, 0x21, 0, 0, 1, 0x15, 0, 0, 0 };
	unsigned char copy[sizeof(code)];
	unsigned long value = 0;

	EXPECT(or1ksim_write_mem(0x4000, code, 12) == 12 &&
	       or1ksim_read_mem(0x4000, copy, 12) == 12);
	EXPECT(memcmp(code, copy, sizeof(code)) == 0 && or1ksim_read_mem(0x40fc, copy, 12) == 0);
	EXPECT(!or1ksim_read_reg(35, &value) && !or1ksim_write_spr(0x10000, 0));
	EXPECT(or1ksim_write_reg(NPC, 0x4000) && or1ksim_write_spr(DSR, 0x2000));
	or1ksim_set_stall_state(0);
	EXPECT(or1ksim_run(-1) == OR1KSIM_RC_BRKPT && reg(NPC) == 0x4004 && reg(PPC) == 0x4004);
	EXPECT(or1ksim_read_spr(DRR, &value) && value == 0x2000);
	EXPECT(or1ksim_run(1.0) == OR1KSIM_RC_BRKPT);
	EXPECT(or1ksim_write_reg(NPC, 0x4000) && or1ksim_write_spr(DMR1, 1 << 22));
	or1ksim_set_stall_state(0);
	EXPECT(or1ksim_run(-1) == OR1KSIM_RC_BRKPT && reg(NPC) == 0x4004 && reg(PPC) == 0x4000);
}

struct shift {
	unsigned char bits[32];
	int count;
	uint32_t crc;
};

static void add_to_crc(struct shift *shift, unsigned bit)
{
	shift->crc = (shift->crc << 1) ^ (((shift->crc >> 31) ^ bit) * 0x04c11db7);
}

static void put(struct shift *shift, uint64_t value, int width)
{
	for (; width--; shift->count++) {
		unsigned bit = value >> width & 1;

		shift->bits[shift->count / 8] |= bit << shift->count % 8;
		add_to_crc(shift, bit);
	}
}

static uint64_t get(struct shift *shift, int width)
{
	uint64_t value = 0;

	for (; width--; shift->count++) {
		value = value << 1 | (shift->bits[shift->count / 8] >> shift->count % 8 & 1);
		add_to_crc(shift, value & 1);
	}
	return value;
}

struct field {
	uint64_t value;
	int width;
};

enum { GO, READ_COMMAND, WRITE_COMMAND, READ_CONTROL, WRITE_CONTROL, SELECT = 16 };

/* Returns the status. */
static uint64_t exchange(int command, struct field request, struct field *response, int damage)
{
	struct shift shift = { { 0 }, 0, UINT32_MAX };
	int total = 73 + request.width + response->width;
	uint64_t status;

	put(&shift, command, 5);
	put(&shift, request.value, request.width);
	put(&shift, shift.crc ^ damage, 32);
	EXPECT(is_near(or1ksim_jtag_shift_dr(shift.bits, total), total * 40e-9));
	shift.count = 0;
	EXPECT(get(&shift, 37) == 0 && get(&shift, request.width) == 0);
	shift.crc = UINT32_MAX;
	response->value = get(&shift, response->width);
	status = get(&shift, 4);
	get(&shift, 32);
	EXPECT(shift.crc == 0);
	return status;
}

static uint64_t tell(int command, uint64_t value, int width)
{
	struct field request = { value, width };
	struct field none = { 0, 0 };

	return exchange(command, request, &none, 0);
}

static uint64_t ask(int command, int width)
{
	struct field none = { 0, 0 };
	struct field response = { 0, width };

	EXPECT(exchange(command, none, &response, 0) == 0);
	return response.value;
}

static uint64_t transfer(uint64_t type, uint64_t address, uint64_t length)
{
	return type << 48 | address << 16 | (length - 1);
}

static void use_the_bus_by_jtag(void)
{
	unsigned char instruction = 1;
	unsigned char bytes[6];
	struct field none = { 0, 0 };

	EXPECT(is_near(or1ksim_jtag_reset(), 200e-9));
	EXPECT(is_near(or1ksim_jtag_shift_ir(&instruction, 4), 160e-9));
	EXPECT(exchange(SELECT, none, &none, 1) == 1 && tell(SELECT + 3, 0, 0) == 2);
	EXPECT(!tell(SELECT, 0, 0) && !tell(WRITE_COMMAND, transfer(1, 0x1002, 6), 52));
	EXPECT(tell(GO, 0, 32) == 8 && !tell(GO, 0x010203040506, 48));
	EXPECT(or1ksim_read_mem(0x1002, bytes, 6) && memcmp(bytes, "\1\2\3\4\5\6", 6) == 0);
	EXPECT(ask(READ_COMMAND, 52) == transfer(1, 0x1008, 6));
	EXPECT(!tell(WRITE_COMMAND, transfer(6, 0x1000, 8), 52) && ask(GO, 64) == 0x010203040506);
	EXPECT(!tell(WRITE_COMMAND, transfer(2, 0x3000, 4), 52) && tell(GO, 0, 32) == 4);
}

static void use_the_processor_by_jtag(void)
{
	EXPECT(!tell(SELECT + 1, 0, 0) && !tell(WRITE_COMMAND, transfer(2, 0x407, 4), 52));
	EXPECT(!tell(GO, 0x78563412, 32) && !tell(GO, 0x01000000, 32));
	EXPECT(reg(7) == 0x12345678 && reg(8) == 1);
	EXPECT(!tell(WRITE_COMMAND, transfer(6, 0x407, 4), 52) && ask(GO, 32) == 0x78563412);
	EXPECT(ask(READ_CONTROL, 52) == 1ULL << 50);
	EXPECT(!tell(WRITE_CONTROL, 1ULL << 51, 52) && ask(READ_CONTROL, 52) == 0);
	EXPECT(reg(NPC) == 0x100 && reg(34) == 0x8001);
	EXPECT(!tell(WRITE_CONTROL, 1ULL << 50, 52) && or1ksim_run(1.0) == OR1KSIM_RC_BRKPT);
	EXPECT(reg(NPC) == 0x100);
	EXPECT(or1ksim_write_spr(DMR1, 0));
	EXPECT(!tell(WRITE_CONTROL, 3ULL << 50, 52) && ask(READ_CONTROL, 52) == 0);
	EXPECT(or1ksim_run(10e-9) == OR1KSIM_RC_OK && reg(NPC) == 0x104);
}

static void hide_a_written_npc(char **files)
{
	const char *argv[] = { "sim", "--strict-npc", "-f", files[0], files[1] };

	EXPECT(or1ksim_init(5, (char **)argv, NULL, NULL, NULL) == OR1KSIM_RC_OK);
	or1ksim_set_stall_state(1);
	EXPECT(or1ksim_write_reg(NPC, 0x100) && reg(NPC) == 0x100);
	EXPECT(or1ksim_write_reg(NPC, 0x104) && reg(NPC) == 0);
	or1ksim_set_stall_state(0);
	EXPECT(reg(NPC) == 0x104);
}

int main(int argc, char **argv)
{
	const char *help[] = { "sim", "-h" };

	EXPECT(argc == 3);
	EXPECT(or1ksim_init(2, (char **)help, NULL, NULL, NULL) == OR1KSIM_RC_BADINIT);
	serve_the_guest(argv + 1, "pic.edge_trigger=0");
	serve_the_guest(argv + 1, "pic.edge_trigger=1");
	plant_a_trap();
	use_the_bus_by_jtag();
	use_the_processor_by_jtag();
	hide_a_written_npc(argv + 1);
	return 0;
}
