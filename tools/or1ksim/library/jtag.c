/* The JTAG port: the OpenCores SoC Debug Interface, with the bus and one processor behind it. */
#include "cpu/isa/spr.h"
#include "tools/libsim/instance.h"

enum { INSTRUCTION_BITS = 4, INSTRUCTION_DEBUG = 8 };
enum module { MODULE_BUS, MODULE_CPU0, MODULE_CPU1, MODULE_NONE };

/* A command's five bits include the leading one, SELECT, which is set to choose a module. */
enum jtag_command { GO, READ_COMMAND, WRITE_COMMAND, READ_CONTROL, WRITE_CONTROL, SELECT = 0x10 };

enum { COMMAND_BITS = 5, CRC_BITS = 32, STATUS_BITS = 4, REGISTER_BITS = 52 };
enum { FRAME_BITS = COMMAND_BITS + CRC_BITS + STATUS_BITS + CRC_BITS };
enum jtag_status { JTAG_OK = 0, BAD_CRC = 1, NO_MODULE = 2, BUS_ERROR = 4, WRONG_LENGTH = 8 };
enum access_type { TYPE_WIDTH = 3, TYPE_READ = 4 };

#define CONTROL_RESET (1ULL << 51)
#define CONTROL_STALL (1ULL << 50)
#define CRC_POLYNOMIAL 0x04c11db7U

/* One shift of the data register: the request and its CRC, then room for the response. */
struct shift {
	struct orrery *orrery;
	uint8_t *bits;
	uint32_t command;
	size_t request_bits, response_bits; /* of data, between the fixed fields */
};

static bool bit_at(const uint8_t *bits, size_t index)
{
	return bits[index / 8] >> index % 8 & 1;
}

/* Fields travel with their most significant bit first. */
static uint64_t get_field(const uint8_t *bits, size_t start, size_t width)
{
	uint64_t value = 0;

	for (size_t i = start; i < start + width; i++)
		value = value << 1 | bit_at(bits, i);
	return value;
}

static void put_field(uint8_t *bits, size_t start, size_t width, uint64_t value)
{
	for (size_t i = start + width; i-- > start; value >>= 1)
		bits[i / 8] = (uint8_t)((bits[i / 8] & ~(1U << i % 8)) | (value & 1) << i % 8);
}

static uint32_t crc_of(const uint8_t *bits, size_t start, size_t count)
{
	uint32_t crc = UINT32_MAX;

	for (size_t i = start; i < start + count; i++)
		crc = crc << 1 ^ (crc >> 31 != bit_at(bits, i) ? CRC_POLYNOMIAL : 0);
	return crc;
}

static size_t response_start(const struct shift *shift)
{
	return COMMAND_BITS + shift->request_bits + CRC_BITS;
}

static uint64_t request_data(const struct shift *shift, size_t offset, size_t width)
{
	return get_field(shift->bits, COMMAND_BITS + offset, width);
}

static void respond(const struct shift *shift, size_t offset, size_t width, uint64_t value)
{
	put_field(shift->bits, response_start(shift) + offset, width, value);
}

/* Reads or writes one unit of a GO on the bus. Like a debugger's, a write reaches ROM too. */
static bool move_unit(const struct shift *shift, uint32_t offset, enum width width)
{
	const struct jtag *jtag = &shift->orrery->jtag;
	struct bus *bus = &shift->orrery->machine->bus;
	uint32_t address = jtag->address + offset;
	size_t bit = 8 * (size_t)offset;
	size_t bits = 8 * (size_t)width;
	uint8_t bytes[4];
	uint32_t value = 0;

	if (jtag->type & TYPE_READ) {
		if (!bus_read(bus, address, width, &value))
			return false;
		respond(shift, bit, bits, value);
		return true;
	}
	value = (uint32_t)request_data(shift, bit, bits);
	store_be32(bytes, value << (32 - bits));
	return bus_copy_in(bus, address, bytes, width, true) ||
	       bus_write(bus, address, width, value);
}

static enum jtag_status go_on_bus(const struct shift *shift, struct jtag *jtag)
{
	enum width width = 1U << (jtag->type & TYPE_WIDTH);

	if (width > WIDTH_32 || jtag->address % width || jtag->length % width)
		return BUS_ERROR;
	for (uint32_t offset = 0; offset < jtag->length; offset += width)
		if (!move_unit(shift, offset, width))
			return BUS_ERROR;
	jtag->address += jtag->length;
	return JTAG_OK;
}

/* An SPR travels with its least significant byte first. */
static enum jtag_status go_on_processor(const struct shift *shift, struct jtag *jtag)
{
	uint16_t number = (uint16_t)jtag->address;

	if (1U << (jtag->type & TYPE_WIDTH) != WIDTH_32 || jtag->length != WIDTH_32 ||
	    jtag->address > SPR_NUMBER_MASK)
		return BUS_ERROR;
	if (jtag->type & TYPE_READ)
		respond(shift, 0, 32, __builtin_bswap32(orrery_read_spr(shift->orrery, number)));
	else
		orrery_write_spr(shift->orrery, number,
				 __builtin_bswap32((uint32_t)request_data(shift, 0, 32)));
	jtag->address++;
	return JTAG_OK;
}

