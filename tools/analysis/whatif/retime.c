/*
 * Interrupts stay where they were recorded and flush nothing, and TLB refills by hardware are left
 * out. That costs the same with any layout, and only differences between layouts are used.
 */
#include "tools/analysis/whatif/retime.h"

#include <pthread.h>
#include <stdlib.h>

#include "cpu/timing/pipeline.h"
#include "tools/analysis/whatif/invalidation.h"

enum { NOP_WORD = 0x15000000 };

struct retimer {
	struct probe probe;
	const struct retiming *setup;
	struct board board;
	struct bus bus;
	struct bus pretence; /* has the region's delays at every address */
	struct timed_memory memory;
	struct pipeline pipeline;

	uint32_t data_paddr;
	bool data_pretends;
	size_t loaded, stored; /* the pieces that were last */
	uint64_t cycles, memory_stalls;
};

/* A block of the sample. */
struct timed_block {
	const struct sampled_code *code;
	const uint32_t *paddrs;
	uint32_t next_pc;
	bool polls;
};

static uint32_t ask(struct retimer *self, bool pretend, enum cache_request request, uint32_t paddr)
{
	const struct bus *bus = pretend ? &self->pretence : &self->bus;

	if (self->memory.bus != bus) {
		self->memory.bus = bus;
		self->memory.last_region = NULL;
	}
	return timed_memory_respond(&self->memory, request, paddr);
}

static uint32_t request_at(struct probe *probe, enum cache_request request, uint32_t paddr)
{
	struct retimer *self = (struct retimer *)probe;

	if (request == REQUEST_INSTRUCTION_WORD)
		return NOP_WORD;
	return ask(self, self->setup->pretending == SIDE_CODE, request, paddr);
}

static uint32_t request_data(struct probe *probe, enum cache_request request)
{
	struct retimer *self = (struct retimer *)probe;

	return ask(self, self->data_pretends, request, self->data_paddr);
}

static void aim_data(struct retimer *self, uint32_t flags, uint32_t paddr, bool is_store)
{
	const struct retiming *setup = self->setup;
	uint32_t address = paddr & ~3U;
	size_t number = layout_find(setup->layout, address);
	const struct piece *piece = &setup->layout->pieces[number];
	bool in_object = piece_holds(piece, address) && !piece->is_function &&
			 piece->obstacle != OBSTACLE_IRRELEVANT;
	uint32_t moved = piece_move(piece, address);

	self->data_pretends = in_object && setup->pretending == SIDE_DATA;
	if (self->data_pretends || moved != address)
		paddr = !board_caches_data(&self->board, flags,
					   self->data_pretends ? setup->region->base : moved);
	self->data_paddr = (moved & ~3U) | (paddr & PADDR_UNCACHED);
	*(is_store ? &self->stored : &self->loaded) = in_object ? number : 0;
}

/* In place, since copying a struct that has just been written field by field stalls the host. */
static void describe(struct timed_insn *timed, const struct timed_block *block, uint32_t index,
		     uint32_t shift)
{
	const struct timed_insn *sampled = &block->code->insns[index].timed;

	*timed = *sampled;
	timed->pc = sampled->pc + shift;
	timed->paddr = sampled->paddr + shift;
	timed->taken = sampled->taken & (block->next_pc == sampled->pc + sampled->insn.immediate);
}

/* A wait for the store buffer is the fault of what was stored, whichever instruction waits. */
static void charge(struct retimer *self, size_t function, const struct cost *cost)
{
	int64_t *cycles_of = self->setup->cycles_of;
	uint32_t cycles = 0, storing = cost->cycles[CAUSE_STORE_BUFFER];

#pragma GCC unroll CAUSE_COUNT
	for (uint32_t cause = 0; cause < CAUSE_COUNT; cause++)
		cycles += cost->cycles[cause];
	self->cycles += cycles;
	if (!cycles_of)
		return;
	if (self->setup->pretending != SIDE_DATA)
		cycles_of[function] += cycles;
	if (self->setup->pretending != SIDE_CODE) {
		cycles_of[self->stored] += storing;
		cycles_of[self->loaded] += cycles - storing;
	}
}

static void time_block(struct retimer *self, const struct timed_block *block)
{
	const struct sampled_code *code = block->code;
	const struct layout *layout = self->setup->layout;
	const uint32_t *paddrs = block->paddrs;
	size_t function = layout_find(layout, code->physical_pc);
	const struct piece *piece = &layout->pieces[function];
	uint32_t shift = piece_move(piece, code->physical_pc) - code->physical_pc;

	if (!piece->is_function || !piece_holds(piece, code->physical_pc))
		function = 0;
	for (uint32_t i = 0; i < code->insn_count; i++) {
		struct timed_insn timed;
		struct cost cost;

		describe(&timed, block, i, shift);
		if (code->insns[i].access)
			aim_data(self, code->flags, *paddrs++,
				 code->insns[i].access & ACCESS_WRITE);
		pipeline_step(&self->board.timing, &self->pipeline, &timed, &self->probe, &cost);
		self->memory_stalls += MEMORY_STALLS(cost);
		if (!block->polls)
			charge(self, function, &cost);
	}
	if (code->invalidated != SIDE_COUNT && board_invalidate(&self->board, code->invalidated))
		cache_invalidate(code->invalidated == SIDE_CODE ? &self->memory.icache
								: &self->memory.dcache,
				 INVALIDATE_ALL, 0);
}

