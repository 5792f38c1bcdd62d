/*
 * Two simplifications: interrupts stay where they were recorded and flush nothing, and hardware TLB
 * refills are left out. Both cost the same in any layout, and only differences are used.
 */
#include "tools/analysis/whatif/retime.h"

#include "cpu/timing/pipeline.h"
#include "tools/analysis/common/alloc.h"

struct retimer {
	struct probe probe;
	const struct retiming *setup;
	const struct memsys *memsys;
	struct bus bus;
	struct bus ideal_bus; /* has the region's delays at every address */
	struct timed_memory memory;
	struct pipeline pipeline;

	uint32_t data_paddr;
	bool data_is_ideal;
	size_t loaded, stored; /* the layout's entries that were last accessed */
	uint64_t cycles, memory_stalls;
};

/* A block of the sample. */
struct timed_block {
	const struct sampled_code *code;
	const uint32_t *paddrs;
	uint32_t next_pc;
	bool polls;
	const uint32_t
		*cache_control; /* the register and address that the block ends with, or NULL */
};

static bool is_l2_request(enum cache_request request)
{
	return request == REQUEST_L2_READ || request == REQUEST_L2_WRITE ||
	       request == REQUEST_L2_ICACHE_REFILL || request == REQUEST_L2_DCACHE_REFILL;
}

static uint32_t memory_request(struct retimer *self, bool is_ideal, enum cache_request request,
			       uint32_t paddr)
{
	const struct bus *bus = is_ideal ? &self->ideal_bus : &self->bus;
	const struct recorded_region *region = self->setup->region;

	/* The L2 and SDRAM go by the address, not by the bus, so they need one in the region. */
	if (is_ideal && is_l2_request(request))
		paddr = region->base +
			(uint32_t)((paddr - region->base) % max_u64(region->size, 1));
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
	return memory_request(self, self->setup->idealised == SIDE_CODE, request, paddr);
}

static uint32_t request_data(struct probe *probe, enum cache_request request)
{
	struct retimer *self = (struct retimer *)probe;

	return memory_request(self, self->data_is_ideal, request, self->data_paddr);
}

static void set_data_access(struct retimer *self, uint32_t flags, uint32_t paddr, bool is_store)
{
	const struct retiming *setup = self->setup;
	uint32_t address = paddr & ~3U;
	size_t number = layout_find(setup->layout, address);
	const struct layout_entry *entry = &setup->layout->entries.items[number];
	bool in_object = entry_holds(entry, address) && !entry->is_function &&
			 entry->obstacle != OBSTACLE_IRRELEVANT;
	uint32_t moved = entry_move(entry, address);

	self->data_is_ideal = in_object && setup->idealised == SIDE_DATA;
	if (self->data_is_ideal || moved != address)
		paddr = !memsys_caches_data(self->memsys, flags,
					    self->data_is_ideal ? setup->region->base : moved);
	self->data_paddr = (moved & ~3U) | (paddr & PADDR_UNCACHED);
	*(is_store ? &self->stored : &self->loaded) = in_object ? number : 0;
}

/* Fills `timed` in place: copying a struct just written field by field stalls the host CPU. */
static void describe(struct timed_insn *timed, const struct timed_block *block, uint32_t index,
		     uint32_t shift)
{
	const struct timed_insn *sampled = &block->code->insns[index].timed;

	*timed = *sampled;
	timed->pc = sampled->pc + shift;
	timed->paddr = sampled->paddr + shift;
	timed->taken = sampled->taken & (block->next_pc == sampled->pc + sampled->insn.immediate);
}

/*
 * The address of a cache operation moves with its object. An address outside any object stays,
 * since a loop over the whole cache uses it only to select a set.
 */
static void add_cache_control(struct timed_insn *timed, const struct link_layout *layout,
			      const uint32_t *control)
{
	uint32_t address = control[1];
	const struct layout_entry *entry = &layout->entries.items[layout_find(layout, address)];

	timed->spr = control[0];
	timed->spr_value =
		address + (entry_holds(entry, address) && !entry->is_function ? entry->shift : 0);
}

