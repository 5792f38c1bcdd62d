#include "tools/machine/boot/entry.h"

#include <inttypes.h>

#include "cpu/isa/decode.h"
#include "cpu/isa/exceptions.h"

enum vector_content { VECTOR_IS_EMPTY, VECTOR_IS_MID_CODE, VECTOR_HAS_HANDLER };

/* The word that the program puts at a physical address, or NULL. */
static const uint8_t *loaded_word(const struct image *image, uint32_t address)
{
	size_t count;
	const struct segment *parts = image_parts(image, &count);

	for (const struct segment *part = parts; part < parts + count; part++)
		if ((uint64_t)(address - part->address) + 4 <= part->file_size)
			return part->data + (address - part->address);
	return NULL;
}

static bool is_padding(const struct image *image, uint32_t address)
{
	const uint8_t *bytes = loaded_word(image, address);
	uint32_t word = bytes ? load_be32(bytes) : 0;

	return word == 0 || word == NOP_WORD || word == UINT32_MAX;
}

/* A handler follows padding or has a label. Other code merely runs across the vector's address. */
static enum vector_content program_at_vector(const struct machine *machine, uint32_t vector)
{
	struct image *image = machine->setup.image;
	const struct symbol *function;

	if (!loaded_word(image, vector))
		return VECTOR_IS_EMPTY;
	if (is_padding(image, vector - 4) && is_padding(image, vector - 8))
		return VECTOR_HAS_HANDLER;
	function = image_function_at(image, vector);
	return function && function->address != vector ? VECTOR_IS_MID_CODE : VECTOR_HAS_HANDLER;
}

/* A flash's file, or a memory that a controller repeats at the vector, may hold a boot loader. */
static bool board_may_boot(const struct machine *machine, uint32_t vector)
{
	const struct region *region = bus_find(&machine->bus, vector);

	return region->target || region->write;
}

static bool makes_system_calls(struct image *image)
{
	uint32_t count;
	const struct code_section *sections = image_code_sections(image, &count);

	for (const struct code_section *section = sections; section < sections + count; section++)
		for (uint32_t at = 0; section->executable && at + 4 <= section->size; at += 4)
			if (decode(load_be32(section->bytes + at)).opcode == OP_sys)
				return true;
	return false;
}

static bool needs_linux(const struct machine *machine, uint32_t reset_vector)
{
	uint32_t vector = reset_vector - VECTOR_RESET + VECTOR_SYSCALL;

	return !machine->processor.has_reset_address &&
	       program_at_vector(machine, vector) != VECTOR_HAS_HANDLER &&
	       makes_system_calls(machine->setup.image);
}

bool check_entry(const struct machine *machine, struct error *err)
{
	const char *path = machine->setup.image_path;
	struct image *image = machine->setup.image;
	const uint32_t vector = cpu_reset_vector(&machine->processor);
	const struct entry_point entry = image_entry(image);
	const bool is_elsewhere = entry.is_known && entry.address != vector;
	struct error subject = { "the program" };
	struct error advice = { "" };
	enum vector_content content;

	if (board_may_boot(machine, vector))
		return true;
	content = program_at_vector(machine, vector);
	if (content == VECTOR_HAS_HANDLER || (content == VECTOR_IS_MID_CODE && !is_elsewhere))
		return true;
	if (needs_linux(machine, vector))
		return fail(err, "%s: " LINUX_PROGRAM("it makes system calls and has no vectors"),
			    path);
	if (is_elsewhere) {
		error_set(&subject, "the entry point, 0x%08" PRIx32 ",", entry.address);
		error_set(&advice, "; to start there, use --set cpu.reset_address=0x%" PRIx32,
			  entry.address);
	}
	if (content == VECTOR_IS_EMPTY)
		return fail(err,
			    "%s: %s is never reached: the board starts at its reset vector, "
			    "0x%08" PRIx32 ", where no code is loaded%s",
			    path, subject.message, vector, advice.message);
	report_warning(&machine->setup.config->reporter,
		       "%s: %s may never be reached: the board starts at its reset vector, "
		       "0x%08" PRIx32 ", in the middle of %s",
		       path, subject.message, vector, image_function_at(image, vector)->name);
	return true;
}
