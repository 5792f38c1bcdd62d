#include "mem/mmu.h"

#include "support/base/bits.h"

enum { HUGE_PAGE_BITS = 24, HUGE_PAGE_BYTES = 1 << HUGE_PAGE_BITS };
enum { REGISTERS_PER_WAY = 2 * TLB_MAX_SETS };
enum { CONTROL_FLUSH = 1, CONTROL_ROOT_SHIFT = 10 };
enum { CFGR_CONTROL = 1 << 8, CFGR_INVALIDATE = 1 << 10, CFGR_HARDWARE_REFILL = 1 << 11 };

enum match_bits {
	MATCH_VALID = 1,
	MATCH_HUGE = 2,
	MATCH_AGE_SHIFT = 6,
	MATCH_AGE = 3 << MATCH_AGE_SHIFT,
};

enum {
	READ_PERMISSIONS = MAPPING_USER_READ | MAPPING_SUPERVISOR_READ,
	WRITE_PERMISSIONS = MAPPING_USER_WRITE | MAPPING_SUPERVISOR_WRITE,
};

/* The manual leaves the page table's format open. These bits are mor1kx's, as Linux uses them. */
enum pte_bits {
	PTE_ATTRIBUTES = 0x3f,
	PTE_USER = 1 << 6,
	PTE_WRITE = 1 << 7,
	PTE_EXECUTE = 1 << 8,
	PTE_LAST = 1 << 9,
	PTE_PRESENT = 1 << 10,
};

void mmu_init(struct mmu *mmu, const struct mmu_config *config, bool for_instructions)
{
	mmu->config = *config;
	mmu->for_instructions = for_instructions;
}

uint32_t mmu_describe(const struct mmu *mmu)
{
	const struct mmu_config *config = &mmu->config;

	if (!config->enabled)
		return 0;
	return (config->ways - 1) | log2_u64(config->sets) << 2 | CFGR_INVALIDATE |
	       (config->hardware_refill ? CFGR_CONTROL | CFGR_HARDWARE_REFILL : 0);
}

static uint32_t set_of(const struct mmu *mmu, uint32_t address, bool huge)
{
	return address >> (huge ? HUGE_PAGE_BITS : PAGE_BITS) & (mmu->config.sets - 1);
}

static void forget_set(struct mmu *mmu, uint32_t set)
{
	/* An unused `mirrored` is 0 and so names page 0, which only set 0 may drop. */
	if (mmu->mirrored[set] || !set)
		mmu->soft[mmu->mirrored[set]] = 0;
	mmu->mirrored[set] = 0;
}

/* Drops the set's entry from the soft TLB, or every entry if a huge page is involved. */
static void set_changed(struct mmu *mmu, uint32_t set, bool huge)
{
	if (huge || mmu->mirrors_huge_page) {
		for (uint32_t other = 0; other < mmu->config.sets; other++)
			forget_set(mmu, other);
		mmu->mirrors_huge_page = false;
	}
	forget_set(mmu, set);
}

void mmu_forget_memory_map(struct mmu *mmu)
{
	set_changed(mmu, 0, true);
}

static bool matches(uint32_t match, uint32_t address, bool huge)
{
	uint32_t kind = MATCH_VALID | (huge ? MATCH_HUGE : 0);

	return (match & (MATCH_VALID | MATCH_HUGE)) == kind &&
	       (match ^ address) >> (huge ? HUGE_PAGE_BITS : PAGE_BITS) == 0;
}

static void invalidate(struct mmu *mmu, uint32_t address, bool huge)
{
	uint32_t set = set_of(mmu, address, huge);

	for (uint32_t way = 0; way < mmu->config.ways; way++)
		if (matches(mmu->match[set][way], address, huge)) {
			mmu->match[set][way] &= ~MATCH_VALID;
			set_changed(mmu, set, huge);
		}
}

static void write_control(struct mmu *mmu, uint32_t value)
{
	mmu->control = value >> CONTROL_ROOT_SHIFT << CONTROL_ROOT_SHIFT;
	if (!(value & CONTROL_FLUSH))
		return;
	for (uint32_t set = 0; set < mmu->config.sets; set++)
		for (uint32_t way = 0; way < mmu->config.ways; way++)
			mmu->match[set][way] &= ~MATCH_VALID;
	mmu_forget_memory_map(mmu);
}

struct tlb_register {
	bool exists, is_translate;
	uint32_t set, way;
};

static struct tlb_register tlb_register(const struct mmu *mmu, uint32_t index)
{
	struct tlb_register reg = {
		.is_translate = index & TLB_MAX_SETS,
		.set = index % TLB_MAX_SETS,
		.way = (index - MMU_FIRST_TLB_REGISTER) / REGISTERS_PER_WAY,
	};

	reg.exists =
		mmu->config.enabled && reg.way < mmu->config.ways && reg.set < mmu->config.sets;
	return reg;
}

uint32_t mmu_read_register(const struct mmu *mmu, uint32_t index)
{
	struct tlb_register reg = tlb_register(mmu, index);

	if (!reg.exists)
		return index == MMU_CONTROL ? mmu->control : 0;
	return (reg.is_translate ? mmu->translate : mmu->match)[reg.set][reg.way];
}

void mmu_write_register(struct mmu *mmu, uint32_t index, uint32_t value)
{
	struct tlb_register reg = tlb_register(mmu, index);

	if (reg.exists) {
		(reg.is_translate ? mmu->translate : mmu->match)[reg.set][reg.way] = value;
		set_changed(mmu, reg.set, mmu->match[reg.set][reg.way] & MATCH_HUGE);
	} else if (mmu->config.enabled && index == MMU_INVALIDATE) {
		invalidate(mmu, value, false);
		invalidate(mmu, value, true);
	} else if (mmu->config.enabled && mmu->config.hardware_refill && index == MMU_CONTROL) {
		write_control(mmu, value);
	}
}

