#include "tools/analysis/guest/phases.h"

#include <inttypes.h>

#include "support/base/nearest.h"
#include "support/image/source_names.h"
#include "tools/analysis/guest/internal.h"

struct phase_entry {
	uint32_t address, phase;
};

static bool mark_function(struct guest *guest, const char *name, struct error *err)
{
	struct phase_entry entry = { 0 };
	struct nearest nearest = { .wanted = name };
	size_t count = 0;
	const struct symbol *symbols = guest->image ? image_symbols(guest->image, &count) : NULL;

	if (!count)
		return fail(err, "the recorded program has no symbols, so no function '%s'", name);
	for (const struct symbol *at = NULL; (at = image_next_named(guest->image, name, at));) {
		if (!symbol_is_entered_as(at, name))
			continue;
		entry.address = at->address;
		if (!entry.phase)
			entry.phase = guest_add_name(guest, ENTITY_PHASE, name);
		must_push(&guest->phases.entries, entry);
	}
	for (size_t i = 0; !entry.phase && i < count; i++)
		if (symbols[i].kind == SYMBOL_FUNCTION)
			nearest_consider(&nearest, symbols[i].name);
	return entry.phase || nearest_fail(&nearest, "function", err);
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
	const struct phase_entry *entries = guest->phases.entries.items;
	uint32_t started = 0, number;

	for (uint32_t i = 0; i < guest->phases.entries.count; i++)
		if (entries[i].address - block->pc < 4 * block->insn_count)
			started = entries[i].phase + 1;
	if (trace_block_marks_phase(block, &number))
		started = phases_of_mark(guest, number) + 1;
	return started;
}
