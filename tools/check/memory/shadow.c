#include "tools/check/memory/shadow.h"

#include <errno.h>
#include <sys/mman.h>

#include "tools/machine/machine.h"

/* The states are padded so that a word can be read at the last address. The buckets follow. */
#define STATE_BYTES (((size_t)1 << 32) + CHUNK_BYTES)
#define SHADOW_BYTES (STATE_BYTES + ((size_t)1 << 32) / BUCKET_BYTES * sizeof(uint32_t))

static enum low_memory find_low_memory(const struct shadow *shadow,
				       const struct cpu_config *processor)
{
	const struct region *lowest = bus_find(shadow->bus, 0);

	if (!processor->has_reset_address || !lowest)
		return LOW_MEMORY_UNUSED;
	if (processor->reset_address < NULL_BYTES)
		return LOW_MEMORY_PROGRAM;
	return processor->reset_address >= lowest->size &&
			       range_size(shadow_free_memory_at(shadow, 0)) == lowest->size
		       ? LOW_MEMORY_FREE
		       : LOW_MEMORY_UNUSED;
}

bool shadow_open(struct shadow *shadow, const struct machine *machine, struct image *image,
		 struct error *err)
{
	void *bytes = mmap(NULL, SHADOW_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (bytes == MAP_FAILED)
		return fail(err, "--check cannot reserve 6 GiB of addresses: %s", strerror(errno));
	*shadow = (struct shadow){ .bytes = bytes,
				   .bus = &machine->bus,
				   .image = image,
				   .loaded = machine->setup.image,
				   .boot = &machine->boot };
	shadow->buckets = (void *)(shadow->bytes + STATE_BYTES);
	if (!image_linked_sections(image, &shadow->linkage))
		return fail_no_memory(err);
	shadow->low_memory = find_low_memory(shadow, &machine->processor);
	return true;
}

void shadow_close(struct shadow *shadow)
{
	if (shadow->bytes)
		munmap(shadow->bytes, SHADOW_BYTES);
	linkage_free(&shadow->linkage);
}

void shadow_forget(struct shadow *shadow, bool all_written)
{
	madvise(shadow->bytes, SHADOW_BYTES, MADV_DONTNEED);
	shadow->all_written = all_written;
}

const struct linked_section *shadow_section_at(const struct shadow *shadow, uint32_t address)
{
	size_t count = shadow->linkage.sections.count;
	const struct linked_section *sections = shadow->linkage.sections.items;

	while (count--)
		if (address - sections[count].address < sections[count].size)
			return &sections[count];
	return NULL;
}

const struct code_section *shadow_contents_at(const struct shadow *shadow, uint32_t address)
{
	uint32_t count;
	const struct code_section *sections = image_code_sections(shadow->image, &count);

	for (uint32_t i = 0; i < count; i++)
		if (address - sections[i].address < sections[i].size)
			return &sections[i];
	return NULL;
}

struct range shadow_free_memory_at(const struct shadow *shadow, uint32_t address)
{
	const struct region *region = bus_find(shadow->bus, address);
	struct range range = { 0 };
	size_t count = shadow->linkage.sections.count;
	const struct linked_section *sections = shadow->linkage.sections.items;

