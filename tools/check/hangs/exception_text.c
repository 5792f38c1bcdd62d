#include "tools/check/hangs/exception_text.h"

#include <inttypes.h>

#include "cpu/isa/spr.h"
#include "support/base/text.h"
#include "tools/check/hangs/devices.h"

bool failed_to_fetch(const struct machine *machine, const struct exception_entry *entry)
{
	struct insn insn = inspect_insn(machine, entry->pc);

	if (entry->vector == VECTOR_ITLB_MISS || entry->vector == VECTOR_INSN_PAGE_FAULT)
		return true;
	return entry->vector == VECTOR_BUS_ERROR && entry->address == entry->pc &&
	       !insn_access(&insn);
}

static void print_access(FILE *out, const struct machine *machine,
			 const struct exception_entry *entry)
{
	struct insn insn = inspect_insn(machine, entry->pc);
	uint8_t access = insn_access(&insn);

	if (failed_to_fetch(machine, entry) || !access)
		fputs("instruction fetch from", out);
	else
		fprintf(out, "%d-bit %s", access & (ACCESS_8 | ACCESS_16 | ACCESS_32),
			access & ACCESS_WRITE ? "write to" : "read from");
}

static void print_named_address(FILE *out, const struct machine *machine, uint32_t address)
{
	struct address_name name = inspect_name(machine, SPACE_DATA, address);

	fprintf(out, name.text[0] ? " 0x%08" PRIx32 " (%s)" : " 0x%08" PRIx32 "%s", address,
		name.text);
}

static void print_nearest_region(FILE *out, const struct bus *bus, uint32_t address)
{
	const struct region *nearest = inspect_nearest_region(bus, address);

	fprintf(out, "; the nearest region is %s, 0x%08" PRIx32 " to 0x%08" PRIx64, nearest->name,
		nearest->base, nearest->base + nearest->size - 1);
}

static void print_bus_error(FILE *out, const struct machine *machine,
			    const struct exception_entry *entry)
{
	uint32_t physical = entry->address;
	const struct region *region;

	if (entry->sr & (SR_DME | SR_IME))
		inspect_translate(machine, SPACE_DATA, entry->address, &physical);
	region = bus_find(&machine->bus, physical);
	fputs("bus error: ", out);
	print_access(out, machine, entry);
	if (!region) {
		fprintf(out, " unmapped address 0x%08" PRIx32, physical);
		print_nearest_region(out, &machine->bus, physical);
		return;
	}
	print_named_address(out, machine, entry->address);
	if (region_faults_on_write(region)) {
		fprintf(out, ", but the memory controller write-protects %s", region->name);
		return;
	}
	fprintf(out, ", a width that %s does not accept; it takes", region->name);
	for (uint32_t width = WIDTH_8; width <= WIDTH_32; width *= 2)
		if (region->widths & width)
			fprintf(out, " %s%" PRIu32, region->widths % width ? "or " : "", 8 * width);
	fputs(" bits", out);
}

static void print_misalignment(FILE *out, const struct machine *machine,
			       const struct exception_entry *entry)
{
	struct insn insn = inspect_insn(machine, entry->pc);

	if (insn_is_jump(&insn)) {
		fprintf(out, "jump to an unaligned address in r%d", insn.b);
		return;
	}
	fputs("unaligned ", out);
	print_access(out, machine, entry);
	print_named_address(out, machine, entry->address);
}

static void print_illegal(FILE *out, const struct machine *machine,
			  const struct exception_entry *entry)
{
	struct insn insn = inspect_insn(machine, entry->pc);

	fprintf(out, "illegal instruction 0x%08" PRIx32 " at", insn.word);
	print_named_address(out, machine, entry->pc);
	if (insn.opcode != OP_illegal)
		fprintf(out, "; this processor is configured without %s",
			insn_info(&insn)->mnemonic);
}

static bool is_mmu_fault(uint32_t vector)
{
	return vector == VECTOR_DATA_PAGE_FAULT || vector == VECTOR_INSN_PAGE_FAULT ||
	       vector == VECTOR_DTLB_MISS || vector == VECTOR_ITLB_MISS;
}

void print_exception(FILE *out, const struct machine *machine, const struct exception_entry *entry)
{
	if (entry->vector == VECTOR_BUS_ERROR) {
		print_bus_error(out, machine, entry);
	} else if (entry->vector == VECTOR_ALIGNMENT) {
		print_misalignment(out, machine, entry);
	} else if (entry->vector == VECTOR_ILLEGAL) {
		print_illegal(out, machine, entry);
	} else if (entry->vector == VECTOR_INTERRUPT) {
		fprintf(out, "interrupt from %s on line %" PRIu32,
			exception_object(machine, entry).text, entry->address);
	} else if (is_mmu_fault(entry->vector)) {
		fprintf(out, "%s: ", inspect_vector_name(entry->vector));
		print_access(out, machine, entry);
		print_named_address(out, machine, entry->address);
	} else {
		fprintf(out, "%s %s", inspect_vector_name(entry->vector),
			entry->vector == VECTOR_TICK ? "interrupt" : "exception");
	}
}

struct address_name exception_object(const struct machine *machine,
				     const struct exception_entry *entry)
{
	struct address_name name = { "" };

	if (entry->vector == VECTOR_INTERRUPT) {
		const struct device *device = device_on_line(machine, entry->address);

		snprintf(name.text, sizeof(name.text), "%s",
			 device ? device->region->name : "outside");
	} else if (entry->vector == VECTOR_TICK) {
		snprintf(name.text, sizeof(name.text), "TTMR");
	} else if (entry->address && entry->address != entry->pc &&
		   (bus_find(&machine->bus, entry->address) ||
		    (entry->sr & SR_DME && entry->vector != VECTOR_BUS_ERROR))) {
		name = inspect_name(machine, SPACE_DATA, entry->address);
	}
	return name;
}

void print_recent_exceptions(FILE *out, const struct machine *machine,
			     const struct exceptions *exceptions)
{
	uint64_t count = min_u64(exceptions->count, RECENT_EXCEPTIONS);

	if (count)
		fputs("  last exceptions (cycle, PC, vector):\n", out);
	for (uint64_t i = exceptions->count - count; i < exceptions->count; i++) {
		const struct recent_exception *recent = &exceptions->recent[i % RECENT_EXCEPTIONS];
		const struct exception_entry *entry = &recent->entry;

		fprintf(out, "  %12" PRIu64 " 0x%08" PRIx32 " 0x%" PRIx32 " %s", recent->cycle,
			entry->pc, entry->vector, inspect_vector_name(entry->vector));
		if (entry->vector == VECTOR_INTERRUPT)
			fprintf(out, " (%s)", exception_object(machine, entry).text);
		else if (entry->address)
			fprintf(out, " (0x%08" PRIx32 ")", entry->address);
		fputs(" in ", out);
		text_put_plain(out, inspect_code_name(machine, entry->pc).text);
		fprintf(out, recent->times > 1 ? ", %" PRIu64 " times\n" : "\n", recent->times);
	}
}
