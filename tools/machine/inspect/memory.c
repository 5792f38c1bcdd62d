#include "tools/machine/inspect/memory.h"

#include "mem/mmu.h"
#include "tools/guest/os/linux/linux.h"
#include "tools/machine/inspect/tlb.h"
#include "tools/machine/probes/os_probes.h"

/* The page table of mor1kx's walker. */
enum { ENTRY_LAST = 1 << 9, ENTRY_PRESENT = 1 << 10 };

static bool memory_word(const struct machine *machine, uint32_t address, uint32_t *word)
{
	uint8_t bytes[4];

	if (!bus_copy_out(&machine->bus, address, bytes, sizeof(bytes)))
		return false;
	*word = load_be32(bytes);
	return true;
}

static bool walk_page_table(const struct machine *machine, uint32_t root, uint32_t address,
			    uint32_t *physical)
{
	uint32_t size = 1U << HUGE_PAGE_SHIFT, entry;

	if (!root || !memory_word(machine, root + address / size * 4, &entry) ||
	    !(entry & PAGE_MASK))
		return false;
	if (!(entry & ENTRY_LAST)) {
		if (!memory_word(machine, (entry & PAGE_MASK) + address % size / PAGE_BYTES * 4,
				 &entry))
			return false;
		size = PAGE_BYTES;
	}
	*physical = (entry & -size) + address % size;
	return entry & ENTRY_PRESENT;
}

/* The segment linked at `address`, if the board has nothing there, so an MMU must map it. */
static const struct segment *mapped_segment(const struct machine *machine, uint32_t address)
{
	size_t count;
	const struct segment *segments = image_segments(machine->setup.image, &count);

	for (const struct segment *at = segments; at < segments + count; at++)
		if (address - at->linked_address < at->memory_size &&
		    !bus_find(&machine->bus, at->linked_address))
			return at;
	return NULL;
}

static bool translate_as_linked(const struct machine *machine, uint32_t address, uint32_t *physical)
{
	const struct segment *segment = mapped_segment(machine, address);

	if (segment)
		*physical = address - segment->linked_address + segment->address;
	return segment != NULL;
}

/* A kernel that is linked away from where it is loaded maps the rest of that RAM likewise. */
static bool translate_as_linear(const struct machine *machine, uint32_t address, uint32_t *physical)
{
	size_t count;
	const struct segment *first = image_segments(machine->setup.image, &count);
	const struct region *ram = count ? bus_find(&machine->bus, first->address) : NULL;

	if (!ram || bus_find(&machine->bus, first->linked_address))
		return false;
	*physical = address - first->linked_address + first->address;
	return range_contains(region_range(ram), *physical);
}

/* Whether a section is linked at `address` and the board answers there, which implies a 1:1 map. */
static bool is_identity_mapped(const struct machine *machine, uint32_t address)
{
	struct image_section section;

	for (size_t cursor = 0; image_next_section(machine->setup.image, &cursor, &section);)
		if (address - section.address < section.size)
			return bus_find(&machine->bus, address) != NULL;
	return false;
}

static bool translate_by_hardware(const struct machine *machine, enum spr_group group,
				  uint32_t address, uint32_t *physical)
{
	return inspect_tlb_search(machine, group, address, physical) ||
	       walk_page_table(machine,
			       cpu_spr(machine->cpu, (group << SPR_GROUP_SHIFT) + MMU_CONTROL),
			       address, physical);
}

static bool translate_as_task(const struct machine *machine, uint32_t task, uint32_t address,
			      uint32_t *physical)
{
	struct os *os = machine_os(machine);

	return linux_walk_page_table(machine_os_guest(machine), os->type->page_directory(os, task),
				     address, physical);
}

bool inspect_translate(const struct machine *machine, enum address_space space, uint32_t address,
		       uint32_t *physical)
{
	enum spr_group own = space == SPACE_CODE ? GROUP_IMMU : GROUP_DMMU;
	enum spr_group other = space == SPACE_CODE ? GROUP_DMMU : GROUP_IMMU;
	bool on = space != SPACE_PHYSICAL && inspect_mmu_is_on(machine, own);

	*physical = address;
	if (space != SPACE_PHYSICAL && address < LINUX_BASE && machine_viewed_task(machine))
		return translate_as_task(machine, machine_viewed_task(machine), address, physical);
	if (space == SPACE_PHYSICAL || (!on && bus_find(&machine->bus, address)))
		return true;
	if (on && (translate_by_hardware(machine, own, address, physical) ||
		   translate_by_hardware(machine, other, address, physical)))
		return true;
	if (translate_as_linked(machine, address, physical) ||
	    translate_as_linear(machine, address, physical) ||
	    linux_translate(machine_os_guest(machine), machine->setup.image, address, physical))
		return true;
	*physical = address;
	return !on || is_identity_mapped(machine, address);
}

