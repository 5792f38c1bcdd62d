#include "tools/analysis/replay/overlays.h"

#include "cpu/isa/decode.h"
#include "tools/analysis/replay/matcher.h"

/* Sections that overlap. A set of them is a bit set, by the index in `sections`. */
struct overlay_area {
	uint32_t sections[64], count;
	uint32_t resident; /* the index of the one that ran last */
};

struct overlay_code {
	uint64_t fitting; /* the overlays that have its words; none for code in no overlay */
	uint32_t area;
	bool is_entry, calls;
};

struct overlay_visit {
	uint64_t fitting;
	uint32_t area, chosen;
};

void overlay_tracker_free(struct overlay_tracker *tracker)
{
	flow_walk_free(&tracker->walk);
	keyed_free(&tracker->areas);
	vector_free(&tracker->codes);
	vector_free(&tracker->visits);
	vector_free(&tracker->variant_visits);
}

static struct range extent_of(const struct code_section *section)
{
	return range_at(section->address, section->size);
}

/* An area is known by the first section that overlaps the code's own. */
static struct overlay_area *area_of(struct overlay_tracker *tracker, const struct program *program,
				    struct code_source source)
{
	struct range own = extent_of(&program->sections[source.section]);
	uint32_t key[] = { source.program, 0, source.bias };
	struct overlay_area *area;

	while (!ranges_overlap(own, extent_of(&program->sections[key[1]])))
		key[1]++;
	area = keyed_at(&tracker->areas, key, sizeof(key));
	if (area->count)
		return area;
	own = extent_of(&program->sections[key[1]]);
	for (uint32_t i = 0;
	     i < program->section_count && area->count < ARRAY_LENGTH(area->sections); i++)
		if (ranges_overlap(own, extent_of(&program->sections[i])))
			area->sections[area->count++] = i;
	return area;
}

static bool makes_call(const struct trace_block *block)
{
	for (uint32_t i = block->insn_count - (block->insn_count > 1) - 1; i < block->insn_count;
	     i++)
		if (decode(block->words[i]).opcode == OP_jal ||
		    decode(block->words[i]).opcode == OP_jalr)
			return true;
	return false;
}

static struct overlay_code describe(struct overlay_tracker *tracker,
				    const struct guest_files *files,
				    const struct trace_block *block, struct code_source source)
{
	const struct program *program =
		source.program ? files_program(files, source.program - 1) : NULL;
	struct overlay_code code = { 0 };
	const struct overlay_area *area;

	if (!program || !program->sections[source.section].overlaid)
		return code;
	area = area_of(tracker, program, source);
	code.area = tracker->areas.latest;
	code.calls = makes_call(block);
	for (uint32_t i = 0; i < area->count; i++) {
		const struct code_section *section = &program->sections[area->sections[i]];
		const struct symbol *function;

		if (!matcher_fits(block,
				  (struct code_mapping){ program, area->sections[i], source.bias }))
			continue;
		function = image_function_at(image_overlay(program->image, section),
					     block->pc - source.bias);
		code.fitting |= UINT64_C(1) << i;
		code.is_entry |= function && function->address == block->pc - source.bias;
	}
	return code;
}

/* Takes up the visit that a call returns to, if there is one. */
static void return_to(struct overlay_tracker *tracker, uint32_t pc)
{
	for (uint32_t i = tracker->open_count; i--;) {
		if (tracker->open[i].return_address == pc) {
			tracker->latest = tracker->open[i].visit;
			tracker->open_count = i;
			return;
		}
	}
}

static void call_out(struct overlay_tracker *tracker, const struct trace_block *block)
{
	if (tracker->open_count == MAX_OPEN_VISITS)
		memmove(tracker->open, tracker->open + 1,
			--tracker->open_count * sizeof(*tracker->open));
	tracker->open[tracker->open_count++] =
		(struct open_visit){ tracker->latest, block->pc + 4 * block->insn_count };
}

