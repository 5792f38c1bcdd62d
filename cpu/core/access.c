#include "cpu/core/access.h"

#include "cpu/core/compute.h"
#include "cpu/core/order.h"
#include "cpu/core/snoop_filter.h"

/* Returns the soft TLB's mapping (mem/mmu.h), or 0 after a TLB miss. */
static uint32_t search_tlb(struct cpu *cpu, struct mmu *mmu, uint32_t address)
{
	uint32_t mapping = mmu->soft[address >> PAGE_BITS];

	if (mapping)
		return mapping;
	mapping = mmu_search(mmu, cpu->bus, address);
	if (!mapping)
		return 0;
	/* Unlike a miss, finding an entry changes the TLB: its ages, if nothing else. */
	disturb_idle(cpu);
	if (!mmu->for_instructions) {
		uint32_t page = address & PAGE_MASK;

		if (UNLIKELY(cpu->stops.watchpoints.count))
			mark_watched_page(cpu, address >> PAGE_BITS);
		RECORD(cpu, TRACE_MAP, page, mapped_address(mapping, page),
		       (mapping & MAPPING_UNCACHED) != 0);
	}
	return mapping;
}

/* As search_tlb. If the hardware's page-table walk finds no page, the mapping allows nothing. */
static uint32_t look_up(struct cpu *cpu, struct mmu *mmu, uint32_t address, bool *missed,
			uint32_t *walk_cycles)
{
	uint32_t mapping = search_tlb(cpu, mmu, address);

	*missed = !mapping;
	if (mapping || !mmu_refills_itself(mmu))
		return mapping;
	if (!mmu_refill(mmu, cpu->bus, address, walk_cycles))
		return MAPPING_VALID;
	return search_tlb(cpu, mmu, address);
}

static bool raise_bus_error(struct cpu *cpu, struct attempt *attempt, uint32_t address,
			    uint32_t physical_address, uint8_t access)
{
	if (is_observed(cpu, CPU_EVENT_BUS_ERROR))
		disturb_idle(cpu);
	NOTIFY(cpu, CPU_EVENT_BUS_ERROR, .bus_error = { physical_address, access });
	return raise_exception(attempt, VECTOR_BUS_ERROR, address);
}

static bool fetch_from_bus(struct cpu *cpu, struct attempt *attempt, uint32_t physical_pc)
{
	const struct insn *insn = code_at(cpu, &cpu->code, physical_pc);
	uint32_t word;

	if (insn) {
		attempt->timed.insn = *insn;
		return true;
	}
	if (!bus_read(cpu->bus, physical_pc, WIDTH_32, &word))
		return raise_bus_error(cpu, attempt, cpu->pc, physical_pc,
				       ACCESS_FETCH | ACCESS_32);
	disturb_idle(cpu);
	if (!bus_range_bits(cpu->bus, physical_pc, 4))
		attempt->timed.paddr |= PADDR_UNCACHED;
	attempt->timed.insn = decode_for(cpu, coherence_fetch(cpu, attempt, word));
	return true;
}

static bool try_fetch(struct cpu *cpu, struct attempt *attempt)
{
	uint32_t pc = cpu->pc;
	uint32_t mapping = 0;

	if (pc % 4)
		return raise_exception(attempt, VECTOR_ALIGNMENT, pc);
	if (cpu->flags & BLOCK_IMMU) {
		mapping = look_up(cpu, &cpu->immu, pc, &attempt->itlb_miss,
				  &attempt->timed.itlb_walk);
		if (!mapping)
			return raise_exception(attempt, VECTOR_ITLB_MISS, pc);
		if (!(mapping & fetch_permission(cpu->flags & BLOCK_SUPERVISOR)))
			return raise_exception(attempt, VECTOR_INSN_PAGE_FAULT, pc);
	}
	attempt->timed.paddr = paddr_of(mapping, pc, false);
	return fetch_from_bus(cpu, attempt, mapped_address(mapping, pc));
}

bool look_up_fetch(struct cpu *cpu, uint32_t *mapping)
{
	if (cpu->flags & BLOCK_IMMU && cpu->pc % 4 == 0 && !cpu->immu.soft[cpu->pc >> PAGE_BITS] &&
	    mmu_search(&cpu->immu, cpu->bus, cpu->pc))
		disturb_idle(cpu);
	return fetch_is_direct(cpu, cpu->pc, mapping);
}

