#include "tools/machine/inspect/images.h"

#include "support/image/mapped.h"
#include "tools/guest/os/linux/linux.h"
#include "tools/machine/inspect/memory.h"
#include "tools/machine/inspect/tlb.h"
#include "tools/machine/probes/os_probes.h"

enum { PROCESS = 1 }; /* the current one, which is all that `mapped` has */

struct machine_images {
	struct guest_files files;
	struct guest_images mapped;
	uint64_t read_at; /* 1 more than the instruction count at which `mapped` was read, or 0 */
	uint32_t viewed_task; /* as it was then */
	struct os_mappings listed;
	VECTOR(bool) checked;	/* by mapped file: all of it that was in memory has been compared */
	struct image *nameless; /* stands in where no overlay is in memory */
};

bool machine_images_create(struct machine *machine, struct error *err)
{
	const struct machine_setup *setup = &machine->setup;
	struct machine_images *images = calloc_or_fail(sizeof(*images), err);

	if (!images)
		return false;
	machine->images = images;
	machine->guest_files = images->mapped.files = &images->files;
	images->files.reporter = setup->config->reporter;
	images->nameless = image_open_empty(err);
	return images->nameless &&
	       files_add_loaded(&images->files, setup->image, setup->image_path, err) &&
	       (!setup->sysroot || files_set_sysroot(&images->files, setup->sysroot, err));
}

void machine_images_destroy(struct machine *machine)
{
	struct machine_images *images = machine->images;

	if (!images)
		return;
	images_free(&images->mapped);
	files_free(&images->files);
	vector_free(&images->listed);
	vector_free(&images->checked);
	image_close(images->nameless);
	free(images);
}

/* Compares the host's copy with the instructions in this range that are in memory. */
static void check_code(const struct machine *machine, const struct file_mapping *mapping,
		       struct range range)
{
	uint32_t words[PAGE_BYTES / 4];

	range = range_intersection(range, mapping->range);
	for (uint64_t at = range.start & ~3ULL, end; at < range.end; at = end) {
		size_t count;

		end = min_u64(range.end, at - at % PAGE_BYTES + PAGE_BYTES);
		count = inspect_read(machine, SPACE_CODE, (uint32_t)at, words, end - at) / 4;
		for (size_t i = 0; i < count; i++)
			words[i] = load_be32((const uint8_t *)&words[i]);
		files_check_code(machine->guest_files, mapping->file,
				 mapping->offset + (uint32_t)(at - mapping->range.start), words,
				 (uint32_t)count);
	}
}

/* Only code counts: stripping changes the header, which shares its first page. */
static void check_sections(const struct machine *machine, const struct file_mapping *mapping,
			   struct range range)
{
	const struct program *program = mapping->file->program;
	uint32_t bias;

	for (uint32_t i = 0; mapping_bias(mapping, &bias) && i < program->section_count; i++) {
		const struct code_section *section = &program->sections[i];

		if (section->executable)
			check_code(machine, mapping,
				   range_intersection(range, range_at(section->address + bias,
								      section->size)));
	}
}

static void add_mapping(const struct machine *machine, const struct os_mapping *listed)
{
	struct machine_images *images = machine->images;
	struct file_identity identity = { listed->path, listed->build_id_size, { 0 } };
	struct file_mapping mapping = { listed->range, listed->offset, NULL };

	memcpy(identity.build_id, listed->build_id, listed->build_id_size);
	mapping.file = files_mapped(&images->files, &identity);
	if (!mapping.file || !vector_extend(&images->checked, mapping.file->number + 1))
		return;
	images_map(&images->mapped, PROCESS, mapping);
	if (!images->checked.items[mapping.file->number])
		check_sections(machine, &mapping, ALL_ADDRESSES);
	images->checked.items[mapping.file->number] = true;
}

