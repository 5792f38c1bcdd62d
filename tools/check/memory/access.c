/*
 * The memory checker's handling of a load or store whose bytes are not all marked readable or
 * writable in shadow memory (shadow.h): works out the mistake, if it is one, and reports it.
 * `states` points to the shadow bytes of the access.
 */
#include <inttypes.h>

#include "tools/check/memory/report.h"

/* Whether the access is to the lowest addresses, where handlers save registers based on r0. */
static bool is_handler_scratch(struct checker *checker, const struct executed *access,
			       uint8_t *states)
{
	if (access->insn->a != 0)
		return false;
	if (checker->model.flow->top->kind == FRAME_EXCEPTION)
		memset(states, GUARD_NULL | UNDEFINED_RESERVED, access->width);
	return undefined_reason_of(*states) == UNDEFINED_RESERVED;
}

/* Takes an access with GUARD_NULL, unless it cannot be through a null pointer. */
static bool see_null(struct checker *checker, const struct executed *access, uint8_t *states)
{
	if (access->address < NULL_BYTES && !is_handler_scratch(checker, access, states))
		nulls_see_access(checker, access);
	else if (access->address == access->insn->immediate && access->insn->a != 0)
		nulls_report(checker, access);
	else
		return false;
	return true;
}

/* Reports a read before .data was copied or .bss cleared, once for the whole section. */
static void report_early_read(struct checker *checker, const struct executed *load,
			      enum undefined_reason reason)
{
	const struct linked_section *section =
		shadow_section_at(&checker->shadow, load->physical_address);
	const struct code_section *contents =
		shadow_contents_at(&checker->shadow, load->physical_address);
	struct check_report report;
	uint8_t *states;
	bool sent;

	if (!section || !report_begin(checker, &report,
				      reason == UNDEFINED_NOT_COPIED ? FINDING_DATA_NOT_COPIED
								     : FINDING_BSS_NOT_CLEARED,
				      load->pc, load->address))
		return;
	if (reason == UNDEFINED_NOT_COPIED && contents)
		sent = report_send(checker, &report,
				   "%s is read before %s was copied from its image at 0x%08" PRIx32
				   " (%s)",
				   report.object.text, section->name, contents->load_address,
				   region_name_at(checker, contents->load_address));
	else
		sent = report_send(checker, &report, "%s is read before %s was cleared",
				   report.object.text, section->name);
	states = shadow_at(&checker->shadow, section->address, section->size);
	for (uint32_t i = 0; sent && i < section->size; i++)
		if (undefined_reason_of(states[i]) == reason)
			states[i] |= SHADOW_READABLE;
}

static uint32_t undefined_bits(const uint8_t *states, uint32_t width)
{
	uint32_t bits = 0;

	for (uint32_t i = 0; i < width; i++)
		bits = bits << 8 | ((states[i] & SHADOW_OPEN) == SHADOW_WRITABLE ? 0xff : 0);
	return bits;
}

/* Only the first byte must be inside its heap block, since strings are read a word at a time. */
uint32_t check_load(struct checker *checker, const struct executed *load)
{
	uint8_t *states = shadow_at(&checker->shadow, load->physical_address, load->width);
	uint32_t bits = undefined_bits(states, load->width);
	enum undefined_reason reason = undefined_reason_of(*states);
	bool in_allocator = checker->slow_flags & SLOW_ALLOCATOR;

	if (guard_of(*states) == GUARD_NULL)
		see_null(checker, load, states);
	else if (is_freed_or_margin(*states) && !in_allocator)
		heap_report_access(checker, load, 0);
	if (!bits)
		return 0;
	if (!(*states & SHADOW_READABLE) &&
	    (reason == UNDEFINED_NOT_CLEARED || reason == UNDEFINED_NOT_COPIED) &&
	    !(states[load->width - 1] & SHADOW_READABLE)) {
		report_early_read(checker, load, reason);
		return 0;
	}
	if (in_allocator || !(checker->wanted & FINDING_BIT(FINDING_UNINITIALISED)))
		return 0;
	return reason == UNDEFINED_NEW_FRAME && !stacks_holds_local(checker, load->address) ? 0
											    : bits;
}

static void report_rom_write(struct checker *checker, const struct executed *store)
{
	struct check_report report;

	if (report_begin(checker, &report, FINDING_FLASH_WRITE, store->pc, store->address))
		report_send(checker, &report,
			    "%" PRIu32 "-byte write to %s at 0x%08" PRIx32
			    ", which is in read-only memory (%s)",
			    store->width, report.object.text, store->address,
			    region_name_at(checker, store->physical_address));
}

