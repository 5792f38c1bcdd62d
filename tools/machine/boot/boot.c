#include "tools/machine/boot/boot.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "support/host/replace.h"
#include "tools/machine/boot/device_tree.h"

enum { TREE_HEADER_BYTES = 40, MAX_TREE_BYTES = 1 << 20 };

/* Linux maps all its RAM from 0xc0000000 up, and keeps the top of that gigabyte for itself. */
enum { MAX_RAM_BYTES = 0x3f000000 };

const struct config_key boot_keys[] = {
	{ TEXT_KEY("append"), .alias = "bootargs" },
	{ TEXT_KEY("initrd") },
	{ TEXT_KEY("dtb") },
	{ TEXT_KEY("dump_dtb") },
	{ .name = NULL },
};

/* Whether a device tree is built in. The tiny root-only tree of newer kernels does not count. */
static bool holds_tree(const struct segment *segment)
{
	enum { ALIGNMENT = 8, MIN_BYTES = 128, OLDEST_VERSION = 24 };

	for (uint64_t at = 0; at + TREE_HEADER_BYTES <= segment->file_size; at += ALIGNMENT) {
		const uint8_t *header = segment->data + at;

		if (load_be32(header) == DEVICE_TREE_MAGIC && load_be32(header + 4) > MIN_BYTES &&
		    load_be32(header + OLDEST_VERSION) == 16)
			return true;
	}
	return false;
}

/* Whether this is Linux with no built-in tree. A kernel that has one must boot as on or1ksim. */
static bool needs_tree(const struct image *image)
{
	size_t count;
	const struct segment *segments;

	if (!image || !image_is_linux_kernel(image))
		return false;
	segments = image_segments(image, &count);
	while (count && !holds_tree(&segments[count - 1]))
		count--;
	return count == 0;
}

static bool is_ram(const struct region *region)
{
	return region && region->kind == REGION_RAM;
}

/* The contiguous RAM for Linux, which would take any gap between two ranges for memory. */
static struct range find_ram(const struct machine *machine)
{
	const struct bus *bus = &machine->bus;
	const struct region *region = is_ram(bus_find(bus, 0)) ? bus_find(bus, 0) : bus->main;
	struct range ram = { 0 };

	if (region)
		ram.start = ram.end = region->base;
	while (is_ram(region) && region->base == ram.end) {
		ram.end += region->size;
		region = ram.end <= UINT32_MAX ? bus_find(bus, (uint32_t)ram.end) : NULL;
	}
	ram.end = min_u64(ram.end, ram.start + MAX_RAM_BYTES);
	return ram;
}

