#include "tools/machine/inspect/names.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_TYPE_DEPTH = 64 };

void name_append(struct address_name *name, const char *format, ...)
{
	size_t length = strlen(name->text);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(name->text + length, sizeof(name->text) - length, format, arguments);
	va_end(arguments);
	for (char *at = name->text + length; (at = strchr(at, '\n'));)
		*at = '?'; /* a name must not start a line of output */
}

static void append_offset(struct address_name *name, uint32_t offset)
{
	if (offset)
		name_append(name, "+0x%" PRIx32, offset);
}

/* In a union the first member that reaches the offset stands for all. */
static const struct data_member *member_holding(const struct data_type *type, uint32_t offset)
{
	for (size_t i = 0; i < type->member_count; i++)
		if (offset - type->members[i].offset < type->members[i].size)
			return &type->members[i];
	return NULL;
}

static void append_part(struct address_name *name, const struct data_type *type, uint32_t offset)
{
	for (uint32_t depth = 0; type && depth < MAX_TYPE_DEPTH; depth++) {
		const struct data_member *member = member_holding(type, offset);

		if (type->element) {
			type = type->element;
			name_append(name, "[%" PRIu32 "]", offset / type->size);
			offset %= type->size;
		} else if (member) {
			if (member->name)
				name_append(name, ".%s", member->name);
			offset -= member->offset;
			type = member->type;
		} else {
			break;
		}
	}
	append_offset(name, offset);
}

struct address_name linked_name(struct linked_address linked)
{
	const struct symbol *symbol = linked_symbol(linked);
	struct address_name name = { "" };

	if (!symbol)
		return name;
	name_append(&name, "%s", symbol->name);
	append_part(&name,
		    symbol->kind == SYMBOL_OBJECT ? image_type_at(linked.image, symbol->address)
						  : NULL,
		    linked.address - symbol->address);
	return name;
}

struct address_name inspect_symbol_name(const struct machine *machine, uint32_t address)
{
	return linked_name(inspect_linked_data(machine, address));
}

static void append_inside(struct address_name *name, const struct machine *machine,
			  const struct region *region, uint32_t physical)
{
	const struct device *device = inspect_device_at(machine, physical);
	uint32_t offset = physical - region->base;
	uint32_t inner = device ? offset % (1U << log2_u64(region->widths)) : 0;
	const struct device_register *reg = NULL;

	if (device) {
		reg = device_find_register(device, offset);
		if (reg)
			inner = 0;
		else
			reg = device_find_register(device, offset - inner);
	}
	name_append(name, "%s", region->name);
	if (reg)
		name_append(name, ".%s", reg->name);
	append_offset(name, reg ? inner : offset);
}

static uint64_t gap_to(const struct region *region, uint32_t physical)
{
	return physical < region->base ? region->base - physical
				       : physical - (region->base + region->size);
}

const struct region *inspect_nearest_region(const struct bus *bus, uint32_t physical)
{
	const struct region *nearest = NULL;

	for (const struct region *at = bus->regions; at < bus->regions + bus->region_count; at++)
		if (!nearest || gap_to(at, physical) < gap_to(nearest, physical))
			nearest = at;
	return nearest;
}

static void append_nearest(struct address_name *name, const struct bus *bus, uint32_t physical)
{
	const struct region *nearest = inspect_nearest_region(bus, physical);

	if (nearest && !gap_to(nearest, physical))
		name_append(name, "just past the end of %s", nearest->name);
	else if (nearest)
		name_append(name, "0x%" PRIx64 " %s %s", gap_to(nearest, physical),
			    physical < nearest->base ? "below" : "past the end of", nearest->name);
}

struct address_name inspect_name(const struct machine *machine, enum address_space space,
				 uint32_t address)
{
	struct address_name name = inspect_symbol_name(machine, address);
	const struct region *region;
	uint32_t physical;

	if (name.text[0] || !inspect_translate(machine, space, address, &physical))
		return name;
	region = bus_find(&machine->bus, physical);
	if (region)
		append_inside(&name, machine, region, physical);
	else
		append_nearest(&name, &machine->bus, physical);
	return name;
}

struct address_name inspect_code_name(const struct machine *machine, uint32_t pc)
{
	struct linked_address linked = inspect_linked_code(machine, pc);
	const struct symbol *function = linked_function(linked);
	struct address_name name = { "" };
	struct source_line line;

	if (function) {
		name_append(&name, "%s", function->name);
		append_offset(&name, linked.address - function->address);
	} else {
		name = inspect_name(machine, SPACE_CODE, pc);
	}
	if (linked_line(linked, &line))
		name_append(&name, " (%s:%" PRIu32 ")", inspect_file_name(&line), line.line);
	return name;
}

const char *inspect_file_name(const struct source_line *line)
{
	const char *slash = line->file ? strrchr(line->file, '/') : NULL;

	return slash ? slash + 1 : line->file;
}

const char *inspect_vector_name(uint32_t vector)
{
	static const char *const names[] = {
		NULL,
		"reset",
		"bus error",
		"data page fault",
		"instruction page fault",
		"tick timer",
		"alignment",
		"illegal instruction",
		"external interrupt",
		"DTLB miss",
		"ITLB miss",
		"range",
		"system call",
		"floating point",
		"trap",
	};

	return vector % 0x100 == 0 && vector / 0x100 < ARRAY_LENGTH(names) ? names[vector / 0x100]
									   : NULL;
}