/* A store buffer stall is charged to the object last stored, whichever instruction waits. */
static void charge(struct retimer *self, size_t function, const struct cost *cost)
{
	int64_t *cycles_of = self->setup->cycles_of;
	const uint32_t cycles = cost_cycles(cost), storing = cost->cycles[CAUSE_STORE_BUFFER];

	self->cycles += cycles;
	if (!cycles_of)
		return;
	if (self->setup->idealised != SIDE_DATA)
		cycles_of[function] += cycles;
	if (self->setup->idealised != SIDE_CODE) {
		cycles_of[self->stored] += storing;
		cycles_of[self->loaded] += cycles - storing;
	}
}

static void time_block(struct retimer *self, const struct timed_block *block)
{
	const struct sampled_code *code = block->code;
	const struct link_layout *layout = self->setup->layout;
	const uint32_t *paddrs = block->paddrs;
	size_t function = layout_find(layout, code->physical_pc);
	const struct layout_entry *entry = &layout->entries.items[function];
	uint32_t shift = entry_move(entry, code->physical_pc) - code->physical_pc;

	if (!entry->is_function || !entry_holds(entry, code->physical_pc))
		function = 0;
	for (uint32_t i = 0; i < code->insn_count; i++) {
		struct timed_insn timed;
		struct cost cost;

		describe(&timed, block, i, shift);
		if (UNLIKELY(block->cache_control) && i + 1 == code->insn_count)
			add_cache_control(&timed, layout, block->cache_control);
		if (code->insns[i].access)
			set_data_access(self, code->flags, *paddrs++,
					code->insns[i].access & ACCESS_WRITE);
		pipeline_step(&self->memsys->timing, &self->pipeline, &timed, &self->probe, &cost);
		self->memory.ahead += cost_cycles(&cost);
		self->memory_stalls += MEMORY_STALLS(cost);
		if (!block->polls)
			charge(self, function, &cost);
	}
}

/* Whether the block is a loop of its own that reads a device and writes nothing. */
static bool polls(const struct retimer *self, const struct timed_block *block)
{
	const struct sampled_code *code = block->code;
	bool reads_device = false;

	if (block->next_pc != code->pc)
		return false;
	for (uint32_t i = 0; i < code->access_count; i++)
		reads_device |= memsys_is_device(self->memsys, block->paddrs[i] & ~3U);
	for (uint32_t i = 0; reads_device && i < code->insn_count; i++)
		if (code->insns[i].access & ACCESS_WRITE)
			return false;
	return reads_device;
}

/* A window starts with the caches as the previous one left them, since the true state is lost. */
static void time_window(struct retimer *self, const struct sample_window *window)
{
	const struct run_sample *sample = self->setup->sample;
	const uint32_t *at = window->items, *end = vector_end(window);

	while (at < end) {
		struct timed_block block = { sample_code(sample, *at), .paddrs = at + 1 };

		at += 1 + block.code->access_count;
		/* Only a damaged recording has several cache operations for a block. */
		for (; at < end && *at == SAMPLE_CACHE_CONTROL; at += 3)
			block.cache_control = at + 1;
		block.next_pc = at < end ? sample_code(sample, *at)->pc : 0;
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
		.lacks_bursts = region->lacks_bursts,
	};
}

static void build_buses(struct retimer *self)
{
	const struct recording_context *context = self->memsys->context;

	self->bus.region_count = (uint32_t)min_u64(context->region_count, BUS_MAX_REGIONS);
	for (uint32_t i = 0; i < self->bus.region_count; i++)
		self->bus.regions[i] = delays_of(&context->regions[i]);
	self->ideal_bus.region_count = 1;
	self->ideal_bus.regions[0] = delays_of(self->setup->region);
	self->ideal_bus.regions[0].base = 0;
	self->ideal_bus.regions[0].size = UINT64_C(1) << 32;
}

void retime(void *retiming)
{
	struct retiming *setup = retiming;
	const struct run_sample *sample = setup->sample;
	struct retimer *self = must_calloc(1, sizeof(*self));

	self->probe = (struct probe){ request_data, request_at };
	self->setup = setup;
	self->memsys = sample->memsys;
	build_buses(self);
	pipeline_reset(&self->memsys->timing, &self->pipeline);
	check_allocation(timed_memory_init(&self->memory, &self->memsys->timing, &self->bus,
					   &(struct error){ 0 }));
	for (uint32_t i = 0; i < sample->window_count; i++)
		time_window(self, &sample->windows[i]);
	setup->cycles = self->cycles;
	setup->memory_stalls = self->memory_stalls;
	timed_memory_free(&self->memory);
	free(self);
}