static uint64_t round_to_page(uint64_t size)
{
	return (size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
}

static uint64_t end_of_program(const struct image *image, struct range ram)
{
	size_t count = 0;
	const struct segment *segments = image ? image_segments(image, &count) : NULL;
	uint64_t end = ram.start;

	for (const struct segment *at = segments; at < segments + count; at++) {
		bool runs_in_ram = range_contains(ram, at->linked_address);

		if (runs_in_ram)
			end = max_u64(end, (uint64_t)at->linked_address + at->memory_size);
		if (at->address < ram.end)
			end = max_u64(end, (uint64_t)at->address +
						   (runs_in_ram ? at->file_size : at->memory_size));
	}
	return end;
}

/*
 * Places `size` bytes in the middle of RAM if they fit, else just after the program. A raw kernel's
 * .bss follows its image unannounced, and Linux allocates from the top before it copies the tree.
 */
static bool find_room(const struct machine *machine, struct range ram, uint64_t size,
		      uint64_t *address, struct error *err)
{
	uint64_t lowest = round_to_page(end_of_program(machine->setup.image, ram));

	*address = max_u64(lowest, round_to_page((ram.start + ram.end) / 2));
	if (*address + size > ram.end)
		*address = lowest;
	if (*address + size <= ram.end)
		return true;
	return fail(err,
		    "the initrd and the device tree take at least %" PRIu64
		    " bytes, but only %" PRIu64
		    " bytes of RAM follow the program; add more with -m or memory.size",
		    size, ram.end - min_u64(lowest, ram.end));
}

/* Reads the file that the key names, but stops soon after `most` bytes. */
static bool read_file(const struct section *section, const char *key, uint64_t most,
		      struct bytes *bytes, struct error *err)
{
	const struct setting *setting = section_setting(section, key);
	FILE *file = fopen(setting->text, "re");
	uint8_t part[1 << 14];
	bool good;

	for (size_t size; file && bytes->size <= most && !bytes->failed &&
			  (size = fread(part, 1, sizeof(part), file));)
		bytes_append(bytes, part, size);
	good = file && !ferror(file);
	if (!good)
		error_set(err, "%s: cannot read %s: %s", setting->origin, setting->text,
			  strerror(errno));
	if (file)
		fclose(file);
	if (good && !bytes->size && !bytes->failed)
		return fail(err, "%s: %s is empty", setting->origin, setting->text);
	return good && (!bytes->failed || fail_no_memory(err));
}

static bool read_tree(struct bytes *tree, const struct section *section, struct error *err)
{
	const char *path = section_text(section, "dtb", "");

	if (!read_file(section, "dtb", MAX_TREE_BYTES, tree, err))
		return false;
	if (tree->size < TREE_HEADER_BYTES || load_be32(tree->data) != DEVICE_TREE_MAGIC)
		return fail(err, "%s: not a compiled device tree; dtc makes one from source", path);
	return tree->size <= MAX_TREE_BYTES ||
	       fail(err, "%s: a device tree cannot be over 1 MiB long", path);
}

static bool has_text(const struct section *section, const char *key)
{
	return section_text(section, key, "")[0];
}

void boot_copy_in(const struct boot *boot, struct bus *bus)
{
	bus_copy_in(bus, boot->initrd_address, boot->initrd.data, boot->initrd.size, true);
	bus_copy_in(bus, boot->tree_address, boot->tree.data, boot->tree.size, true);
}

void boot_free(struct boot *boot)
{
	bytes_free(&boot->tree);
	bytes_free(&boot->initrd);
}

/* Fills in /chosen twice: first to learn the tree's size, then with the initrd's address. */
static bool place_tree_and_initrd(struct boot *boot, struct machine *machine, const char *name,
				  struct error *err)
{
	const struct bytes *initrd = &boot->initrd;
	const struct section *section = config_section(machine->setup.config, "linux");
	const char *command_line = section_text(section, "append", NULL);
	uint64_t initrd_room = round_to_page(initrd->size);
	struct range placed = { 0, initrd->size };

	if (!device_tree_set_chosen(&boot->tree, name, command_line, placed, err) ||
	    !find_room(machine, find_ram(machine), initrd_room + boot->tree.size, &placed.start,
		       err))
		return false;
	placed.end += placed.start;
	if (!device_tree_set_chosen(&boot->tree, name, command_line, placed, err))
		return false;
	boot->tree_address = (uint32_t)(placed.start + initrd_room);
	boot->initrd_address = (uint32_t)placed.start;
	boot->initrd_size = (uint32_t)initrd->size;
	boot_copy_in(boot, &machine->bus);
	return true;
}

bool boot_load(struct boot *boot, struct machine *machine, struct error *err)
{
	const struct section *section = config_section(machine->setup.config, "linux");
	const char *source = section_text(section, "dtb", "");
	bool asked = section_sets(section, "append") || has_text(section, "initrd") ||
		     has_text(section, "dump_dtb");
	bool generated = !source[0] || strcmp(source, "auto") == 0;
	struct range ram = find_ram(machine);

	if (strcmp(source, "none") == 0)
		return !asked || fail(err,
				      "%s: a command line or an initrd needs a device tree, and so "
				      "does dumping it",
				      section_setting(section, "dtb")->origin);
	if (!source[0] && !asked && !needs_tree(machine->setup.image))
		return true;
	return (generated ? device_tree_generate(&boot->tree, machine, ram, err)
			  : read_tree(&boot->tree, section, err)) &&
	       (!has_text(section, "initrd") ||
		read_file(section, "initrd", range_size(ram), &boot->initrd, err)) &&
	       place_tree_and_initrd(boot, machine, generated ? "the device tree" : source, err);
}

bool boot_add_inputs(const struct config *config, struct file_set *files, struct error *err)
{
	const struct section *section = config_section(config, "linux");

	return file_set_add_input(files, section_text(section, "dtb", NULL), "the device tree",
				  err) &&
	       file_set_add_input(files, section_text(section, "initrd", NULL), "the initrd", err);
}

bool boot_add_dump(const struct config *config, struct file_set *files, struct error *err)
{
	const struct file_use use = { "the dumped device tree", FILE_REPLACED, FILE_DEVICE_TREE };
	const char *path = section_text(config_section(config, "linux"), "dump_dtb", "");

	return !path[0] || (file_set_add(files, path, use, err) && replace_is_possible(path, err));
}

bool boot_dump(const struct boot *boot, const struct config *config, struct error *err)
{
	const char *path = section_text(config_section(config, "linux"), "dump_dtb", "");

	return !path[0] || replace_file(path, replace_with_bytes, &boot->tree, err);
}

bool boot_start(const struct boot *boot, const struct machine *machine, struct error *err)
{
	if (boot->tree.size)
		cpu_set_gpr(cpu_core(machine->cpu, 0), FIRST_ARGUMENT, boot->tree_address);
	return boot_dump(boot, machine->setup.config, err);
}