/* The mappings of the process in view. Without a sysroot they give no names, so there are none. */
static const struct guest_images *mappings_of(const struct machine *machine)
{
	struct machine_images *images = machine->images;
	struct os *os = images->files.sysroot && machine->cpu ? machine_os(machine) : NULL;
	uint32_t task;

	if (!os || !os->type->list_mappings ||
	    (images->read_at == cpu_instructions(machine->cpu) + 1 &&
	     images->viewed_task == machine_viewed_task(machine)))
		return &images->mapped;
	images->read_at = cpu_instructions(machine->cpu) + 1;
	images->listed.count = 0;
	images_unmap(&images->mapped, PROCESS, ALL_ADDRESSES);
	images->viewed_task = machine_viewed_task(machine);
	task = images->viewed_task ? images->viewed_task : os->type->current_task(os);
	if (task)
		os->type->list_mappings(os, task, &images->listed);
	for (size_t i = 0; i < images->listed.count; i++)
		add_mapping(machine, &images->listed.items[i]);
	return &images->mapped;
}

/* How many of the section's words are in memory, as a share of 2^16. */
static uint64_t share_in_memory(const struct machine *machine, const struct code_section *section)
{
	uint64_t same = 0;
	uint8_t bytes[1024];

	for (uint32_t at = 0, count; at < section->size; at += count) {
		count = (uint32_t)inspect_read(machine, SPACE_CODE, section->address + at, bytes,
					       min_u64(sizeof(bytes), section->size - at));
		if (!count)
			break;
		for (uint32_t i = 0; i + 4 <= count; i += 4)
			same += memcmp(bytes + i, section->bytes + at + i, 4) == 0;
	}
	return (same << 16) / (section->size / 4);
}

/*
 * The overlay with most of its words in memory: it may have variables, and a shorter one leaves the
 * end of the one before. With less than half of them, none is there.
 */
static struct placed_image place_overlay(const struct machine *machine,
					 const struct program *program, uint32_t address)
{
	const struct code_section *best = NULL, *holder = NULL;
	uint64_t best_share = 0;

	for (uint32_t i = 0; program->has_overlays && i < program->section_count; i++)
		if (program->sections[i].overlaid &&
		    address - program->sections[i].address < program->sections[i].size)
			holder = &program->sections[i];
	for (uint32_t i = 0; holder && i < program->section_count; i++) {
		const struct code_section *section = &program->sections[i];
		uint64_t share;

		if (!ranges_overlap(range_at(section->address, section->size),
				    range_at(holder->address, holder->size)))
			continue;
		share = share_in_memory(machine, section);
		if (share > best_share ||
		    (best && share == best_share && section->size > best->size)) {
			best = section;
			best_share = share;
		}
	}
	if (!holder)
		return (struct placed_image){ program, .image = program->image };
	if (best_share < 1 << 15 || address - best->address >= best->size)
		return (struct placed_image){ program, .image = machine->images->nameless };
	return (struct placed_image){ program, image_overlay(program->image, best), best, 0 };
}

struct placed_image inspect_image_at(const struct machine *machine, uint32_t address)
{
	const struct program *loaded = files_loaded(machine->guest_files);
	const struct file_mapping *mapping;
	const struct guest_images *mapped;
	struct linked_address linked;

	if ((!loaded->has_overlays && !machine->guest_files->sysroot) ||
	    image_spans(loaded->image, address, &ALL_ADDRESSES))
		return place_overlay(machine, loaded, address);
	mapped = mappings_of(machine);
	mapping = images_mapping_at(mapped, PROCESS, address);
	if (mapping)
		check_sections(machine, mapping, range_at(address & ~3U, 4));
	linked = images_at(mapped, PROCESS, address, NULL);
	return (struct placed_image){ linked.program, linked.image, NULL,
				      address - linked.address };
}

static bool has_call(const struct code_section *section, uint32_t address)
{
	uint32_t offset = address - section->address;
	enum opcode opcode = offset <= section->size - 4
				     ? decode(load_be32(section->bytes + offset)).opcode
				     : OP_illegal;

	return opcode == OP_jal || opcode == OP_jalr;
}

