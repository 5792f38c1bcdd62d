#include "tools/analysis/guest/statics.h"

#include <stdlib.h>

#include "tools/analysis/guest/internal.h"

enum { RECENT_SYMBOLS = 1 << 13 };

struct recent_symbol {
	struct range range;
	uint32_t object;
};

struct numbered_section {
	struct image_section section;
	uint32_t number;
};

/* What has been met of one image, or of one overlay's view of it. Addresses are as linked. */
struct image_statics {
	const struct program *program;
	struct image *image;
	const struct symbol *symbols;
	size_t symbol_count;
	uint32_t *objects; /* of each symbol; 0 until met */
	VECTOR(struct numbered_section) sections;
	VECTOR(struct overlay_area) overlays; /* empty in an overlay's view */
	struct recent_symbol recent[RECENT_SYMBOLS];
};

/* Addresses for which the same overlays are linked. */
struct overlay_area {
	struct range range;
	uint32_t object, section;
};

static struct image_statics *statics_of(struct guest *guest, const struct program *program,
					struct image *image)
{
	struct statics *statics = &guest->statics;
	struct image_statics **slot, *known;
	struct image_section section;

	if (statics->latest && statics->latest->image == image)
		return statics->latest;
	slot = keyed_at(&statics->images, &image, sizeof(struct image *));
	if (*slot)
		return statics->latest = *slot;
	known = *slot = must_calloc(1, sizeof(*known));
	known->program = program;
	known->image = image;
	known->symbols = image_symbols(image, &known->symbol_count);
	known->objects = must_calloc(known->symbol_count, sizeof(*known->objects));
	for (size_t cursor = 0; image_next_section(image, &cursor, &section);)
		must_push(&known->sections,
			  (struct numbered_section){
				  section, guest_add_name(guest, ENTITY_SECTION, section.name) });
	return statics->latest = known;
}

/* Ends the cached look-ups that a change of mappings, or of process, may have outdated. */
static void see_event(void *self, const struct trace_event *event)
{
	struct guest *guest = self;
	const struct guest_images *images = &guest->replay->images;

	(void)event;
	guest->changes.any += images->changes != guest->statics.seen_changes;
	guest->statics.seen_changes = images->changes;
	if (images->freed.count != guest->statics.seen_freed)
		guest_layout_changed(guest);
	guest->statics.seen_freed = images->freed.count;
}

void statics_open(struct guest *guest)
{
	const struct replay_observer observer = { .self = guest, .event = see_event };
	const struct recording_context *context = guest->replay->context;
	const struct program *loaded = files_loaded(guest->replay->images.files);
	struct error unused; /* only an observer of addresses can be refused */

	if (guest->statics.devices || !replay_observe(guest->replay, &observer, &unused))
		return;
	guest->statics.devices = must_calloc(context->register_count + context->region_count,
					     sizeof(*guest->statics.devices));
	if (loaded)
		statics_of(guest, loaded, loaded->image);
}

void statics_free(struct statics *statics)
{
	for (size_t i = 0; i < statics->images.count; i++) {
		struct image_statics *known = statics->images.items[i];

		free(known->objects);
		vector_free(&known->sections);
		vector_free(&known->overlays);
		free(known);
	}
	keyed_free(&statics->images);
	free(statics->devices);
}

static int compare_start(const void *key, const void *element)
{
	const struct symbol *symbol = element;
	uint32_t address = *(const uint32_t *)key;

	return (address >= symbol[1].address) - (address < symbol[0].address);
}

/* The range around the address in which no symbol starts, and the preceding symbol does not end. */
static struct range between_symbols(const struct image_statics *statics, uint32_t address)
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

/* A library may lie elsewhere in another process; its objects are where they were first met. */
static uint32_t object_of_symbol(struct guest *guest, struct image_statics *known,
				 const struct symbol *symbol, uint32_t bias)
{
	uint32_t *object = &known->objects[symbol - known->symbols];

	if (!*object)
		*object = guest_add_object(
			guest, symbol->name,
			(struct guest_object){
				symbol->kind == SYMBOL_FUNCTION ? OBJECT_CODE : OBJECT_GLOBAL,
				symbol->address + bias, symbol->size, symbol,
				known->image == known->program->image ? known->image : NULL });
	return *object;
}

static struct recent_symbol look_up(struct guest *guest, struct image_statics *known,
				    uint32_t address, uint32_t bias)
{
	const struct symbol *symbol = image_symbol_at(known->image, address);
	struct recent_symbol found = { between_symbols(known, address), 0 };
	const struct symbol *earlier;

	/* A symbol with a label inside may end after that label and before this address. */
	while ((earlier = image_symbol_at(known->image, (uint32_t)found.range.start)) &&
	       earlier != symbol)
		found.range.start = (uint64_t)earlier->address + earlier->size;
	if (symbol) {
		range_narrow(&found.range, range_at(symbol->address, symbol->size), address);
		found.object = object_of_symbol(guest, known, symbol, bias);
	}
	return found;
}

