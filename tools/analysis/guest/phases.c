#include "tools/analysis/guest/phases.h"

#include <inttypes.h>

#include "support/base/nearest.h"
#include "support/image/source_names.h"
#include "tools/analysis/guest/internal.h"

struct phase_function {
	const char *name;
	uint32_t phase;
	bool was_found;
};

struct phase_entry {
	const struct program *program;
	const struct symbol *symbol;
	uint32_t phase;
};

void phases_free(struct phases *phases)
{
	vector_free(&phases->functions);
	vector_free(&phases->entries);
}

static void add_entries(struct phases *phases, struct phase_function *function,
			const struct program *program)
{
	for (const struct symbol *at = NULL;
	     (at = image_next_named(program->image, function->name, at));) {
		if (!symbol_is_entered_as(at, function->name))
			continue;
		function->was_found = true;
		must_push(&phases->entries, (struct phase_entry){ program, at, function->phase });
	}
}

static bool fail_unknown(const struct guest_files *files, const char *name, struct error *err)
{
	struct nearest nearest = { .wanted = name };
	const struct program *program;

	if (!files_have_symbols(files))
		return fail(err, "the recorded program has no symbols, so no function '%s'", name);
	for (uint32_t i = 0; (program = files_program(files, i)); i++) {
		size_t count;
		const struct symbol *symbols = image_symbols(program->image, &count);

		for (size_t j = 0; j < count; j++)
			if (symbols[j].kind == SYMBOL_FUNCTION)
				nearest_consider(&nearest, symbols[j].name);
	}
	return nearest_fail(&nearest, "function", err);
}

static bool mark_function(struct guest *guest, const char *name, struct error *err)
{
	const struct guest_files *files = guest->replay->images.files;
	struct phase_function function = { name, guest_add_name(guest, ENTITY_PHASE, name), false };
	struct phases *phases = &guest->phases;

	phases->programs_searched = (uint32_t)files->programs.count;
	for (uint32_t i = 0; i < phases->programs_searched; i++)
		add_entries(phases, &function, files_program(files, i));
	must_push(&phases->functions, function);
	return function.was_found || files->sysroot || fail_unknown(files, name, err);
}

static void search_new_programs(struct phases *phases, const struct guest_files *files)
{
	for (; phases->programs_searched < files->programs.count; phases->programs_searched++)
		for (size_t i = 0; i < phases->functions.count; i++)
			add_entries(phases, &phases->functions.items[i],
				    files_program(files, phases->programs_searched));
}

void phases_finish(struct guest *guest)
{
	const struct phases *phases = &guest->phases;
	struct error why;

	for (size_t i = 0; i < phases->functions.count; i++)
		if (!phases->functions.items[i].was_found &&
		    !fail_unknown(guest->replay->images.files, phases->functions.items[i].name,
				  &why))
			report_warning(&guest->replay->recording->reporter, "--phases: %s",
				       why.message);
}

static bool is_entered(const struct replay *replay, const struct phase_entry *entry,
		       const struct trace_block *block)
{
	struct linked_address linked = replay_linked_code(replay, block->pc, block->flags);
	const struct program *program = linked.program;

	return program == entry->program &&
	       entry->symbol->address - linked.address < 4 * block->insn_count &&
	       (linked.image == program->image ||
		program->sections[source_of(replay->sources, block->flags).section].elf_index ==
			entry->symbol->section);
}

bool guest_mark_phases(struct guest *guest, const char *functions, struct error *err)
{
	do {
		int length = (int)name_length_in_list(functions);

		if (!mark_function(guest, guest_text(guest, "%.*s", length, functions), err))
			return false;
		functions += length;
	} while (*functions++);
	return true;
}

uint32_t phases_of_mark(struct guest *guest, uint32_t number)
{
	uint32_t *phase = &guest->phases.of_nop[number];

	if (!*phase)
		*phase = guest_add_name(guest, ENTITY_PHASE, guest_text(guest, "%" PRIu32, number));
	return *phase;
}

uint32_t phases_started_by(struct guest *guest, const struct trace_block *block)
{
	struct phases *phases = &guest->phases;
	uint32_t started = 0, number;

	search_new_programs(phases, guest->replay->images.files);
	for (uint32_t i = 0; i < phases->entries.count; i++)
		if (is_entered(guest->replay, &phases->entries.items[i], block))
			started = phases->entries.items[i].phase + 1;
	if (trace_block_marks_phase(block, &number))
		started = phases_of_mark(guest, number) + 1;
	return started;
}