struct placed_image inspect_image_of_call(const struct machine *machine, uint32_t pc, bool is_open)
{
	struct placed_image placed = inspect_image_at(machine, pc);
	const struct program *program = placed.program;
	const struct code_section *only = NULL;
	uint32_t count = 0;

	if (placed.image == program->image ||
	    (is_open && placed.overlay && has_call(placed.overlay, pc)))
		return placed;
	for (uint32_t i = 0; i < program->section_count; i++) {
		if (has_call(&program->sections[i], pc)) {
			only = &program->sections[i];
			count++;
		}
	}
	if (count != 1)
		return (struct placed_image){ program, .image = machine->images->nameless };
	return (struct placed_image){ program, image_overlay(program->image, only), only, 0 };
}

/* The programs of the process's mappings, and then the loaded one. NULL for one that has none. */
static bool program_numbered(const struct machine *machine, uint32_t number,
			     struct placed_image *placed)
{
	size_t count;
	const struct file_mapping *mappings =
		images_mappings(mappings_of(machine), PROCESS, &count);

	*placed = (struct placed_image){ 0 };
	if (number == count)
		placed->program = files_loaded(machine->guest_files);
	else if (number < count && mapping_bias(&mappings[number], &placed->bias))
		placed->program = mappings[number].file->program;
	return number <= count;
}

bool inspect_next_image(const struct machine *machine, bool overlays, struct image_cursor *cursor,
			struct placed_image *placed)
{
	for (; program_numbered(machine, cursor->program, placed);
	     *cursor = (struct image_cursor){ cursor->program + 1, 0 }) {
		const struct program *program = placed->program;

		if (program && !(overlays && program->has_overlays) && !cursor->section++) {
			placed->image = program->image;
			return true;
		}
		while (program && overlays && cursor->section < program->section_count) {
			const struct code_section *section = &program->sections[cursor->section++];

			if (!section->overlaid)
				continue;
			placed->image = image_overlay(program->image, section);
			placed->overlay = section;
			return true;
		}
	}
	return false;
}

const struct symbol *inspect_symbol_named(const struct machine *machine, const char *name,
					  struct placed_image *first)
{
	const struct symbol *symbol = image_symbol_named(first->image, name);
	struct image_cursor cursor = { 0 };

	while (!symbol && inspect_next_image(machine, false, &cursor, first))
		symbol = image_symbol_named(first->image, name);
	return symbol;
}

static struct linked_address link_address(const struct machine *machine, uint32_t address)
{
	struct placed_image placed = inspect_image_at(machine, address);

	return (struct linked_address){ placed.program, placed.image, address - placed.bias };
}

/* Freed code keeps its names, since the idle task's callers are there for good. */
struct linked_address inspect_linked_data(const struct machine *machine, uint32_t address)
{
	struct linked_address linked = link_address(machine, address);

	if (address >= LINUX_BASE && machine->cpu && linux_has_freed(machine_os(machine), address))
		linked.image = machine->images->nameless;
	return linked;
}

struct linked_address inspect_linked_code(const struct machine *machine, uint32_t pc)
{
	struct linked_address linked = link_address(machine, pc);
	size_t count;
	const struct segment *segments = image_segments(linked.image, &count);
	uint32_t physical;

	if (linked.program->source != PROGRAM_LOADED || linked_function(linked) ||
	    (inspect_mmu_is_on(machine, GROUP_IMMU) &&
	     (!inspect_translate(machine, SPACE_CODE, pc, &physical) || physical != pc)))
		return linked;
	for (const struct segment *at = segments; at < segments + count; at++)
		if (pc - at->address < at->file_size)
			return (struct linked_address){ linked.program, linked.image,
							pc - at->address + at->linked_address };
	return linked;
}

const struct symbol *inspect_function_at(const struct machine *machine, uint32_t pc)
{
	return linked_function(inspect_linked_code(machine, pc));
}
