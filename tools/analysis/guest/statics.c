#include "tools/analysis/guest/statics.h"

#include <stdlib.h>

#include "tools/analysis/guest/internal.h"

void statics_open(struct guest *guest)
{
	struct statics *statics = &guest->statics;
	struct image_section section;
	size_t cursor = 0;

	if (statics->objects)
		return;
	if (guest->image)
		statics->symbols = image_symbols(guest->image, &statics->symbol_count);
	while (guest->image && image_next_section(guest->image, &cursor, &section)) {
		must_push(&statics->sections, section);
		guest_add_name(guest, ENTITY_SECTION, section.name);
	}
	statics->objects =
		must_calloc(statics->symbol_count + guest->replay->context->register_count +
				    guest->replay->context->region_count,
			    sizeof(*statics->objects));
}

void statics_free(struct statics *statics)
{
	free(statics->objects);
	vector_free(&statics->sections);
}

static int compare_start(const void *key, const void *element)
{
	const struct symbol *symbol = element;
	uint32_t address = *(const uint32_t *)key;

	return (address >= symbol[1].address) - (address < symbol[0].address);
}

/* The range around the address in which no symbol starts, and the preceding symbol does not end. */
static struct range between_symbols(const struct statics *statics, uint32_t address)
{
	const struct symbol *symbols = statics->symbols;
	const struct symbol *last = &symbols[statics->symbol_count - 1];
	const struct symbol *before;
	struct range range = ALL_ADDRESSES;

	if (address < symbols->address)
		return range_at(0, symbols->address);
	before = address >= last->address ? last
					  : bsearch(&address, symbols, statics->symbol_count - 1,
						    sizeof(*symbols), compare_start);
	range.start = before->address;
	if (before != last)
		range.end = before[1].address;
	for (const struct symbol *at = before + 1;
	     at > symbols && at[-1].address == before->address; at--)
		range_narrow(&range, range_at(at[-1].address, at[-1].size), address);
	return range;
}

static uint32_t object_of_symbol(struct guest *guest, const struct symbol *symbol)
{
	uint32_t *object = &guest->statics.objects[symbol - guest->statics.symbols];

	if (!*object)
		*object = guest_add_object(
			guest, symbol->name,
			(struct guest_object){ symbol->kind == SYMBOL_FUNCTION ? OBJECT_CODE
									       : OBJECT_GLOBAL,
					       symbol->address, symbol->size, symbol });
	return *object;
}

static struct recent_symbol look_up(struct guest *guest, uint32_t address)
{
	const struct symbol *symbol = image_symbol_at(guest->image, address);
	struct recent_symbol found = { between_symbols(&guest->statics, address), 0 };
	const struct symbol *earlier;

	/* A symbol with a label inside may end after that label and before this address. */
	while ((earlier = image_symbol_at(guest->image, (uint32_t)found.range.start)) &&
	       earlier != symbol)
		found.range.start = (uint64_t)earlier->address + earlier->size;
	if (symbol) {
		range_narrow(&found.range, range_at(symbol->address, symbol->size), address);
		found.object = object_of_symbol(guest, symbol);
	}
	return found;
}

uint32_t statics_symbol_at(struct guest *guest, uint32_t address, struct range *range)
{
	struct statics *statics = &guest->statics;
	struct recent_symbol *by_word = &statics->recent[address / 4 % RECENT_SYMBOLS];
	struct recent_symbol *by_kilobyte = &statics->recent[address / 1024 % RECENT_SYMBOLS];

	if (!statics->symbol_count)
		return 0;
	if (address - by_kilobyte->range.start >=
	    by_kilobyte->range.end - by_kilobyte->range.start) {
		if (address - by_word->range.start >= by_word->range.end - by_word->range.start)
			*by_word = look_up(guest, address);
		*by_kilobyte = *by_word;
	}
	range_narrow(range, by_kilobyte->range, address);
	return by_kilobyte->object;
}

/* The object for a whole device, which gets the addresses that lie in no named register. */
static uint32_t device_at(struct guest *guest, uint32_t physical, struct range *range)
{
	const struct recording_context *context = guest->replay->context;
	uint32_t *objects =
		guest->statics.objects + guest->statics.symbol_count + context->register_count;

	for (size_t i = 0; i < context->region_count; i++) {
		const struct recorded_region *region = &context->regions[i];

		if (region->kind != RECORDED_DEVICE ||
		    !range_narrow(range, range_at(region->base, region->size), physical))
			continue;
		if (!objects[i])
			objects[i] = guest_add_object(
				guest, guest_text(guest, "%s", region->name),
				(struct guest_object){ OBJECT_REGISTER, region->base,
						       (uint32_t)region->size, NULL });
		return objects[i];
	}
	return 0;
}

uint32_t statics_register_at(struct guest *guest, uint32_t physical, struct range *range)
{
	const struct recording_context *context = guest->replay->context;

	for (size_t i = 0; i < context->register_count; i++) {
		const struct recorded_register *entry = &context->registers[i];
		uint32_t *object = &guest->statics.objects[guest->statics.symbol_count + i];

		if (!range_narrow(range, range_at(entry->address, entry->size), physical))
			continue;
		if (!*object)
			*object = guest_add_object(
				guest, guest_text(guest, "%s.%s", entry->device, entry->name),
				(struct guest_object){ OBJECT_REGISTER, entry->address, entry->size,
						       NULL });
		return *object;
	}
	return device_at(guest, physical, range);
}

uint32_t statics_section_at(const struct statics *statics, uint32_t address, struct range *range)
{
	const struct image_section *sections = statics->sections.items;

	for (uint32_t i = 0; i < statics->sections.count; i++)
		if (range_narrow(range, range_at(sections[i].address, sections[i].size), address))
			return i + 1;
	return 0;
}