/* Only with one way does a search leave the TLB's ages alone, so that it may come early. */
void access_resume_after_miss(struct cpu *cpu, enum vector vector)
{
	if (vector == VECTOR_DTLB_MISS && cpu->flags & BLOCK_DMMU && cpu->dmmu.config.ways == 1)
		search_tlb(cpu, &cpu->dmmu, cpu->eear);
	if (vector == VECTOR_ITLB_MISS && cpu->flags & BLOCK_IMMU && cpu->immu.config.ways == 1)
		search_tlb(cpu, &cpu->immu, cpu->eear);
}

bool access_fetch(struct cpu *cpu, struct attempt *attempt)
{
	attempt->timed.paddr = cpu->pc & ~3U;
	if (try_fetch(cpu, attempt))
		return true;
	attempt->timed.insn = (struct insn){ .opcode = OP_illegal };
	attempt->timed.flags |= BLOCK_FETCH_FAULT;
	return false;
}

/* Translates the data address, or raises the fault that the manual ranks highest. */
static bool locate(struct cpu *cpu, struct attempt *attempt, enum width width, uint32_t *physical)
{
	uint32_t address = attempt->address;
	uint32_t mapping = 0;
	const struct region *region;

	if (address & (width - 1))
		return raise_exception(attempt, VECTOR_ALIGNMENT, address);
	if (cpu->flags & BLOCK_DMMU) {
		bool write = attempt->access & ACCESS_WRITE;

		mapping = look_up(cpu, &cpu->dmmu, address, &attempt->dtlb_miss,
				  &attempt->timed.dtlb_walk);
		if (!mapping)
			return raise_exception(attempt, VECTOR_DTLB_MISS, address);
		if (!(mapping & data_permission(cpu->flags & BLOCK_SUPERVISOR, write)))
			return raise_exception(attempt, VECTOR_DATA_PAGE_FAULT, address);
	}
	*physical = mapped_address(mapping, address);
	attempt->data_paddr = paddr_of(mapping, address, true);
	region = bus_find(cpu->bus, *physical);
	if (!bus_accepts(region, *physical, width) ||
	    (attempt->access & ACCESS_WRITE && region_faults_on_write(region)))
		return raise_bus_error(cpu, attempt, address, *physical, attempt->access);
	if (!region_is_plain(region))
		attempt->data_paddr |= PADDR_UNCACHED;
	attempt->in_device = region->kind == REGION_DEVICE;
	if (attempt->access & ACCESS_WRITE ? !region_is_plain(region) || region->write
					   : !region_is_plain(region) && !attempt->in_device)
		disturb_idle(cpu);
	return true;
}

bool access_look_ahead(struct cpu *cpu, const struct insn *insn, uint32_t *physical)
{
	const uint32_t address = cpu->gpr[insn->a] + insn->immediate;
	uint32_t mapping = 0;

	if (address % datum_width(insn_datum(insn)))
		return false;
	if (cpu->flags & BLOCK_DMMU) {
		mapping = search_tlb(cpu, &cpu->dmmu, address);
		if (!mapping)
			return false;
	}
	*physical = mapped_address(mapping, address);
	return true;
}

/* MARK_RESERVED sends stores to the word to the slow path, so fast paths need not compare. */
void set_reservation(struct cpu *cpu, uint32_t address)
{
	drop_reservation(cpu);
	cpu->reservation = address;
	if (address != NO_RESERVATION && address < cpu->bus->span)
		bus_mark(cpu->bus, address, MARK_RESERVED);
}

void drop_reservation(struct cpu *cpu)
{
	const uint32_t address = cpu->reservation;

	cpu->reservation = NO_RESERVATION;
	if (address == NO_RESERVATION || address >= cpu->bus->span)
		return;
	FOR_OTHER_CORES (other, cpu)
		if (other->reservation == address)
			return;
	bus_unmark(cpu->bus, address, MARK_RESERVED);
}

static void show_to_watchpoints(struct cpu *cpu, const struct attempt *attempt, uint32_t before,
				uint32_t after)
{
	watch_access(cpu, &(struct watch_hit){ cpu->pc, attempt->address, attempt->access, before,
					       after });
}

static void notify_device_access(struct cpu *cpu, struct device_access access)
{
	access.value &= UINT32_MAX >> (32 - 8 * access.width);
	NOTIFY(cpu, CPU_EVENT_DEVICE_ACCESS, .device_access = &access);
}

