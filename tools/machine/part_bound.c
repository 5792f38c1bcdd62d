#include "tools/machine/part_bound.h"

#include <ctype.h>
#include <inttypes.h>

#include "support/base/nearest.h"
#include "support/base/number.h"
#include "support/trace/block.h"
#include "tools/guest/effect.h"

#define PHASE_PREFIX "phase:"

static bool has_function(struct image *image, const char *name)
{
	for (const struct symbol *at = NULL; (at = image_next_named(image, name, at));)
		if (symbol_is_entered_as(at, name))
			return true;
	return false;
}

static bool fail_unknown_function(const struct part_bound *bound, struct image *image,
				  struct error *err)
{
	struct nearest nearest = { .wanted = bound->text };
	size_t count = 0;
	const struct symbol *symbols = image_symbols(image, &count);
	struct error why;

	if (!count)
		return fail(err, "%s: the program has no symbols, so no function '%s'",
			    bound->option, bound->text);
	for (size_t i = 0; i < count; i++)
		if (symbols[i].kind == SYMBOL_FUNCTION)
			nearest_consider(&nearest, symbols[i].name);
	nearest_fail(&nearest, "function", &why);
	return fail(err, "%s: %s", bound->option, why.message);
}

bool part_bound_parse(struct part_bound *bound, const char *option, const char *text,
		      struct image *image, bool has_sysroot, struct error *err)
{
	int64_t number = 0;

	*bound = (struct part_bound){ .option = option, .text = text };
	if (!text)
		return true;
	if (strncmp(text, PHASE_PREFIX, strlen(PHASE_PREFIX)) == 0 &&
	    text[strlen(PHASE_PREFIX)] != ':') {
		bound->kind = BOUND_PHASE;
		if (!number_parse_integer(text + strlen(PHASE_PREFIX), NUMBER_BARE, 0,
					  PHASE_NOPS - 1, &number))
			return fail(err, "%s: a phase is phase:0 to phase:%d, not '%s'", option,
				    PHASE_NOPS - 1, text);
	} else if (isdigit((unsigned char)*text) || *text == '-') {
		bound->kind = BOUND_CYCLE;
		if (!number_parse_integer(text, NUMBER_BARE, 0, INT64_MAX, &number))
			return fail(err,
				    "%s: a cycle is a whole number, such as 5000 or 2e9, not '%s'",
				    option, text);
	} else {
		bound->kind = BOUND_FUNCTION;
		if (!has_sysroot && !has_function(image, text))
			return fail_unknown_function(bound, image, err);
	}
	bound->number = (uint64_t)number;
	return true;
}

/* Control may fall into a function, so its entry need not start the block. */
static bool has_entry(const char *name, const struct trace_block *block,
		      const struct guest_images *images)
{
	struct linked_address linked = images_at(images, images->process, block->pc, NULL);
	uint64_t start = linked.address;
	uint64_t end =
		start + 4 * (uint64_t)(block->insn_count - !!(block->flags & BLOCK_FETCH_FAULT));

	for (uint64_t address = start; linked.image && address < end; address += 4) {
		const struct symbol *function = image_function_at(linked.image, (uint32_t)address);

		if (!function)
			continue;
		if (function->address == address && !function->stub &&
		    symbol_is_named(function, name) && symbol_is_entered_as(function, name))
			return true;
		address = max_u64(address, function->address + (uint64_t)function->size - 4);
	}
	return false;
}

bool part_bound_is_in(const struct part_bound *bound, const struct trace_block *block,
		      const struct guest_images *images)
{
	uint32_t phase;

	if (bound->kind == BOUND_FUNCTION)
		return has_entry(bound->text, block, images);
	return bound->kind == BOUND_PHASE && trace_block_marks_phase(block, &phase) &&
	       phase == bound->number;
}

void part_bound_explain_miss(const struct part_bound *bound, uint64_t last_cycle, const char *when,
			     struct error *text)
{
	if (bound->kind == BOUND_CYCLE)
		error_set(text, "%s=%s was not reached: the run ended in cycle %" PRIu64,
			  bound->option, bound->text, last_cycle);
	else
		error_set(text, "%s=%s was not reached: %s%s", bound->option, bound->text,
			  bound->kind == BOUND_PHASE ? "no l.nop marked that phase"
						     : "no function of that name was entered",
			  when);
}