static enum jtag_status go(const struct shift *shift, struct jtag *jtag)
{
	if (!jtag->length || shift->request_bits + shift->response_bits != 8 * (size_t)jtag->length)
		return WRONG_LENGTH;
	if (jtag->type > (TYPE_READ | TYPE_WIDTH))
		return BUS_ERROR;
	return jtag->module == MODULE_BUS ? go_on_bus(shift, jtag) : go_on_processor(shift, jtag);
}

static enum jtag_status control(const struct shift *shift)
{
	struct orrery *orrery = shift->orrery;
	uint64_t value = request_data(shift, 0, shift->request_bits);

	if (orrery->jtag.module != MODULE_CPU0)
		return NO_MODULE;
	if (shift->command == READ_CONTROL) {
		respond(shift, 0, REGISTER_BITS, orrery_is_stalled(orrery) ? CONTROL_STALL : 0);
		return JTAG_OK;
	}
	/* As in or1ksim, a reset ends even a stall that comes with it. DSR can catch a reset. */
	orrery_set_stalled(orrery, value & CONTROL_STALL && !(value & CONTROL_RESET));
	if (value & CONTROL_RESET)
		orrery_reset(orrery);
	return JTAG_OK;
}

static enum jtag_status perform(const struct shift *shift, struct jtag *jtag)
{
	if (shift->command & SELECT) {
		if (shift->command - SELECT >= MODULE_NONE)
			return NO_MODULE;
		jtag->module = shift->command - SELECT;
	} else if (jtag->module > MODULE_CPU0) {
		return NO_MODULE;
	} else if (shift->command == GO) {
		return go(shift, jtag);
	} else if (shift->command == WRITE_COMMAND) {
		jtag->type = (uint32_t)request_data(shift, 0, 4);
		jtag->address = (uint32_t)request_data(shift, 4, 32);
		jtag->length = (uint32_t)request_data(shift, 36, 16) + 1;
	} else if (shift->command == READ_COMMAND) {
		respond(shift, 0, 4, jtag->type);
		respond(shift, 4, 32, jtag->address);
		respond(shift, 36, 16, jtag->length ? jtag->length - 1 : 0);
	} else {
		return control(shift);
	}
	return JTAG_OK;
}

/* Sets the data lengths. GO takes all bits between the fixed fields. False if `count` is short. */
static bool lay_out(struct shift *shift, size_t count)
{
	size_t data = shift->command == GO ? count - FRAME_BITS : REGISTER_BITS;
	bool reads = shift->command == GO
			     ? shift->orrery->jtag.type & TYPE_READ
			     : shift->command == READ_COMMAND || shift->command == READ_CONTROL;

	if (!(shift->command & SELECT))
		*(reads ? &shift->response_bits : &shift->request_bits) = data;
	return FRAME_BITS + shift->request_bits + shift->response_bits <= count;
}

static enum jtag_status answer(const struct shift *shift, size_t count)
{
	size_t covered = COMMAND_BITS + shift->request_bits;
	size_t start = response_start(shift);
	enum jtag_status status = BAD_CRC;

	put_field(shift->bits, start, count - start, 0);
	if (FRAME_BITS + shift->request_bits + shift->response_bits != count)
		status = WRONG_LENGTH;
	else if (get_field(shift->bits, covered, CRC_BITS) == crc_of(shift->bits, 0, covered))
		status = perform(shift, &shift->orrery->jtag);
	put_field(shift->bits, 0, start, 0);
	respond(shift, shift->response_bits, STATUS_BITS, status);
	respond(shift, shift->response_bits + STATUS_BITS, CRC_BITS,
		crc_of(shift->bits, start, shift->response_bits + STATUS_BITS));
	return status;
}

static bool refuse(const struct orrery *orrery, const char *reason)
{
	report_warning(&orrery->config.reporter, "ERROR: JTAG: %s", reason);
	return false;
}

void orrery_jtag_reset(struct orrery *machine)
{
	machine->jtag.instruction = 0;
}

bool orrery_jtag_shift_ir(struct orrery *machine, const uint8_t *bits, size_t count)
{
	if (count != INSTRUCTION_BITS)
		return refuse(machine, "the instruction register has 4 bits");
	machine->jtag.instruction = (uint32_t)get_field(bits, 0, count);
	return machine->jtag.instruction == INSTRUCTION_DEBUG ||
	       refuse(machine, "only the instruction DEBUG is provided");
}

bool orrery_jtag_shift_dr(struct orrery *machine, uint8_t *bits, size_t count)
{
	static const char *const reasons[] = {
		[BAD_CRC] = "the request's CRC is wrong",
		[NO_MODULE] = "there is no such module, or the command does not suit it",
		[BUS_ERROR] = "nothing answers to that address, width and length",
		[WRONG_LENGTH] = "the number of bits does not suit the command",
	};
	struct shift shift = { .orrery = machine, .bits = bits };
	enum jtag_status status;

	if (machine->jtag.instruction != INSTRUCTION_DEBUG)
		return refuse(machine, "data was shifted before the instruction DEBUG");
	if (count < FRAME_BITS)
		return refuse(machine, reasons[WRONG_LENGTH]);
	shift.command = (uint32_t)get_field(bits, 0, COMMAND_BITS);
	if (shift.command > WRITE_CONTROL && shift.command < SELECT)
		return refuse(machine, "there is no such command");
	if (!lay_out(&shift, count))
		return refuse(machine, reasons[WRONG_LENGTH]);
	status = answer(&shift, count);
	return status == JTAG_OK || refuse(machine, reasons[status]);
}