static uint32_t read_device(struct cpu *cpu, uint32_t physical, enum width width)
{
	uint64_t digest = idle_digest_device(cpu, physical);
	uint32_t value = 0;

	bus_read(cpu->bus, physical, width, &value);
	idle_note_device_read(cpu, physical, digest);
	notify_device_access(cpu, (struct device_access){ cpu->pc, physical, value, width, false });
	return value;
}

static void load(struct cpu *cpu, struct attempt *attempt, uint32_t physical, enum datum datum)
{
	uint32_t value = 0;

	if (attempt->in_device)
		value = read_device(cpu, physical, datum_width(datum));
	else
		bus_read(cpu->bus, physical, datum_width(datum), &value);
	if (cpu->timed_memory.stale_data.count)
		value = coherence_load(cpu, attempt, physical, datum_width(datum), value);
	cpu->gpr[attempt->timed.insn.d] = alu_extend(datum, value);
	if (cpu->stops.watchpoints.count)
		show_to_watchpoints(cpu, attempt, value, value);
	attempt->timed.accessed = true;
}

static void store(struct cpu *cpu, struct attempt *attempt, uint32_t physical, enum datum datum)
{
	if ((physical & ~3U) == cpu->reservation)
		drop_reservation(cpu);
	if (cpu->idle.checking)
		idle_note_store(cpu, physical);
	attempt->stored = alu_extend(datum, cpu->gpr[attempt->timed.insn.b]);
	if (cpu->stops.watchpoints.count)
		show_to_watchpoints(cpu, attempt,
				    bus_range_bits(cpu->bus, physical, 1)
					    ? bus_peek(cpu->bus, physical, datum_width(datum))
					    : attempt->stored,
				    attempt->stored);
	if (UNLIKELY(is_observed(cpu, CPU_EVENT_OBSERVED_STORE)) && physical < cpu->bus->span &&
	    cpu->bus->marks[physical / 4] & MARK_OBSERVED)
		NOTIFY(cpu, CPU_EVENT_OBSERVED_STORE,
		       .observed_store =
			       &(struct observed_store){ &attempt->timed.insn, cpu->pc, physical,
							 attempt->stored, datum_width(datum) });
	if (cpu->timed_memory.stale_data.count)
		coherence_store(cpu, attempt, physical, datum_width(datum));
	if (cpu->config.timing.icache.enabled && is_timed(cpu))
		coherence_store_to_code(cpu, attempt, physical);
	if (cpu->cluster)
		snoop_store(cpu, physical);
	bus_write(cpu->bus, physical, datum_width(datum), attempt->stored);
	if (attempt->in_device)
		notify_device_access(cpu,
				     (struct device_access){ cpu->pc, physical, attempt->stored,
							     datum_width(datum), true });
	attempt->timed.accessed = true;
}

static void store_if_reserved(struct cpu *cpu, struct attempt *attempt, uint32_t physical)
{
	cpu->flag = physical == cpu->reservation;
	drop_reservation(cpu);
	if (cpu->flag && cpu->cluster)
		swa_log_add(cpu, physical, cpu->gpr[attempt->timed.insn.b]);
	if (cpu->flag)
		store(cpu, attempt, physical, DATUM_U32);
	else
		attempt->access = 0;
}

void access_data(struct cpu *cpu, struct attempt *attempt)
{
	const struct insn *insn = &attempt->timed.insn;
	enum datum datum = insn_datum(insn);
	uint32_t physical = 0;

	attempt->access = insn_access(insn);
	attempt->address = cpu->gpr[insn->a] + insn->immediate;
	if (UNLIKELY(cpu->cluster) && cpu->recorder)
		order_recording(cpu, attempt->address, attempt->access & ACCESS_WRITE);
	if (!locate(cpu, attempt, datum_width(datum), &physical)) {
		attempt->timed.flags |= BLOCK_DATA_FAULT;
	} else if (insn->opcode == OP_swa) {
		store_if_reserved(cpu, attempt, physical);
	} else if (attempt->access & ACCESS_WRITE) {
		store(cpu, attempt, physical, datum);
	} else {
		load(cpu, attempt, physical, datum);
		if (insn->opcode == OP_lwa)
			set_reservation(cpu, physical);
	}
}
