#include "tools/machine/semihosting/semihosting.h"

#include <stdio.h>

#include "cpu/isa/abi.h"
#include "cpu/isa/spr.h"
#include "tools/machine/inspect/memory.h"
#include "tools/machine/semihosting/calls.h"

/* l.ori r11, r0, 0; l.jr r9; and l.or r5, r0, r0, with which libgloss's crt0.S calls main. */
#define CLEAR_RESULT 0xa9600000
#define RETURN 0x44004800
#define CLEAR_ENVP 0xe0a00004

enum { STUB_WORDS = 4 };

struct semihosting {
	uint32_t clears_envp; /* the address of that instruction, or 0 */
	struct guest_files files;
};

static uint32_t address_of(const struct machine *machine, const char *name)
{
	const struct symbol *symbol = image_symbol_named(machine->setup.image, name);

	return symbol ? symbol->address : 0;
}

/* The address of a system call that has room for its stub, or 0. */
static uint32_t stub_address(const struct machine *machine, const struct system_call *call)
{
	const struct symbol *symbol = image_symbol_named(machine->setup.image, call->function);

	return symbol && symbol->size >= 4 * STUB_WORDS ? symbol->address : 0;
}

/* The instruction lies in the call's delay slot or, for a core without those, just before it. */
static uint32_t find_clearing_of_envp(const struct machine *machine)
{
	const uint32_t main = address_of(machine, "main");
	uint32_t count;
	const struct code_section *sections = image_code_sections(machine->setup.image, &count);

	for (const struct code_section *section = sections; main && section < sections + count;
	     section++) {
		for (uint32_t at = 4; section->executable && at + 8 <= section->size; at += 4) {
			const struct insn insn = decode(load_be32(section->bytes + at));
			const uint32_t slot =
				machine->processor.cpucfgr & CPUCFGR_ND ? at - 4 : at + 4;

			if (insn.opcode == OP_jal &&
			    section->address + at + insn.immediate == main &&
			    load_be32(section->bytes + slot) == CLEAR_ENVP)
				return section->address + slot;
		}
	}
	return 0;
}

static void put_words(struct machine *machine, uint32_t address, const uint32_t *words,
		      size_t count)
{
	for (size_t i = 0; address && i < count; i++) {
		uint8_t bytes[4];

		store_be32(bytes, words[i]);
		bus_copy_in(&machine->bus, address + 4 * (uint32_t)i, bytes, sizeof(bytes), true);
	}
}

/* A stub writes r11 itself, so that --check takes the result for defined. */
void semihosting_patch(struct machine *machine)
{
	if (!machine->semihosting)
		return;
	put_words(machine, machine->semihosting->clears_envp,
		  &(uint32_t){ NOP_WORD | NOP_ARGUMENTS }, 1);
	for (uint32_t i = 0; machine->setup.semihosting.folder && system_calls[i].function; i++)
		put_words(machine, stub_address(machine, &system_calls[i]),
			  (const uint32_t[]){ CLEAR_RESULT, NOP_WORD | (NOP_FIRST_SYSTEM_CALL + i),
					      RETURN, NOP_WORD },
			  STUB_WORDS);
}

/* Takes memory as libgloss's sbrk does, or where there is none, from the end of the program. */
static uint32_t take_memory(struct machine *machine, uint32_t size)
{
	const uint32_t heap_end = address_of(machine, "_or1k_heap_end");
	uint32_t start = 0;
	uint8_t bytes[4];

	if (heap_end && inspect_word(machine, SPACE_DATA, heap_end, &start) && !start)
		inspect_word(machine, SPACE_DATA, address_of(machine, "_or1k_heap_start"), &start);
	start = ((start ? start : address_of(machine, "end")) + 7) & ~7U;
	store_be32(bytes, (start + size + 7) & ~7U);
	if (heap_end)
		inspect_write(machine, SPACE_DATA, heap_end, bytes, sizeof(bytes));
	return start;
}