static const struct recent_symbol *recent_symbol(struct guest *guest, struct image_statics *known,
						 uint32_t address, uint32_t bias)
{
	struct recent_symbol *by_word = &known->recent[address / 4 % RECENT_SYMBOLS];
	struct recent_symbol *by_kilobyte = &known->recent[address / 1024 % RECENT_SYMBOLS];

	if (address - by_kilobyte->range.start >=
	    by_kilobyte->range.end - by_kilobyte->range.start) {
		if (address - by_word->range.start >= by_word->range.end - by_word->range.start)
			*by_word = look_up(guest, known, address, bias);
		*by_kilobyte = *by_word;
	}
	return by_kilobyte;
}

/* Narrows a range of run-time addresses by one of link-time addresses, around the same byte. */
static void narrow_as_linked(struct range *range, uint32_t address, struct range same,
			     uint32_t linked)
{
	range->start = address - min_u64(address - range->start, linked - same.start);
	range->end = min_u64(range->end, address + (same.end - linked));
}

/* The area of overlays at an address of a program's own image, or NULL. Narrows `same`. */
static const struct overlay_area *overlays_at(struct guest *guest, struct image_statics *known,
					      uint32_t address, struct range *same)
{
	const struct program *program = known->program;
	struct overlay_area area = { .range = ALL_ADDRESSES };
	const char *name = NULL;
	bool is_overlaid = false;

	for (uint32_t i = 0; i < program->section_count && known->image == program->image; i++)
		if (program->sections[i].overlaid)
			is_overlaid |= range_narrow(
				&area.range,
				range_at(program->sections[i].address, program->sections[i].size),
				address);
	*same = range_intersection(*same, area.range);
	if (!is_overlaid)
		return NULL;
	for (size_t i = 0; i < known->overlays.count; i++)
		if (known->overlays.items[i].range.start == area.range.start)
			return &known->overlays.items[i];
	for (size_t i = 0; i < known->sections.count; i++) {
		const struct image_section *section = &known->sections.items[i].section;

		if (address - section->address < section->size)
			name = name ? guest_text(guest, "%s|%s", name, section->name)
				    : section->name;
	}
	name = name ? name : "";
	area.section = guest_add_name(guest, ENTITY_SECTION, name);
	area.object = guest_add_object(guest, name,
				       (struct guest_object){ .kind = OBJECT_CODE,
							      .first = (uint32_t)area.range.start,
							      .size = range_size(area.range) });
	must_push(&known->overlays, area);
	return vector_last(&known->overlays);
}

uint32_t statics_symbol_at(struct guest *guest, struct linked_address linked, uint32_t address,
			   struct range *range)
{
	struct image_statics *known =
		linked.image ? statics_of(guest, linked.program, linked.image) : NULL;
	const struct recent_symbol *found;
	const struct overlay_area *area;
	struct range same = ALL_ADDRESSES;

	if (!known || !known->symbol_count)
		return 0;
	area = linked.program->has_overlays ? overlays_at(guest, known, linked.address, &same)
					    : NULL;
	found = area ? NULL : recent_symbol(guest, known, linked.address, address - linked.address);
	narrow_as_linked(range, address, found ? range_intersection(same, found->range) : same,
			 linked.address);
	return found ? found->object : area->object;
}

/* The object for a whole device, which gets the addresses that lie in no named register. */
static uint32_t device_at(struct guest *guest, uint32_t physical, struct range *range)
{
	const struct recording_context *context = guest->replay->context;
	uint32_t *objects = guest->statics.devices + context->register_count;

	for (size_t i = 0; i < context->region_count; i++) {
		const struct recorded_region *region = &context->regions[i];

		if (region->kind != RECORDED_DEVICE ||
		    !range_narrow(range, range_at(region->base, region->size), physical))
			continue;
		if (!objects[i])
			objects[i] = guest_add_object(
				guest, guest_text(guest, "%s", region->name),
				(struct guest_object){ OBJECT_REGISTER, region->base,
						       .size = (uint32_t)region->size });
		return objects[i];
	}
	return 0;
}

uint32_t statics_register_at(struct guest *guest, uint32_t physical, struct range *range)
{
	const struct recording_context *context = guest->replay->context;

	for (size_t i = 0; i < context->register_count; i++) {
		const struct recorded_register *entry = &context->registers[i];
		uint32_t *object = &guest->statics.devices[i];

		if (!range_narrow(range, range_at(entry->address, entry->size), physical))
			continue;
		if (!*object)
			*object = guest_add_object(
				guest, guest_text(guest, "%s.%s", entry->device, entry->name),
				(struct guest_object){ OBJECT_REGISTER, entry->address,
						       .size = entry->size });
		return *object;
	}
	return device_at(guest, physical, range);
}

uint32_t statics_section_at(struct guest *guest, struct linked_address linked, uint32_t address,
			    struct range *range)
{
	struct range same = ALL_ADDRESSES;
	struct image_statics *known;
	const struct overlay_area *area;
	uint32_t number;

	if (!linked.image)
		return 0;
	known = statics_of(guest, linked.program, linked.image);
	area = overlays_at(guest, known, linked.address, &same);
	number = area ? area->section : 0;
	for (size_t i = 0; !number && i < known->sections.count; i++) {
		const struct numbered_section *at = &known->sections.items[i];

		if (range_narrow(&same, range_at(at->section.address, at->section.size),
				 linked.address))
			number = at->number;
	}
	narrow_as_linked(range, address, same, linked.address);
	return number;
}
