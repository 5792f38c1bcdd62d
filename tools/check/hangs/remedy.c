#include "tools/check/hangs/remedy.h"

#include <inttypes.h>

#include "cpu/isa/abi.h"
#include "cpu/isa/spr.h"
#include "peripheral/bank/bank.h"
#include "peripheral/litex/lanes.h"
#include "support/base/text.h"
#include "tools/check/hangs/exception_text.h"

enum { BANK_BYTES = 0x1000, MEMORY_BYTES = 0x10000 };

/* The aligned block around an unmapped address, less what other regions have of it. */
static struct range free_block(const struct bus *bus, uint32_t address, uint32_t size)
{
	struct range block = range_at(address / size * size, size);

	for (const struct region *at = bus->regions; at < bus->regions + bus->region_count; at++)
		range_narrow(&block, region_range(at), address);
	return block;
}

static bool follows_memory(const struct bus *bus, struct range block)
{
	return block.start && region_is_plain(bus_find(bus, (uint32_t)block.start - 1));
}

struct remedy remedy_for_exception(const struct machine *machine,
				   const struct exception_entry *entry)
{
	const struct insn insn = inspect_insn(machine, entry->pc);
	struct remedy remedy = { "the board has registers there", "" };
	uint32_t address = entry->address;
	struct range block;

	if (entry->vector != VECTOR_BUS_ERROR || failed_to_fetch(machine, entry) ||
	    (entry->sr & SR_DME &&
	     !inspect_translate(machine, SPACE_DATA, entry->address, &address)) ||
	    bus_find(&machine->bus, address))
		return remedy;
	block = free_block(&machine->bus, address, MEMORY_BYTES);
	if (insn.a == STACK_POINTER || follows_memory(&machine->bus, block)) {
		snprintf(remedy.condition, sizeof(remedy.condition), "the board has memory there");
		snprintf(remedy.lines, sizeof(remedy.lines),
			 "section memory name = RAM_%08" PRIx64 " baseaddr = 0x%08" PRIx64
			 " size = 0x%" PRIx64 " end",
			 block.start, block.start, range_size(block));
	} else {
		address = address / BANK_BYTES * BANK_BYTES;
		snprintf(remedy.lines, sizeof(remedy.lines),
			 "section registers name = bank_%08" PRIx32 " baseaddr = 0x%08" PRIx32
			 " size = 0x%x end",
			 address, address, BANK_BYTES);
	}
	return remedy;
}

/* The register of a bank that a poll reads, be it described or a plain word. */
struct polled_register {
	uint32_t address, width;
	uint32_t always_set, self_clearing;
	uint32_t value, flips; /* as in struct loop_input, but in the register's own bits */
};

static struct polled_register find_polled(const struct device *bank,
					  const struct loop_input *polled)
{
	const uint32_t deciding = polled->flips ? polled->flips : polled->tested;
	const uint32_t address =
		csr_lane(polled->physical_address, polled->size, csr_bytes_of(bank));
	const uint32_t end = address + polled->size;
	const uint32_t byte = end - 1 - (uint32_t)__builtin_ctz(deciding) / 8;
	const struct section *section = bank_section_at(bank, byte - bank->region->base);
	struct polled_register reg = { .address = address, .width = polled->size };

	if (section)
		reg = (struct polled_register){ .address = section_u32(section, "address"),
						.width = section_u32(section, "width"),
						.always_set = section_u32(section, "always_set"),
						.self_clearing =
							section_u32(section, "self_clearing") };
	reg.value = move_lanes(polled->value, end, reg.address + reg.width) & width_mask(reg.width);
	reg.flips = move_lanes(polled->flips, end, reg.address + reg.width) & width_mask(reg.width);
	return reg;
}

static void print_mask(FILE *out, const char *key, uint32_t before, uint32_t after)
{
	if (after != before)
		fprintf(out, " %s = 0x%" PRIx32, key, after);
}

struct remedy remedy_for_poll(const struct machine *machine, const struct loop_input *polled)
{
	const struct device *device = inspect_device_at(machine, polled->physical_address);
	struct remedy remedy = { "", "" };
	struct polled_register reg;
	FILE *out = device && device->type == &bank_type
			    ? fmemopen(remedy.lines, sizeof(remedy.lines) - 1, "w")
			    : NULL;

	if (!out)
		return remedy;
	reg = find_polled(device, polled);
	fprintf(out, "section register address = 0x%08" PRIx32, reg.address);
	if (reg.width != WIDTH_32)
		fprintf(out, " width = %" PRIu32, reg.width);
	print_mask(out, "always_set", reg.always_set,
		   (reg.always_set & ~reg.flips) | (reg.flips & ~reg.value));
	print_mask(out, "self_clearing", reg.self_clearing,
		   reg.self_clearing | (reg.flips & reg.value));
	fputs(reg.flips ? " end" : " counts = 1MHz end", out);
	fclose(out);
	snprintf(remedy.condition, sizeof(remedy.condition), "%s",
		 reg.flips ? "the hardware would change those bits"
			   : "the register is a counter, at a rate for you to correct");
	return remedy;
}

void remedy_print(FILE *out, const struct machine *machine, const struct remedy *remedy)
{
	const struct config *config = machine->setup.config;

	if (!remedy->lines[0])
		return;
	fprintf(out, "sim: if %s, add this to ", remedy->condition);
	if (config->path)
		text_put_plain(out, config->path);
	else
		fprintf(out, "a file, and run with %s-f FILE",
			machine->setup.names_board ? "" : "--board=built-in ");
	fprintf(out, ":\n%s\n", remedy->lines);
}
