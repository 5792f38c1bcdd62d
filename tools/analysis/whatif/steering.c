#include "tools/analysis/whatif/steering.h"

#include <inttypes.h>

#include "cpu/isa/fold.h"
#include "cpu/isa/spr.h"
#include "support/base/real.h"
#include "tools/analysis/whatif/dataflow.h"

static const uint32_t enabling_flags[SIDE_COUNT] = { BLOCK_ICACHE, BLOCK_DCACHE };

/* An SPR whose number the block does not show may be a configuration register. */
static void note_spr_read(struct steering *self, struct known base, uint32_t offset)
{
	uint32_t spr = base.value | offset;

	if (!base.is_known && offset >> SPR_GROUP_SHIFT)
		return;
	self->caches[SIDE_CODE].reads_geometry |= !base.is_known || spr == SPR_ICCFGR;
	self->caches[SIDE_DATA].reads_geometry |= !base.is_known || spr == SPR_DCCFGR;
}

static void look_for_spr_reads(struct steering *self, const struct trace_block *block)
{
	struct known values[GPR_COUNT] = { known(0) };

	for (uint32_t i = 0; i < block->insn_count; i++) {
		struct insn insn = decode(block->words[i]);

		self->reads_clock |= insn_may_read_clock(&insn, values[insn.a]);
		if (insn.opcode == OP_mfspr)
			note_spr_read(self, values[insn.a], insn.immediate);
		if (insn.d && insn_info(&insn)->format & OPERAND_D)
			values[insn.d] =
				insn_fold(&insn, block->pc + 4 * i, values[insn.a], values[insn.b]);
	}
}

static void begin_chunk(void *self, const struct chunk *chunk)
{
	for (uint32_t i = 0; i < chunk->code_count; i++)
		look_for_spr_reads(self, &chunk->codes[i].block);
}

static uint32_t see_steps(void *context, const struct block_batch *batch, struct step_range range)
{
	struct steering *self = context;

	self->flags = batch_step(batch, self->replay->chunk, range.end - 1).code->block.flags;
	for (enum side side = 0; side < SIDE_COUNT; side++)
		self->caches[side].was_on |= (self->flags & enabling_flags[side] ? 1U : 0)
					     << self->replay->core;
	return range.end;
}

/*
 * A burst that spans just one way, or all, clears the cache. With the DMMU on it may as well be
 * flushing a page of that size, unless it starts at 0.
 */
static void end_burst(struct cache_steering *cache, const struct cache_config *config,
		      uint32_t core)
{
	const struct burst *burst = &cache->bursts[core];
	uint64_t stride = (uint64_t)llabs((int32_t)burst->stride), span = stride * burst->count;
	uint64_t way_bytes = (uint64_t)config->sets * config->line_bytes;
	bool clears = (span == way_bytes || span == way_bytes * config->ways) &&
		      (!burst->is_mapped || !burst->first || !burst->last);
	double cycles;

	if (burst->count < 3 || !cache->reads_geometry)
		return;
	if (!burst->is_early) {
		cache->clears_later |= clears;
		cache->steps_by_line |= stride == config->line_bytes;
		return;
	}
	cycles = (double)(burst->last_cycle - burst->second_cycle) / (burst->count - 2);
	if (clears && !core && stride == config->line_bytes)
		*(span == way_bytes ? &cache->cycles_for_a_set : &cache->cycles_for_a_line) +=
			cycles;
}

static void see_invalidation(struct steering *self, enum side side, uint32_t address)
{
	struct cache_steering *cache = &self->caches[side];
	struct burst *burst = &cache->bursts[self->replay->core];
	const bool was_on = cache->was_on >> self->replay->core & 1;

	if (burst->count == 1 && address != burst->last &&
	    llabs((int32_t)(address - burst->last)) <= MOST_LINE_BYTES)
		burst->stride = address - burst->last;
	if (!burst->stride || address != burst->last + burst->stride || burst->is_early == was_on) {
		end_burst(cache, memsys_cache(self->memsys, side), self->replay->core);
		*burst = (struct burst){ .first = address,
					 .is_early = !was_on,
					 .is_mapped = self->flags & BLOCK_DMMU };
	}
	if (++burst->count == 2)
		burst->second_cycle = self->replay->cycle;
	burst->last = address;
	burst->last_cycle = self->replay->cycle;
}

static void see_event(void *context, const struct trace_event *event)
{
	struct steering *self = context;
	const uint32_t *values = event->values;

	if (event->kind == TRACE_EXCEPTION)
		self->interrupts += vector_is_interrupt(values[0]);
	else if (event->kind == TRACE_CACHE && !(values[0] & CONTROL_PREFETCH))
		see_invalidation(self, values[0] & CONTROL_DATA ? SIDE_DATA : SIDE_CODE, values[1]);
}

static void finish(void *context)
{
	struct steering *self = context;

	for (enum side side = 0; side < SIDE_COUNT; side++)
		for (uint32_t core = 0; core < MAX_CORES; core++)
			end_burst(&self->caches[side], memsys_cache(self->memsys, side), core);
}

bool steering_attach(struct steering *steering, struct replay *replay, struct error *err)
{
	struct replay_observer observer = { .self = steering,
					    .begin_chunk = begin_chunk,
					    .steps = see_steps,
					    .event = see_event,
					    .finish = finish };

	steering->replay = replay;
	return replay_observe(replay, &observer, err);
}

bool steering_by_time(const struct steering *steering, struct error *reason)
{
	char interrupts[64];

	snprintf(interrupts, sizeof(interrupts), "took %" PRIu64 " interrupt%s",
		 steering->interrupts, steering->interrupts == 1 ? "" : "s");
	error_set(reason,
		  "this run %s, so with other caches it may take another path; "
		  "the figures are for the path that it took",
		  steering->interrupts	  ? interrupts
		  : steering->reads_clock ? "read a timer"
					  : "read devices");
	return steering->interrupts || steering->reads_clock || steering->reads_devices;
}

static const struct cache_steering *steering_of(const struct steering *steering,
						enum cache_level level)
{
	return &steering->caches[level == LEVEL_ICACHE ? SIDE_CODE : SIDE_DATA];
}

bool steering_allows(const struct steering *steering, const struct geometry *geometry,
		     struct error *err)
{
	const struct cache_steering *cache = steering_of(steering, geometry->level);
	struct geometry own = geometry_of(&steering->memsys->timing, geometry->level);
	const char *title = level_title(geometry->level);

	if (geometry->level == LEVEL_L2)
		return true;
	if (cache->clears_later)
		return fail(err,
			    "no other %s is predicted, because the guest reads its size and clears "
			    "it while in use",
			    title);
	return !cache->steps_by_line || geometry->line_bytes == own.line_bytes ||
	       fail(err,
		    "no other line size is predicted for the %s, because the guest reads it and "
		    "invalidates line by line",
		    title);
}

int64_t steering_clearing_change(const struct steering *steering, const struct geometry *geometry)
{
	const struct cache_steering *cache = steering_of(steering, geometry->level);
	struct geometry own = geometry_of(&steering->memsys->timing, geometry->level);
	double sets = (double)geometry->sets - own.sets;
	double lines = (double)geometry->sets * geometry->ways - (double)own.sets * own.ways;

	if (geometry->level == LEVEL_L2)
		return 0;
	return round_real(sets * cache->cycles_for_a_set + lines * cache->cycles_for_a_line);
}