static void report_code_write(struct checker *checker, const struct executed *store)
{
	struct check_report report;

	if (report_begin(checker, &report, FINDING_CODE_WRITE, store->pc, store->address))
		report_send(checker, &report, "%" PRIu32 "-byte write to code: %s at 0x%08" PRIx32,
			    store->width, report.object.text, store->address);
}

/* A store to the exception vectors' memory: through a null pointer, to ROM, or over code. */
static void check_low_store(struct checker *checker, const struct executed *store, uint8_t *states)
{
	const struct region *region = bus_find(checker->shadow.bus, store->physical_address);

	if (see_null(checker, store, states))
		;
	else if (region && region->kind == REGION_ROM && !region->write)
		report_rom_write(checker, store);
	else if (!is_handler_scratch(checker, store, states) &&
		 store->address == store->physical_address)
		report_code_write(checker, store);
	code_see_write(checker, store->physical_address, store->pc);
}

static void check_guarded_store(struct checker *checker, const struct executed *store,
				uint8_t *states, uint32_t index)
{
	enum guard guard = guard_of(states[index]);

	if (guard == GUARD_NULL) {
		check_low_store(checker, store, states);
	} else if (guard == GUARD_ROM) {
		report_rom_write(checker, store);
	} else if (guard == GUARD_CODE || guard == GUARD_RAN) {
		if (guard == GUARD_CODE)
			report_code_write(checker, store);
		code_see_write(checker, store->physical_address, store->pc);
	} else if (!(checker->slow_flags & SLOW_ALLOCATOR)) {
		heap_report_access(checker, store, index);
	}
}

void check_store(struct checker *checker, const struct executed *store, uint32_t undefined_bits)
{
	uint8_t *states = shadow_at(&checker->shadow, store->physical_address, store->width);
	bool in_allocator = checker->slow_flags & SLOW_ALLOCATOR;
	uint32_t first_guarded = 0;

	while (first_guarded < store->width && states[first_guarded] & SHADOW_WRITABLE)
		first_guarded++;
	if (first_guarded < store->width)
		check_guarded_store(checker, store, states, first_guarded);
	if (in_allocator)
		heap_see_store(&checker->heap, store->physical_address);
	for (uint32_t i = store->width; i--; undefined_bits >>= 8) {
		if (is_freed_or_margin(states[i]) && in_allocator)
			states[i] |= UNDEFINED_RESERVED;
		else if (states[i] & SHADOW_WRITABLE && (uint8_t)undefined_bits == 0xff)
			states[i] =
				(uint8_t)(guard_of(states[i]) | UNDEFINED_COPY | SHADOW_WRITABLE);
		else if (states[i] & SHADOW_WRITABLE)
			states[i] |= SHADOW_READABLE;
	}
}

static const char *widths_text(uint32_t widths)
{
	static const char *const texts[] = { "no",  "8-",	  "16-",	 "8- and 16-",
					     "32-", "8- and 32-", "16- and 32-", "all" };

	return texts[widths % ARRAY_LENGTH(texts)];
}

static void check_width(struct checker *checker, const struct executed *access)
{
	const struct region *region = bus_find(checker->shadow.bus, access->physical_address);
	struct check_report report;

	if (region && region->kind == REGION_DEVICE && !(region->widths & access->width) &&
	    report_begin(checker, &report, FINDING_ACCESS_WIDTH, access->pc, access->address))
		report_send(checker, &report,
			    "%" PRIu32 "-bit %s of %s at 0x%08" PRIx32
			    ", but the device takes only %sbit accesses",
			    8 * access->width, access_noun(access->access), report.object.text,
			    access->address, widths_text(region->widths));
}

/* A fault counts as a null pointer only with the MMU off; otherwise it usually maps a page. */
void check_faulted_access(struct checker *checker, const struct executed *access)
{
	taints_check_address(checker, access);
	if (access->address < NULL_BYTES && !(checker->flags & BLOCK_DMMU))
		nulls_report(checker, access);
	else
		check_width(checker, access);
}

void see_outside_write(struct checker *checker, uint32_t address, uint64_t size)
{
	uint8_t *states = shadow_at(&checker->shadow, address, size);

	checker->nulls.was_written |= !address;
	for (uint64_t i = 0; i < size; i++) {
		if (guard_of(states[i]) == GUARD_RAN || guard_of(states[i]) == GUARD_CODE)
			code_see_outside_write(checker, (uint32_t)(address + i));
		if (states[i] & SHADOW_WRITABLE)
			states[i] |= SHADOW_READABLE;
	}
}