static void join_visit(struct overlay_tracker *tracker, const struct overlay_code *code,
		       uint32_t pc)
{
	if (!tracker->is_inside && code->is_entry)
		tracker->latest = 0;
	else if (!tracker->is_inside)
		return_to(tracker, pc);
	if (tracker->latest) {
		struct overlay_visit *visit = &tracker->visits.items[tracker->latest - 1];

		if (visit->area == code->area && visit->fitting & code->fitting) {
			visit->fitting &= code->fitting;
			return;
		}
	}
	must_push(&tracker->visits, (struct overlay_visit){ code->fitting, code->area, 0 });
	tracker->latest = (uint32_t)tracker->visits.count;
}

/* Until the visits are settled, a change has the visit in place of a section. */
static void follow(struct overlay_tracker *tracker, struct chunk *chunk,
		   struct source_changes *changes)
{
	const struct trace_block *calling = NULL;
	struct trace_event event;
	struct chunk_step step;
	uint32_t number = 0;

	do {
		for (; chunk_next_block(chunk, &step); number++) {
			const struct overlay_code *code =
				&tracker->codes.items[step.code - chunk->codes];
			uint32_t *seen_in = &tracker->variant_visits.items[step.variant];

			if (code->fitting)
				join_visit(tracker, code, step.code->block.pc);
			else if (calling)
				call_out(tracker, calling);
			tracker->is_inside = code->fitting != 0;
			calling = code->calls ? &step.code->block : NULL;
			if (code->fitting & (code->fitting - 1) && *seen_in != tracker->latest) {
				*seen_in = tracker->latest;
				must_push(changes,
					  (struct source_change){ number,
								  step.variant,
								  { .section = *seen_in - 1 } });
			}
		}
	} while (chunk_next_event(chunk, &event));
}

static void settle_visits(struct overlay_tracker *tracker)
{
	for (struct overlay_visit *at = tracker->visits.items; at != vector_end(&tracker->visits);
	     at++) {
		struct overlay_area *area = &tracker->areas.items[at->area];

		if (!(at->fitting >> area->resident & 1))
			area->resident = (uint32_t)__builtin_ctzll(at->fitting);
		at->chosen = area->sections[area->resident];
	}
}

/* Forgets the visits that cannot go on in the next chunk. The latest stays the last. */
static void keep_open_visits(struct overlay_tracker *tracker)
{
	struct overlay_visit kept[MAX_OPEN_VISITS + 1];
	uint32_t count = 0;

	for (; count < tracker->open_count; count++) {
		kept[count] = tracker->visits.items[tracker->open[count].visit - 1];
		tracker->open[count].visit = count + 1;
	}
	if (tracker->latest) {
		kept[count++] = tracker->visits.items[tracker->latest - 1];
		tracker->latest = count;
	}
	tracker->visits.count = 0;
	for (uint32_t i = 0; i < count; i++)
		must_push(&tracker->visits, kept[i]);
}

void overlays_find(struct overlay_tracker *tracker, const struct guest_files *files,
		   const struct chunk *chunk, const struct code_source *matched,
		   struct source_changes *changes)
{
	uint64_t any = 0;

	must_reserve(&tracker->codes, chunk->code_count);
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		tracker->codes.items[i] =
			describe(tracker, files, &chunk->codes[i].block, matched[i]);
		any |= tracker->codes.items[i].fitting;
	}
	if (!any)
		return;
	tracker->variant_visits.count = 0;
	must_extend(&tracker->variant_visits, chunk->variant_count);
	flow_walk_start(&tracker->walk, chunk);
	follow(tracker, &tracker->walk.chunk, changes);
	settle_visits(tracker);
	for (struct source_change *at = changes->items; at != vector_end(changes); at++) {
		uint32_t section = tracker->visits.items[at->source.section].chosen;

		at->source = matched[chunk->variants[at->variant].code - chunk->codes];
		at->source.section = section;
	}
	keep_open_visits(tracker);
}