	if (region && region->kind == REGION_RAM)
		range = range_at(region->base, region->size);
	for (size_t i = 0; i < count; i++)
		if (sections[i].address <= address)
			range.start = max_u64(range.start,
					      (uint64_t)sections[i].address + sections[i].size);
		else
			range.end = min_u64(range.end, sections[i].address);
	return range;
}

struct shadow_chunk {
	const struct shadow *shadow;
	struct range range;
};

/* Sets the state of the part of the range that lies within the chunk. */
static void fill(struct shadow_chunk chunk, uint64_t start, uint64_t size, uint8_t state)
{
	struct range part = range_intersection(chunk.range, range_at(start, size));

	if (range_size(part))
		memset(chunk.shadow->bytes + part.start, state, range_size(part));
}

static void fill_undefined(struct shadow_chunk chunk, uint64_t start, uint64_t size,
			   enum undefined_reason reason)
{
	fill(chunk, start, size,
	     chunk.shadow->all_written ? SHADOW_OPEN : SHADOW_WRITABLE | reason);
}

/* .bss starts undefined. .noinit does not: firmware reads it to see what outlasted a reset. */
static void fill_empty_sections(struct shadow_chunk chunk)
{
	size_t count = chunk.shadow->linkage.sections.count;
	const struct linked_section *sections = chunk.shadow->linkage.sections.items;

	for (size_t i = 0; i < count; i++) {
		const struct linked_section *section = &sections[i];

		if (section->has_contents)
			continue;
		if (strstr(section->name, "noinit") || strstr(section->name, "no_init"))
			fill(chunk, section->address, section->size, SHADOW_OPEN);
		else if (strstr(section->name, "bss"))
			fill_undefined(chunk, section->address, section->size,
				       UNDEFINED_NOT_CLEARED);
	}
}

static void fill_loaded(struct shadow_chunk chunk)
{
	const struct boot *boot = chunk.shadow->boot;
	size_t count;
	const struct segment *segments = image_segments(chunk.shadow->loaded, &count);

	for (size_t i = 0; i < count; i++)
		fill(chunk, segments[i].address, segments[i].file_size, SHADOW_OPEN);
	fill(chunk, boot->tree_address, boot->tree.size, SHADOW_OPEN);
	fill(chunk, boot->initrd_address, boot->initrd_size, SHADOW_OPEN);
}

/* Where code and variables share a section, the code is protected once it has run. */
static void fill_contents(struct shadow_chunk chunk)
{
	uint32_t count;
	const struct code_section *sections = image_code_sections(chunk.shadow->image, &count);

	for (uint32_t i = 0; i < count; i++) {
		const struct code_section *section = &sections[i];
		const struct linked_section *linked;

		if (section->address != section->load_address) {
			fill_undefined(chunk, section->address, section->size,
				       UNDEFINED_NOT_COPIED);
			continue;
		}
		linked = shadow_section_at(chunk.shadow, section->address);
		if (section->executable && !section->overlaid && linked && !linked->writable)
			fill(chunk, section->address, section->size, SHADOW_READABLE | GUARD_CODE);
	}
}

static void fill_regions(struct shadow_chunk chunk)
{
	const struct bus *bus = chunk.shadow->bus;

	for (uint32_t i = 0; i < bus->region_count; i++) {
		const struct region *region = &bus->regions[i];

		/* A flash that takes commands is written to on purpose. */
		if (region->kind == REGION_ROM && !region->write)
			fill(chunk, region->base, region->size, SHADOW_READABLE | GUARD_ROM);
		else if (region->kind != REGION_RAM && !region->is_backdrop)
			fill(chunk, region->base, region->size, SHADOW_OPEN);
	}
}

/* Whether a low address holds data or a device, and so must not get GUARD_NULL. */
static bool is_in_use(const struct shadow *shadow, uint32_t address)
{
	const struct symbol *symbol = image_symbol_at(shadow->image, address);
	const struct code_section *contents = shadow_contents_at(shadow, address);
	const struct region *region = bus_find(shadow->bus, address);

	if ((symbol && symbol->kind == SYMBOL_OBJECT) || (region && region->kind == REGION_DEVICE))
		return true;
	if (contents && contents->address != contents->load_address)
		return true;
	if (address < NULL_BYTES)
		return shadow_section_at(shadow, address) && !(contents && contents->executable) &&
		       symbol && symbol->address;
	return !contents || !contents->executable || !image_function_at(shadow->image, address);
}

static void classify(const struct shadow *shadow, uint64_t start)
{
	const struct shadow_chunk chunk = { shadow, { start, start + CHUNK_BYTES } };
	const struct bus *bus = shadow->bus;

	fill(chunk, start, CHUNK_BYTES, SHADOW_OPEN);
	for (uint32_t i = 0; i < bus->region_count; i++)
		if (bus->regions[i].kind != REGION_DEVICE)
			fill_undefined(chunk, bus->regions[i].base, bus->regions[i].size,
				       UNDEFINED_NEVER_WRITTEN);
	fill_loaded(chunk);
	fill_empty_sections(chunk);
	fill_contents(chunk);
	fill_regions(chunk);
	for (uint32_t address = 0; start == 0 && address < VECTOR_BYTES; address += 4)
		if (!is_in_use(shadow, address))
			fill(chunk, address, 4, GUARD_NULL);
}

uint8_t *shadow_at(struct shadow *shadow, uint32_t address, uint64_t size)
{
	for (uint64_t at = address & ~(CHUNK_BYTES - 1); at < address + size; at += CHUNK_BYTES)
		if (UNLIKELY(!shadow->bytes[at]))
			classify(shadow, at);
	return shadow->bytes + address;
}
