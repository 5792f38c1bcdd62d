#include "tools/analysis/whatif/startup.h"

#include "support/trace/block.h"

/* Stores that are more cycles apart than this are not taken for a loop. */
enum { LONGEST_FILLING_STEP = 1000 };

static bool is_copied(struct image *image, const struct linked_section *section)
{
	size_t count;
	const struct segment *segments = image_segments(image, &count);

	for (size_t i = 0; i < count; i++)
		if (section->address - segments[i].address < segments[i].file_size)
			return false;
	return section->has_contents;
}

static bool is_in_copied_section(const struct startup *startup, uint32_t address)
{
	const struct linkage *linkage = &startup->layout->linkage;

	for (size_t i = 0; i < linkage->sections.count; i++)
		if (address - linkage->sections.items[i].address < linkage->sections.items[i].size)
			return is_copied(startup->replay->recording->image,
					 &linkage->sections.items[i]);
	return false;
}

static void note_use(struct startup *startup, uint32_t address)
{
	uint32_t unit = layout_unit_at(startup->layout, address);

	if (unit != NO_UNIT)
		startup->uses[unit] = true;
}

/* Notes what start-up runs or reads. Writes do not count: they may only clear .bss. */
static void watch_uses(struct startup *startup, const struct replay_step *step)
{
	const struct trace_block *block = &step->code->block;
	const bool was_starting = startup->starting;

	note_use(startup, block->pc);
	for (uint32_t i = 0, access = 0; startup->starting == was_starting && i < block->insn_count;
	     i++) {
		uint32_t address = block->accesses[i] ? step->accesses[access++].address : 0;

		if (block->accesses[i] & ACCESS_READ)
			note_use(startup, address);
		else if (block->accesses[i] && is_in_copied_section(startup, address))
			startup->starting = false;
	}
}

/* A block that reads waits for its source; one that only writes would wait for the stores. */
static uint64_t cycles_without_stores(const struct chunk *chunk, const struct replay_step *step)
{
	struct trace_block block = chunk_block(chunk, step->variant);
	struct totals cost = trace_block_totals(&block, 0, block.insn_count);

	return totals_cycles(&cost) - cost.cycles[CAUSE_STORE_BUFFER] -
	       (cost.reads ? 0 : cost.cycles[CAUSE_DMISS] + cost.cycles[CAUSE_DBUS]);
}

static void watch_filling(struct fill_loop *loop, const struct replay *replay,
			  const struct replay_step *step)
{
	const struct trace_block *code = &step->code->block;
	bool has_begun = loop->bytes;

	if (has_begun && replay->core != loop->core)
		return;
	loop->core = replay->core;
	if (has_begun)
		loop->cycles += cycles_without_stores(replay->chunk, step);
	for (uint32_t i = 0, access = 0; i < code->insn_count; i++) {
		uint32_t address = code->accesses[i] ? step->accesses[access++].address : 0;

		if (code->accesses[i] & ACCESS_WRITE &&
		    address == loop->section->address + loop->bytes) {
			loop->bytes += code->accesses[i] / ACCESS_8;
			loop->cycles_at_last_store = loop->cycles;
		}
	}
	if (!has_begun)
		loop->first_bytes = loop->bytes;
	loop->watching = loop->bytes < loop->section->size &&
			 loop->cycles - loop->cycles_at_last_store <= LONGEST_FILLING_STEP;
}

static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct startup *startup = self;
	const struct chunk *chunk = startup->replay->chunk;

	for (uint32_t i = range.first;
	     i < range.end && (!startup->has_begun || startup->starting ||
			       startup->copying.watching || startup->clearing.watching);
	     i++) {
		struct replay_step step = batch_step(batch, chunk, i);

		if (!startup->has_begun)
			startup->first_pc = step.code->block.pc;
		startup->has_begun = true;
		if (startup->starting ||
		    (startup->copying.watching && startup->replay->core != startup->copying.core))
			watch_uses(startup, &step);
		if (startup->copying.watching)
			watch_filling(&startup->copying, startup->replay, &step);
		if (startup->clearing.watching)
			watch_filling(&startup->clearing, startup->replay, &step);
	}
	return range.end;
}

/* Filling begins early, or never. */
static void end_chunk(void *self, const struct chunk *chunk)
{
	struct startup *startup = self;

	(void)chunk;
	startup->copying.watching &= startup->copying.bytes != 0;
	startup->clearing.watching &= startup->clearing.bytes != 0;
}

bool startup_attach(struct startup *startup, struct replay *replay, struct error *err)
{
	struct replay_observer observer = {
		.self = startup, .needs_addresses = true, .steps = see_steps, .end_chunk = end_chunk
	};
	const struct linkage *linkage = &startup->layout->linkage;

	startup->replay = replay;
	startup->uses = must_calloc(startup->layout->units.count, sizeof(*startup->uses));
	for (size_t i = 0; i < linkage->sections.count; i++) {
		const struct linked_section *section = &linkage->sections.items[i];

		if (is_copied(replay->recording->image, section) &&
		    (!startup->copying.section || section->size > startup->copying.section->size))
			startup->copying = (struct fill_loop){ section, .watching = true };
		if (strcmp(section->name, ".bss") == 0)
			startup->clearing = (struct fill_loop){ section, .watching = true };
	}
	startup->starting = startup->copying.section;
	return replay_observe(replay, &observer, err);
}

void startup_free(struct startup *startup)
{
	free(startup->uses);
}

bool startup_needs(const struct startup *startup, uint32_t unit)
{
	return (startup->uses[unit] && !startup->starting) ||
	       layout_unit_at(startup->layout, startup->first_pc) == unit;
}

/* 0 if no loop was seen to fill the whole section. */
static double cycles_for_a_byte(const struct fill_loop *loop)
{
	if (!loop->section || loop->bytes < loop->section->size || loop->bytes == loop->first_bytes)
		return 0;
	return (double)loop->cycles_at_last_store / (loop->bytes - loop->first_bytes);
}

double startup_cost(const struct startup *startup, uint32_t unit)
{
	const struct unit *moved = &startup->layout->units.items[unit];
	double copying = cycles_for_a_byte(&startup->copying);
	double clearing = cycles_for_a_byte(&startup->clearing);

	if (is_copied(startup->replay->recording->image, moved->section))
		return 0;
	/* A copy of a word or two tells nothing of its loop, which is then like the one that
	 * clears. */
	if (startup->copying.section && !copying)
		copying = clearing;
	return moved->size *
	       (copying - (moved->section == startup->clearing.section ? clearing : 0));
}
