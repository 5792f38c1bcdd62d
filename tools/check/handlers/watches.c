#include "tools/check/handlers/watches.h"

enum { MAX_WATCHES = 64 };

/* This and is_reserving spare the many accesses that are looked at a call of decode. */
static uint32_t base_register(uint32_t word)
{
	return word >> 16 & (GPR_COUNT - 1);
}

static bool is_reserving(uint32_t word)
{
	return (word & insn_table[OP_lwa].mask) == insn_table[OP_lwa].match;
}

static void list_shared_accesses(struct watch_finder *finder, const struct watch_source *source)
{
	struct history_position next = { 0 };
	struct past_access access = { 0 };

	finder->accesses.count = 0;
	for (; history_next(source->history, source->definitions, &next, &access.insn);
	     access.position = next)
		if (access.insn.access &&
		    !(source->local_bases >> base_register(access.insn.word) & 1))
			(void)vector_push(&finder->accesses, access);
}

/* A collision only makes an address seem new, which costs a watch that comes to nothing. */
static bool is_new_address(struct watch_finder *finder, uint32_t address)
{
	size_t i = (address ^ address >> 2 ^ address >> 12) % SEEN_ADDRESSES;
	bool is_new =
		finder->seen[i].address != address || finder->seen[i].search != finder->search;

	finder->seen[i].address = address;
	finder->seen[i].search = finder->search;
	return is_new;
}

/* Leaves out devices, whose values cannot be compared, and l.lwa, whose l.swa would fail. */
static void add_watch(const struct watch_source *source, struct watches *watches,
		      const struct past_access *read, bool was_written)
{
	struct bus *bus = source->bus;
	struct variable variable = { read->insn.address, read->insn.address,
				     access_size(read->insn.access) };

	if (source->history->mode & BLOCK_DMMU)
		variable.physical_address = checker_translate(source->checker, variable.address);
	if (!(bus_range_bits(bus, variable.physical_address, variable.size) & GRANULE_WRITE) ||
	    is_reserving(read->insn.word))
		return;
	bus_mark(bus, variable.physical_address, MARK_OBSERVED);
	(void)vector_push(watches,
			  (struct watch){ variable,
					  bus_peek(bus, variable.physical_address, variable.size),
					  read->position, was_written });
}

/* The access to the same address that came before this one, or NULL. */
static const struct past_access *previous_access(const struct watch_finder *finder,
						 const struct past_access *access)
{
	for (const struct past_access *at = access; at != finder->accesses.items;)
		if ((--at)->insn.address == access->insn.address)
			return at;
	return NULL;
}

static bool is_read(const struct past_access *access)
{
	return access && !(access->insn.access & ACCESS_WRITE);
}

/* Code that reads a variable twice before it writes it has probably waited for its turn. */
static void watch_last_store(const struct watch_finder *finder, const struct watch_source *source,
			     struct watches *watches, const struct past_access *store)
{
	const struct past_access *read = previous_access(finder, store);

	if (is_read(read) && !is_read(previous_access(finder, read)))
		add_watch(source, watches, read, true);
}

void watches_find(struct watch_finder *finder, const struct watch_source *source,
		  struct watches *watches)
{
	bool has_stored = false;

	list_shared_accesses(finder, source);
	finder->search++;
	watches->count = 0;
	for (size_t i = finder->accesses.count; i-- && watches->count < MAX_WATCHES;) {
		const struct past_access *access = &finder->accesses.items[i];
		bool is_last = is_new_address(finder, access->insn.address);

		if (is_last && is_read(access))
			add_watch(source, watches, access, false);
		else if (is_last && !has_stored)
			watch_last_store(finder, source, watches, access);
		has_stored |= !is_read(access);
	}
}