/* A loop of one block that reads a device and writes nothing. */
static bool polls(const struct retimer *self, const struct timed_block *block)
{
	const struct sampled_code *code = block->code;
	bool reads_device = false;

	if (block->next_pc != code->pc)
		return false;
	for (uint32_t i = 0; i < code->access_count; i++)
		reads_device |= board_is_device(&self->board, block->paddrs[i] & ~3U);
	for (uint32_t i = 0; reads_device && i < code->insn_count; i++)
		if (code->insns[i].access & ACCESS_WRITE)
			return false;
	return reads_device;
}

/* The caches keep what the window before left in them, the best guess there is. */
static void time_window(struct retimer *self, const struct bytes *window)
{
	const struct sample *sample = self->setup->sample;
	const uint32_t *words = (const void *)window->data;
	size_t count = window->size / sizeof(*words);

	for (size_t at = 0; at < count;) {
		struct timed_block block = { sample_code(sample, words[at]), &words[at + 1], 0,
					     false };

		at += 1 + block.code->access_count;
		block.next_pc = at < count ? sample_code(sample, words[at])->pc : 0;
		block.polls = polls(self, &block);
		time_block(self, &block);
	}
}

static struct region delays_of(const struct recorded_region *region)
{
	return (struct region){
		.kind = region->kind == RECORDED_DEVICE ? REGION_DEVICE : REGION_RAM,
		.base = region->base,
		.size = region->size,
		.read_delay = region->read_delay,
		.write_delay = region->write_delay,
	};
}

static void build_buses(struct retimer *self)
{
	const struct recording_context *context = self->board.context;

	self->bus.region_count = (uint32_t)min_u64(context->region_count, BUS_MAX_REGIONS);
	for (uint32_t i = 0; i < self->bus.region_count; i++)
		self->bus.regions[i] = delays_of(&context->regions[i]);
	self->pretence.region_count = 1;
	self->pretence.regions[0] = delays_of(self->setup->region);
	self->pretence.regions[0].base = 0;
	self->pretence.regions[0].size = UINT64_C(1) << 32;
}

bool retime(const struct retiming *retiming, struct retimed *result, struct error *err)
{
	const struct sample *sample = retiming->sample;
	struct retimer *self = calloc(1, sizeof(*self));
	bool ready;

	if (!self)
		return fail_no_memory(err);
	self->probe = (struct probe){ request_data, request_at };
	self->setup = retiming;
	self->board = *sample->board;
	build_buses(self);
	pipeline_reset(&self->board.timing, &self->pipeline);
	ready = timed_memory_init(&self->memory, &self->board.timing, &self->bus, err);
	for (uint32_t i = 0; ready && i < sample->window_count; i++)
		time_window(self, &sample->windows[i]);
	*result = (struct retimed){ self->cycles, self->memory_stalls };
	timed_memory_free(&self->memory);
	free(self);
	return ready;
}

struct attempt {
	const struct retiming *retiming;
	struct retimed *result;
	pthread_t thread;
	bool threaded, done;
	struct error err;
};

static void *make_attempt(void *self)
{
	struct attempt *attempt = self;

	attempt->done = retime(attempt->retiming, attempt->result, &attempt->err);
	return NULL;
}

/* One that gets no thread waits for its turn on this one. */
bool retime_together(const struct retiming retimings[RETIMINGS_TOGETHER],
		     struct retimed results[RETIMINGS_TOGETHER], struct error *err)
{
	struct attempt attempts[RETIMINGS_TOGETHER];
	bool done = true;

	for (size_t i = 0; i < RETIMINGS_TOGETHER; i++) {
		struct attempt *attempt = &attempts[i];

		*attempt = (struct attempt){ .retiming = &retimings[i], .result = &results[i] };
		attempt->threaded =
			pthread_create(&attempt->thread, NULL, make_attempt, attempt) == 0;
	}
	for (size_t i = 0; i < RETIMINGS_TOGETHER; i++) {
		if (attempts[i].threaded)
			pthread_join(attempts[i].thread, NULL);
		else
			make_attempt(&attempts[i]);
		done = done && (attempts[i].done || fail(err, "%s", attempts[i].err.message));
	}
	return done;
}