/* Lays out argv, its NULL, which is also the empty envp, and then the strings. */
static void pass_arguments(struct machine *machine)
{
	struct file_reply reply = file_server_call(
		machine->file_server, &(struct file_request){ .operation = HOST_ARGUMENTS });
	const uint32_t count = (uint32_t)min_u64(reply.result, reply.data.left);
	const uint32_t argv = take_memory(machine, 4 * (count + 1) + (uint32_t)reply.data.left);
	const uint32_t end = argv + 4 * (count + 1) + (uint32_t)reply.data.left;
	uint8_t pointer[4];

	inspect_write(machine, SPACE_DATA, argv + 4 * (count + 1), reply.data.at, reply.data.left);
	for (uint32_t i = 0; i <= count; i++) {
		store_be32(pointer, i < count ? end - (uint32_t)reply.data.left : 0);
		inspect_write(machine, SPACE_DATA, argv + 4 * i, pointer, sizeof(pointer));
		cursor_string(&reply.data);
	}
	cpu_set_gpr(machine->cpu, FIRST_ARGUMENT, count);
	cpu_set_gpr(machine->cpu, FIRST_ARGUMENT + 1, argv);
	cpu_set_gpr(machine->cpu, FIRST_ARGUMENT + 2, argv + 4 * count);
}

void semihosting_serve(struct machine *machine, uint32_t k)
{
	if (!machine->semihosting)
		return;
	if (k == NOP_ARGUMENTS)
		pass_arguments(machine);
	for (uint32_t i = 0; system_calls[i].function; i++)
		if (k == NOP_FIRST_SYSTEM_CALL + i)
			system_call_run(&system_calls[i], machine, &machine->semihosting->files);
}

static void visit_file(struct guest_file *file, struct snapshot *snapshot)
{
	const uint8_t *path = (const uint8_t *)file->path;
	size_t length = file->serial ? strlen(file->path) : 0;

	SNAPSHOT_NUMBER(snapshot, "serial", file->serial, UINT32_MAX);
	if (!file->serial)
		return;
	SNAPSHOT_NUMBER(snapshot, "flags", file->flags, UINT32_MAX);
	SNAPSHOT_NUMBER(snapshot, "offset", file->offset, INT32_MAX);
	snapshot_bytes(snapshot, "path", &path, &length, sizeof(file->path) - 1);
	if (snapshot_loaded(snapshot)) {
		memmove(file->path, path, length);
		file->path[length] = '\0';
	}
}

static void visit_files(void *self, struct snapshot *snapshot)
{
	struct guest_files *files = &((struct semihosting *)self)->files;

	snapshot_part(snapshot, "files");
	SNAPSHOT_NUMBER(snapshot, "last_serial", files->last_serial, UINT32_MAX);
	for (uint32_t i = 0; i < MAX_GUEST_FILES; i++) {
		snapshot_part(snapshot, "file[%u]", i);
		visit_file(&files->open[i], snapshot);
	}
}

bool semihosting_create(struct machine *machine, struct error *err)
{
	const struct machine_setup *setup = &machine->setup;
	uint32_t clears_envp;

	if (!setup->semihosting.folder && !setup->semihosting.argument_count)
		return true;
	clears_envp = address_of(machine, "end") ? find_clearing_of_envp(machine) : 0;
	if (!clears_envp && (setup->semihosting.argument_count || !address_of(machine, "_open_r")))
		return fail(err, "%s: %s a program with newlib's start-up code and its symbols",
			    setup->image_path,
			    setup->semihosting.argument_count ? "arguments need" : "--dir needs");
	machine->semihosting = calloc_or_fail(sizeof(*machine->semihosting), err);
	if (!machine->semihosting)
		return false;
	machine->semihosting->clears_envp = clears_envp;
	machine_observe(machine, (struct machine_observer){ .self = machine->semihosting,
							    .snapshot = visit_files });
	machine->file_server =
		file_server_open(&setup->semihosting, basename(setup->image_path), err);
	semihosting_patch(machine);
	return machine->file_server != NULL;
}

void semihosting_destroy(struct machine *machine)
{
	channel_close(machine->file_server);
	free(machine->semihosting);
}
