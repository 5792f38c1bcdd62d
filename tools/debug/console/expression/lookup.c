#include "tools/debug/console/expression/lookup.h"

#include <ctype.h>
#include <strings.h>

#include "support/base/nearest.h"
#include "support/base/number.h"
#include "tools/machine/inspect/memory.h"
#include "tools/machine/inspect/sprs.h"

/* Without debugging information an object is a number if it has the size of one. */
static const struct data_type *type_of_symbol(const struct scope *scope, struct image *image,
					      const struct symbol *symbol)
{
	const struct data_type *type;

	if (symbol->kind != SYMBOL_OBJECT)
		return &type_function;
	type = image_type_at(image, symbol->address);
	if (type)
		return type;
	if (symbol->is_unsized || symbol->size == 1 || symbol->size == 2 || symbol->size == 4)
		return type_integer(symbol->is_unsized ? 4 : symbol->size, true);
	if (symbol->size % 4)
		return type_array_of(scope, type_integer(1, false), symbol->size);
	return type_array_of(scope, &type_unsigned, symbol->size / 4);
}

bool lookup_variable(const struct scope *scope, const char *name, struct value *value)
{
	struct placed_image placed = scope->frame->placed;
	struct activation activation = scope_activation(scope);
	const struct symbol *symbol;
	struct variable variable;

	if (image_find_variable(placed.image, &activation, name, &variable)) {
		*value = value_of_variable(scope, &variable);
		return true;
	}
	symbol = inspect_symbol_named(scope->machine, name, &placed);
	if (symbol)
		*value = value_in_memory(type_of_symbol(scope, placed.image, symbol),
					 symbol->address + placed.bias);
	return symbol && value->type;
}

bool lookup_enumerator(const struct scope *scope, const char *name, struct value *value)
{
	struct variable variable;

	if (!image_find_enumerator(scope->frame->placed.image, scope->frame->site, name, &variable))
		return false;
	*value = value_of_variable(scope, &variable);
	return true;
}

static bool gpr_named(const char *name, uint32_t *number)
{
	*number = strcasecmp(name, "sp") == 0	? STACK_POINTER
		  : strcasecmp(name, "fp") == 0 ? FRAME_POINTER
		  : strcasecmp(name, "lr") == 0 ? LINK_REGISTER
						: 0;
	return *number || (tolower((unsigned char)name[0]) == 'r' &&
			   number_parse_index(name + 1, GPR_COUNT, number));
}

static bool lookup_printed(const struct value_store *store, const char *name, struct value *value)
{
	size_t count = store->printed.count;
	uint32_t number = (uint32_t)count;

	if ((*name && !number_parse_index(name, count + 1, &number)) || !number)
		return false;
	*value = store->printed.items[number - 1];
	return true;
}

static bool make_register_value(struct value *value, const struct data_type *type, uint32_t word,
				enum lval lval, uint32_t number)
{
	if (!type)
		return false;
	*value = value_of_number(type, word);
	value->lval = lval;
	value->address = number;
	return true;
}

bool lookup_register(const struct scope *scope, const char *name, struct value *value)
{
	const struct frame_registers *registers = &scope->frame->registers;
	const struct cpu *cpu = scope->machine->cpu;
	uint32_t number;
	const struct spr_description *spr = spr_named(name, &number);

	if (spr) {
		make_register_value(value, &type_unsigned, cpu_spr(cpu, number), LVAL_SPR, number);
		value->fields = spr->fields;
	} else if (gpr_named(name, &number)) {
		bool is_address = number == STACK_POINTER || tolower((unsigned char)*name) != 'r';

		return make_register_value(
			value, is_address ? type_pointer_to(scope, NULL) : &type_int,
			registers->gpr[number],
			registers->known >> number & 1 ? LVAL_GPR : LVAL_UNAVAILABLE, number);
	} else if (strcasecmp(name, "pc") == 0) {
		return make_register_value(value, type_pointer_to(scope, &type_function),
					   registers->pc, LVAL_PC, 0);
	} else if (strcmp(name, "cycles") == 0) {
		*value = value_of_number(&type_unsigned_long_long, scope->machine->clock.now);
	} else if (strcmp(name, "instructions") == 0) {
		*value = value_of_number(&type_unsigned_long_long, cpu_instructions(cpu));
	} else {
		return lookup_printed(scope->store, name, value);
	}
	return true;
}

const struct device *lookup_device(const struct machine *machine, const char *name)
{
	const struct bus *bus = &machine->bus;

	for (const struct device *device = machine->devices; device; device = device->next) {
		const char *kind = device->type->section.name;
		size_t length = strlen(kind);
		uint32_t wanted = 0, index = 0;

		if (strcmp(device->region->name, kind) != 0 &&
		    strcasecmp(device->region->name, name) == 0)
			return device;
		if (strncasecmp(name, kind, length) != 0 ||
		    (name[length] &&
		     !number_parse_index(name + length, bus->region_count, &wanted)))
			continue;
		for (const struct section *at = config_section(machine->setup.config, kind);
		     at && at != device->section; at = section_next_of_type(at))
			index += section_is_enabled(at);
		if (index == wanted)
			return device;
	}
	return NULL;
}

struct value device_register_value(const struct machine *machine, const struct device *device,
				   const struct device_register *reg)
{
	struct value value = { .type = type_integer(device_register_width(device, reg), false),
			       .lval = LVAL_PHYSICAL,
			       .address = device->region->base + reg->offset,
			       .fields = reg->fields };

	if (!inspect_read(machine, SPACE_PHYSICAL, value.address, value.bytes, value.type->size))
		value.lval = LVAL_UNAVAILABLE;
	return value;
}

bool lookup_device_register(const struct scope *scope, const struct device *device,
			    const char *name, struct value *value)
{
	struct nearest nearest = { .wanted = name };

	for (const struct device_register *reg = device->registers; reg->name; reg++) {
		if (strcasecmp(reg->name, name) == 0) {
			*value = device_register_value(scope->machine, device, reg);
			return true;
		}
		nearest_consider(&nearest, reg->name);
	}
	return nearest_fail(&nearest, "register", scope->err);
}

bool fail_unknown_symbol(const struct machine *machine, const char *name, struct error *err)
{
	struct nearest nearest = { .wanted = name };
	struct placed_image placed;

	for (struct image_cursor cursor = { 0 };
	     inspect_next_image(machine, false, &cursor, &placed);) {
		size_t count;
		const struct symbol *symbols = image_symbols(placed.image, &count);

		for (size_t i = 0; i < count; i++)
			nearest_consider(&nearest, symbols[i].name);
	}
	return nearest_fail(&nearest, "symbol", err);
}

bool fail_unknown_register(const char *name, struct error *err)
{
	struct nearest nearest = { .wanted = name };

	if (!*name || isdigit((unsigned char)*name))
		return fail(err, "No value $%s has been printed.", name);
	for (const struct spr_description *spr = spr_descriptions; spr->name; spr++)
		nearest_consider(&nearest, spr->name);
	nearest_consider(&nearest, "pc");
	nearest_consider(&nearest, "r31");
	return nearest_fail(&nearest, "register", err);
}
