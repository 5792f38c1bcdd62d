/* The processor as the bus's observer: other masters' writes, and changes to the memory map. */
#include "cpu/core/access.h"
#include "cpu/core/snoop_filter.h"
#include "cpu/core/state.h"

static void on_snooped(void *self, uint32_t address, size_t size)
{
	struct cpu *cpu = self;

	NOTIFY(cpu, CPU_EVENT_EXTERNAL_WRITE, .external_write = { address, size });
	FOR_EACH_CORE (core, cpu) {
		disturb_idle(core);
		if (address < core->reservation + 4ULL && core->reservation < address + size)
			drop_reservation(core);
	}
}

static void on_transferred(void *self, const struct bus_transfer *transfer)
{
	struct cpu *cpu = running_core(self);
	const struct region *region = bus_find(cpu->bus, transfer->address);

	FOR_EACH_CORE (core, cpu) {
		if (!region || transfer->is_local || core->config.timing.arbiter == ARBITER_NONE ||
		    (core != cpu && power_is_asleep(&core->power)))
			continue;
		disturb_idle(core);
		pipeline_share_bus(&core->config.timing, &core->pipeline, region,
				   (transfer->size + 3) / 4);
	}
	RECORD(cpu, TRACE_DMA, transfer->address, transfer->size, transfer->master,
	       transfer->is_write);
}

static bool has_code_in(const struct cpu *cpu, const struct region *region)
{
	for (const struct code_page *page = cpu->code.first; page; page = page->next)
		if (ranges_overlap(range_at(page->address, PAGE_BYTES), region_range(region)))
			return true;
	return false;
}

/* Translations and the timing memo have the memories' addresses and delays built in. */
static void on_remapped(void *self, const struct region *region)
{
	struct cpu *cpu = self;

	FOR_EACH_CORE (core, cpu) {
		disturb_idle(core);
		mmu_forget_memory_map(&core->dmmu);
		mmu_forget_memory_map(&core->immu);
		core->timed_memory.last_region = NULL;
		if (!region || has_code_in(core, region))
			cpu_forget_code(core);
	}
}

void snoop_start(struct cpu *cpu)
{
	struct timed_memory *memory = &cpu->timed_memory;

	memory->stale_code = (struct stale_lines){ .bus = cpu->bus, .cache = &memory->icache };
	memory->stale_data = (struct stale_lines){ .bus = cpu->bus,
						   .cache = &memory->dcache,
						   .mark = MARK_STALE_DATA };
	cpu->bus->observer = (struct bus_observer){ .code_written = code_written,
						    .overwriting = coherence_before_write,
						    .snooped = on_snooped,
						    .transferred = on_transferred,
						    .remapped = on_remapped,
						    .self = cpu };
}

void snoop_stop(struct cpu *cpu)
{
	snoop_filter_withdraw(cpu);
	stale_clear(&cpu->timed_memory.stale_code);
	stale_clear(&cpu->timed_memory.stale_data);
	cpu->bus->observer = (struct bus_observer){ 0 };
}