static uint32_t age_of(uint32_t match)
{
	return (match & MATCH_AGE) >> MATCH_AGE_SHIFT;
}

static void make_youngest(struct mmu *mmu, uint32_t set, uint32_t used)
{
	uint32_t *match = mmu->match[set];

	if (mmu->config.ways == 1)
		return;
	for (uint32_t way = 0; way < mmu->config.ways; way++)
		if (way != used && age_of(match[way]) <= age_of(match[used]) &&
		    age_of(match[way]) < mmu->config.ways - 1)
			match[way] += 1 << MATCH_AGE_SHIFT;
	match[used] &= ~MATCH_AGE;
}

static uint32_t make_mapping(const struct bus *bus, uint32_t address, uint32_t translate, bool huge)
{
	uint32_t page_mask = huge ? ~(uint32_t)(HUGE_PAGE_BYTES - 1) : PAGE_MASK;
	uint32_t mapping = ((address ^ translate) & page_mask) | MAPPING_VALID |
			   (translate & (MAPPING_UNCACHED | READ_PERMISSIONS | WRITE_PERMISSIONS));
	uint8_t bits =
		bus_range_bits(bus, mapped_address(mapping, address) & PAGE_MASK, PAGE_BYTES);

	if (bits & GRANULE_READ)
		mapping |= (mapping & READ_PERMISSIONS) >> MAPPING_DIRECT_SHIFT;
	if (bits & GRANULE_WRITE)
		mapping |= (mapping & WRITE_PERMISSIONS) >> MAPPING_DIRECT_SHIFT;
	if ((bits & GRANULE_LIKE_MAIN) && !(mapping & MAPPING_UNCACHED))
		mapping |= MAPPING_LIKE_MAIN;
	return mapping;
}

static uint32_t search_set(struct mmu *mmu, const struct bus *bus, uint32_t address, bool huge)
{
	uint32_t set = set_of(mmu, address, huge);

	for (uint32_t way = 0; way < mmu->config.ways; way++)
		if (matches(mmu->match[set][way], address, huge)) {
			make_youngest(mmu, set, way);
			mmu->mirrors_huge_page |= huge;
			return make_mapping(bus, address, mmu->translate[set][way], huge);
		}
	return 0;
}

uint32_t mmu_search(struct mmu *mmu, const struct bus *bus, uint32_t address)
{
	uint32_t set = set_of(mmu, address, false);
	uint32_t mapping = search_set(mmu, bus, address, false);

	if (!mapping)
		mapping = search_set(mmu, bus, address, true);
	if (mapping) {
		forget_set(mmu, set);
		mmu->mirrored[set] = address >> PAGE_BITS;
		mmu->soft[address >> PAGE_BITS] = mapping;
	}
	return mapping;
}

bool mmu_refills_itself(const struct mmu *mmu)
{
	return mmu->control != 0;
}

/* An entry outside memory reads as absent. Each read costs what an uncached load does. */
static uint32_t read_entry(const struct bus *bus, uint32_t address, uint32_t *cycles)
{
	const struct region *region = bus_resolve(bus, &address);

	if (!region_is_plain(region))
		return 0;
	*cycles += region->read_delay + 2;
	return bus_peek(bus, address, WIDTH_32);
}

static uint32_t permissions_of(const struct mmu *mmu, uint32_t pte)
{
	uint32_t supervisor = MAPPING_SUPERVISOR_READ;
	uint32_t user = MAPPING_USER_READ;

	if (mmu->for_instructions) {
		supervisor = pte & PTE_EXECUTE ? MAPPING_SUPERVISOR_EXECUTE : 0;
		user = pte & PTE_EXECUTE ? MAPPING_USER_EXECUTE : 0;
	} else if (pte & PTE_WRITE) {
		supervisor |= MAPPING_SUPERVISOR_WRITE;
		user |= MAPPING_USER_WRITE;
	}
	return supervisor | (pte & PTE_USER ? user : 0);
}

static uint32_t way_to_replace(const struct mmu *mmu, uint32_t set)
{
	uint32_t oldest = 0;

	for (uint32_t way = 0; way < mmu->config.ways; way++) {
		if (!(mmu->match[set][way] & MATCH_VALID))
			return way;
		if (age_of(mmu->match[set][way]) > age_of(mmu->match[set][oldest]))
			oldest = way;
	}
	return oldest;
}

bool mmu_refill(struct mmu *mmu, const struct bus *bus, uint32_t address, uint32_t *cycles)
{
	uint32_t pte = read_entry(bus, mmu->control | (address >> HUGE_PAGE_BITS) * 4, cycles);
	bool huge = pte & PTE_LAST;
	uint32_t set = set_of(mmu, address, huge);
	uint32_t way = way_to_replace(mmu, set);

	if (!(pte & PAGE_MASK))
		return false;
	if (!huge)
		pte = read_entry(bus,
				 (pte & PAGE_MASK) | (address % HUGE_PAGE_BYTES >> PAGE_BITS) * 4,
				 cycles);
	if (!(pte & PTE_PRESENT))
		return false;
	mmu->match[set][way] = (address & PAGE_MASK) | (mmu->match[set][way] & MATCH_AGE) |
			       (huge ? MATCH_HUGE : 0) | MATCH_VALID;
	mmu->translate[set][way] = (pte & (PAGE_MASK | PTE_ATTRIBUTES)) | permissions_of(mmu, pte);
	set_changed(mmu, set, huge);
	return true;
}
