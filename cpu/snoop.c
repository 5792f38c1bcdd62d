#include "cpu/snoop.h"

#include "cpu/access.h"
#include "cpu/core.h"
#include "cpu/translator/translator.h"

/* A debugger's write must take effect at once, so it goes into the caches too. */
static void on_overwriting(void *self, const struct bus_write *write)
{
	struct cpu *cpu = self;
	struct stale_lines *both[] = { &cpu->timed_memory.stale_code,
				       &cpu->timed_memory.stale_data };

	for (size_t i = 0; is_timed(cpu) && i < ARRAY_LENGTH(both); i++) {
		if (!write->by_dma)
			stale_update(both[i], write->address, write->bytes, write->size);
		else if (!stale_keep(both[i], write, cpu->clock->now))
			cpu->out_of_memory = true;
	}
}

static void on_transferred(void *self, const struct bus_transfer *transfer)
{
	record_event(self, &(struct trace_event){ TRACE_DMA,
						  { transfer->address, transfer->size,
						    transfer->master, transfer->is_write } });
}

static bool has_code_in(const struct cpu *cpu, const struct region *region)
{
	for (const struct code_page *page = cpu->code.first; page; page = page->next)
		if (page->address < region->base + region->size &&
		    region->base < (uint64_t)page->address + PAGE_BYTES)
			return true;
	return false;
}

/* Translations and the timing memo have the memories' places and delays built in. */
static void on_remapped(void *self, const struct region *region)
{
	struct cpu *cpu = self;

	touch_outside(cpu);
	mmu_forget_memory_map(&cpu->dmmu);
	mmu_forget_memory_map(&cpu->immu);
	cpu->timed_memory.last_region = NULL;
	if (region && !has_code_in(cpu, region))
		return;
	if (cpu->translator)
		translator_flush(cpu->translator);
	code_clear(cpu);
}

void snoop_start(struct cpu *cpu)
{
	struct timed_memory *memory = &cpu->timed_memory;

	memory->stale_code = (struct stale_lines){ .bus = cpu->bus,
						   .cache = &memory->icache,
						   .mark = MARK_STALE_CODE };
	memory->stale_data = (struct stale_lines){ .bus = cpu->bus,
						   .cache = &memory->dcache,
						   .mark = MARK_STALE_DATA };
	cpu->bus->observer = (struct bus_observer){ .code_written = code_written,
						    .overwriting = on_overwriting,
						    .snooped = access_snooped,
						    .transferred = on_transferred,
						    .remapped = on_remapped,
						    .self = cpu };
}

void snoop_stop(struct cpu *cpu)
{
	stale_clear(&cpu->timed_memory.stale_code);
	stale_clear(&cpu->timed_memory.stale_data);
	cpu->bus->observer = (struct bus_observer){ 0 };
}

void cpu_observe_stale_reads(struct cpu *cpu, struct stale_observer observer)
{
	cpu->snoop.observer = observer;
}

static uint32_t read_line(struct cpu *cpu, struct stale_lines *stale, struct stale_read read)
{
	struct stale_line *line = stale_find(stale, read.physical_address);

	if (!line)
		return read.in_memory;
	for (uint32_t i = 0; i < read.size; i++)
		read.value = read.value << 8 | stale_bytes(line, read.physical_address)[i];
	read.pc = cpu->pc;
	read.master = line->master;
	read.cycle = line->cycle;
	if (read.value != read.in_memory && cpu->snoop.observer.read)
		cpu->snoop.observer.read(cpu->snoop.observer.self, &read);
	return read.value;
}

static bool uses_icache(const struct cpu *cpu, uint32_t location)
{
	return cpu->flags & BLOCK_ICACHE && !(location & LOCATION_UNCACHED);
}

uint32_t snoop_foresee_fetch(struct cpu *cpu, uint32_t location)
{
	struct stale_line *line = uses_icache(cpu, location)
					  ? stale_find(&cpu->timed_memory.stale_code, location)
					  : NULL;

	return line ? load_be32(stale_bytes(line, location))
		    : bus_peek(cpu->bus, location & ~3U, WIDTH_32);
}

uint32_t snoop_fetch(struct cpu *cpu, const struct attempt *attempt, uint32_t value)
{
	if (!uses_icache(cpu, attempt->timed.location))
		return value;
	return read_line(cpu, &cpu->timed_memory.stale_code,
			 (struct stale_read){ .is_fetch = true,
					      .address = cpu->pc,
					      .physical_address = attempt->timed.location,
					      .size = WIDTH_32,
					      .in_memory = value });
}

static bool uses_dcache(const struct cpu *cpu, const struct attempt *attempt)
{
	return cpu->flags & BLOCK_DCACHE && !(attempt->data_location & LOCATION_UNCACHED);
}

uint32_t snoop_load(struct cpu *cpu, const struct attempt *attempt, uint32_t physical_address,
		    enum width width, uint32_t value)
{
	if (!uses_dcache(cpu, attempt))
		return value;
	return read_line(cpu, &cpu->timed_memory.stale_data,
			 (struct stale_read){ .address = attempt->address,
					      .physical_address = physical_address,
					      .size = width,
					      .in_memory = value });
}

void snoop_store(struct cpu *cpu, const struct attempt *attempt, uint32_t physical_address,
		 enum width width)
{
	uint8_t bytes[WIDTH_32];

	if (!uses_dcache(cpu, attempt))
		return;
	store_be32(bytes, attempt->stored);
	stale_update(&cpu->timed_memory.stale_data, physical_address, bytes + WIDTH_32 - width,
		     width);
}

bool snoop_code_is_stale(struct cpu *cpu, uint32_t physical_address)
{
	bool is_stale = stale_find(&cpu->timed_memory.stale_code, physical_address) != NULL;

	cpu->snoop.met_stale_code |= is_stale;
	return is_stale;
}

void snoop_sweep(struct cpu *cpu)
{
	stale_sweep(&cpu->timed_memory.stale_data);
	stale_sweep(&cpu->timed_memory.stale_code);
	if (cpu->snoop.met_stale_code && !cpu->timed_memory.stale_code.count) {
		cpu->snoop.met_stale_code = false;
		translator_flush(cpu->translator);
	}
}
