#include "cpu/core/coherence.h"

#include <string.h>

#include "cpu/core/access.h"
#include "cpu/core/internal.h"
#include "cpu/core/snoop_filter.h"

static uint32_t code_line_bytes(const struct cpu *cpu)
{
	return 1U << cpu->timed_memory.icache.line_bits;
}

static bool is_translated(const struct cpu *cpu, const struct code_page *page, uint32_t address)
{
	uint32_t line = address % PAGE_BYTES & -code_line_bytes(cpu);

	return memchr(&page->translated[line / 4], true, code_line_bytes(cpu) / 4) != NULL;
}

bool coherence_watch_code(struct cpu *cpu, uint32_t physical_address)
{
	struct stale_lines *stale = &cpu->timed_memory.stale_code;

	if (*code_shares_line(cpu, cpu->code.pages[physical_address >> PAGE_BITS],
			      physical_address) ||
	    stale_find(stale, physical_address))
		return false;
	stale_watch(stale, physical_address);
	return true;
}

static void stop_relying_on_watch(struct cpu *cpu, uint32_t address)
{
	struct code_page *page = cpu->code.pages[address >> PAGE_BITS];

	if (!page || *code_shares_line(cpu, page, address) || !is_translated(cpu, page, address))
		return;
	*code_shares_line(cpu, page, address) = true;
	cpu->translator_ops->drop_page(cpu->translator, page);
}

static void unwatch_code(struct cpu *cpu, uint32_t address)
{
	if (!stale_is_watched(&cpu->timed_memory.stale_code, address))
		return;
	stale_unwatch(&cpu->timed_memory.stale_code, address);
	FOR_EACH_CORE (core, cpu)
		stop_relying_on_watch(core, address);
}

/* Cores share the marks, so a line may be stale in one cache and watched for another. */
static void keep_code(struct cpu *cpu, const struct stale_line *line)
{
	FOR_EACH_CORE (core, cpu) {
		struct stale_lines *stale = &core->timed_memory.stale_code;

		if (cache_holds(stale->cache, line->address) && !stale_find(stale, line->address) &&
		    !stale_add(stale, line))
			cpu->out_of_memory = true;
	}
	unwatch_code(cpu, line->address);
}

void coherence_unwatch_stale_code(struct cpu *cpu)
{
	const struct stale_lines *stale = &cpu->timed_memory.stale_code;

	for (uint32_t slot = 0, seen = 0; seen < stale->count; slot++) {
		const struct stale_line *line = &stale->lines[slot];
		struct stale_line copy;

		if (line->used && stale_is_watched(stale, line->address)) {
			copy = stale_copy(stale, line->address, MASTER_PROCESSOR, 0);
			keep_code(cpu, &copy);
		}
		seen += line->used;
	}
}

static bool uses_icache(const struct cpu *cpu, uint32_t paddr)
{
	return cpu->flags & BLOCK_ICACHE && !(paddr & PADDR_UNCACHED);
}

void coherence_store_to_code(struct cpu *cpu, const struct attempt *attempt,
			     uint32_t physical_address)
{
	const struct stale_lines *stale = &cpu->timed_memory.stale_code;
	uint32_t fetched = attempt->timed.paddr;
	struct stale_line line;

	if (bus_resolve(cpu->bus, &physical_address)->kind != REGION_RAM)
		return;
	if (uses_icache(cpu, fetched) && (fetched ^ physical_address) < code_line_bytes(cpu) &&
	    !cache_holds(stale->cache, fetched)) {
		cpu->coherence.own_line = stale_copy(stale, physical_address, MASTER_PROCESSOR, 0);
	} else if (stale_is_watched(stale, physical_address)) {
		line = stale_copy(stale, physical_address, MASTER_PROCESSOR, 0);
		keep_code(cpu, &line);
	}
}

void coherence_keep_own_line(struct cpu *cpu)
{
	keep_code(cpu, &cpu->coherence.own_line);
	cpu->coherence.own_line.used = false;
}

static void unwatch_stale_code(struct cpu *cpu, const struct bus_write *write)
{
	struct stale_lines *stale = &cpu->timed_memory.stale_code;

	for (uint64_t at = write->address & -code_line_bytes(cpu);
	     stale->count && at < write->address + write->size; at += code_line_bytes(cpu))
		if (stale_find(stale, (uint32_t)at))
			unwatch_code(cpu, (uint32_t)at);
}

static void overwrite_cache(struct cpu *cpu, struct stale_lines *stale,
			    const struct bus_write *write, bool goes_stale)
{
	if (!goes_stale)
		stale_update(stale, write->address, write->bytes, write->size);
	else if (!stale_keep(stale, write, cpu->clock->now))
		cpu->out_of_memory = true;
}