static const struct device *device_of(const struct machine *machine, const struct region *region)
{
	for (const struct device *device = machine->devices; region && device;
	     device = device->next)
		if (region->self == device)
			return device;
	return NULL;
}

const struct device *inspect_device_at(const struct machine *machine, uint32_t address)
{
	return device_of(machine, bus_find(&machine->bus, address));
}

/* The widest access that the device takes and that moves only wanted bytes, or 0. */
static enum width fitting_width(const struct region *region, uint32_t address, size_t size)
{
	uint32_t width = WIDTH_32;

	while (width && (width > size || address % width || !bus_accepts(region, address, width)))
		width /= 2;
	return width;
}

/* Reads from one register, and returns the number of bytes. A narrow read takes a part of it. */
static size_t read_device(const struct machine *machine, uint32_t address, uint8_t *to, size_t size)
{
	const struct region *region = bus_resolve(&machine->bus, &address);
	const struct device *device = device_of(machine, region);
	enum width width = fitting_width(region, address, size);
	uint32_t start, value;

	if (!width)
		width = region->widths & -region->widths;
	start = address & -width;
	if (!width || !bus_accepts(region, start, width))
		return 0;
	value = device && device->type->peek
			? device->type->peek(device, start - region->base, width)
			: region->read(region->self, start - region->base, width);
	size = min_u64(size, start + width - address);
	for (size_t i = 0; i < size; i++)
		to[i] = (uint8_t)(value >> 8 * (start + width - 1 - address - i));
	return size;
}

/* Cuts `size` down to what lies in one page and one region. */
static const struct region *find_piece(const struct machine *machine, enum address_space space,
				       uint32_t address, uint32_t *physical, size_t *size)
{
	const struct region *region;
	uint32_t own;

	if (!inspect_translate(machine, space, address, physical))
		return NULL;
	own = *physical;
	region = bus_resolve(&machine->bus, &own);
	if (region)
		*size = min_u64(min_u64(*size, PAGE_BYTES - address % PAGE_BYTES),
				region->base + region->size - own);
	return region;
}

size_t inspect_read(const struct machine *machine, enum address_space space, uint32_t address,
		    void *to, size_t size)
{
	size_t done = 0;

	size = min_u64(size, (1ULL << 32) - address);
	for (size_t piece = 1; piece && done < size; done += piece) {
		uint32_t physical;
		const struct region *region;

		piece = size - done;
		region = find_piece(machine, space, (uint32_t)(address + done), &physical, &piece);
		if (region && !region_is_plain(region))
			piece = read_device(machine, physical, (uint8_t *)to + done, piece);
		else if (!region ||
			 !bus_copy_out(&machine->bus, physical, (uint8_t *)to + done, piece))
			break;
	}
	return done;
}

bool inspect_word(const struct machine *machine, enum address_space space, uint32_t address,
		  uint32_t *word)
{
	uint8_t bytes[4];

	if (inspect_read(machine, space, address, bytes, sizeof(bytes)) != sizeof(bytes))
		return false;
	*word = load_be32(bytes);
	return true;
}

struct insn inspect_insn(const struct machine *machine, uint32_t address)
{
	uint32_t word;

	if (!inspect_word(machine, SPACE_CODE, address, &word))
		return (struct insn){ .opcode = OP_illegal };
	return decode(word);
}

static size_t write_device(struct machine *machine, uint32_t address, const uint8_t *from,
			   size_t size)
{
	enum width width = fitting_width(bus_find(&machine->bus, address), address, size);
	uint32_t value = 0;

	for (uint32_t i = 0; i < width; i++)
		value = value << 8 | from[i];
	return width && bus_write(&machine->bus, address, width, value) ? width : 0;
}

size_t inspect_write(struct machine *machine, enum address_space space, uint32_t address,
		     const void *from, size_t size)
{
	size_t done = 0;

	size = min_u64(size, (1ULL << 32) - address);
	for (size_t piece = 1; piece && done < size; done += piece) {
		const uint8_t *bytes = (const uint8_t *)from + done;
		uint32_t physical;
		const struct region *region;

		piece = size - done;
		region = find_piece(machine, space, (uint32_t)(address + done), &physical, &piece);
		if (region && !region_is_plain(region))
			piece = write_device(machine, physical, bytes, piece);
		else if (!region || !bus_copy_in(&machine->bus, physical, bytes, piece, true))
			break;
	}
	return done;
}