/* A debugger's write must take effect at once, so it goes into the caches too. */
void coherence_before_write(void *self, const struct bus_write *write)
{
	struct cpu *cpu = self;

	if (!is_timed(cpu))
		return;
	FOR_EACH_CORE (core, cpu)
		overwrite_cache(core, &core->timed_memory.stale_code, write,
				write->by_dma || write->by_store);
	if (!cpu->cluster) {
		overwrite_cache(cpu, &cpu->timed_memory.stale_data, write, write->by_dma);
		unwatch_stale_code(cpu, write);
	} else if (write->by_dma) {
		snoop_dma(cpu, write->address, write->size);
	}
}

static uint32_t read_line(struct cpu *cpu, struct stale_lines *stale, struct stale_read read)
{
	struct stale_line *line = stale_find(stale, read.physical_address);

	if (!line)
		return read.in_memory;
	for (uint32_t i = 0; i < read.size; i++)
		read.value = read.value << 8 | stale_bytes(line, read.physical_address)[i];
	read.pc = cpu->pc;
	read.by_store = line->master == MASTER_PROCESSOR;
	read.master = line->master;
	read.cycle = line->cycle;
	if (read.value != read.in_memory)
		NOTIFY(cpu, CPU_EVENT_STALE_READ, .stale_read = &read);
	return read.value;
}

uint32_t coherence_peek_code(struct cpu *cpu, uint32_t paddr)
{
	struct stale_line *line =
		uses_icache(cpu, paddr) ? stale_find(&cpu->timed_memory.stale_code, paddr) : NULL;

	return line ? load_be32(stale_bytes(line, paddr))
		    : bus_peek(cpu->bus, paddr & ~3U, WIDTH_32);
}

uint32_t coherence_fetch(struct cpu *cpu, const struct attempt *attempt, uint32_t value)
{
	if (!uses_icache(cpu, attempt->timed.paddr))
		return value;
	return read_line(cpu, &cpu->timed_memory.stale_code,
			 (struct stale_read){ .is_fetch = true,
					      .address = cpu->pc,
					      .physical_address = attempt->timed.paddr,
					      .size = WIDTH_32,
					      .in_memory = value });
}

static bool uses_dcache(const struct cpu *cpu, const struct attempt *attempt)
{
	return cpu->flags & BLOCK_DCACHE && !(attempt->data_paddr & PADDR_UNCACHED);
}

uint32_t coherence_load(struct cpu *cpu, const struct attempt *attempt, uint32_t physical_address,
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

void coherence_store(struct cpu *cpu, const struct attempt *attempt, uint32_t physical_address,
		     enum width width)
{
	uint8_t bytes[WIDTH_32];

	if (!uses_dcache(cpu, attempt))
		return;
	store_be32(bytes, attempt->stored);
	stale_update(&cpu->timed_memory.stale_data, physical_address, bytes + WIDTH_32 - width,
		     width);
}

static bool differs_from_memory(struct cpu *cpu, uint32_t address)
{
	struct stale_line *line = stale_find(&cpu->timed_memory.stale_code, address);

	return line &&
	       load_be32(stale_bytes(line, address)) != bus_peek(cpu->bus, address, WIDTH_32);
}

bool coherence_code_is_stale(struct cpu *cpu, uint32_t physical_address)
{
	struct code_page *page = cpu->code.pages[physical_address >> PAGE_BITS];

	if (!differs_from_memory(cpu, physical_address))
		return false;
	if (page && page->translations) {
		cpu->coherence.met_stale_code = page->met_stale_code = true;
		cpu->coherence.stale_word = physical_address;
	}
	return true;
}

void coherence_sweep(struct cpu *cpu)
{
	stale_sweep(&cpu->timed_memory.stale_data);
	if (!cpu->coherence.met_stale_code || differs_from_memory(cpu, cpu->coherence.stale_word))
		return;
	cpu->coherence.met_stale_code = false;
	for (struct code_page *page = cpu->code.first; page; page = page->next) {
		if (page->met_stale_code)
			cpu->translator_ops->drop_page(cpu->translator, page);
		page->met_stale_code = false;
	}
}

/* Forgets decoded words that differ from the stale line. Memory may not be restored yet. */
static void forget_other_code(struct cpu *cpu, struct stale_line *line)
{
	const struct code_page *page = cpu->code.pages[line->address >> PAGE_BITS];

	for (uint32_t at = line->address; page && at - line->address < code_line_bytes(cpu);
	     at += 4) {
		const struct insn *insn = &page->insns[at / 4 % PAGE_INSNS];

		if (insn->opcode != OP_UNDECODED && insn->word != load_be32(stale_bytes(line, at)))
			code_forget_word(cpu, at);
	}
}

void coherence_restored(struct cpu *cpu)
{
	struct stale_lines *stale = &cpu->timed_memory.stale_code;
	const struct cache *cache = stale->cache;

	for (uint32_t i = 0; i < cache->sets * cache->ways; i++) {
		uint32_t address = cache->lines[i] << cache->line_bits;
		struct stale_line *line;

		if (cache->lines[i] == CACHE_NO_LINE)
			continue;
		line = stale_find(stale, address);
		if (line) {
			if (!cpu->cluster)
				unwatch_code(cpu, address);
			forget_other_code(cpu, line);
		} else {
			stale_watch(stale, address);
		}
	}
}
