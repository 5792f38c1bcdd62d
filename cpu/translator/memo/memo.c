/* The timing memo's memory, its paths, and the sum of the uses of its leaves. */
#include <sys/mman.h>

#include "cpu/core/internal.h"
#include "cpu/translator/memo/internal.h"

_Static_assert((MEMO_BUCKETS + 1) * MEMO_BUCKET_BYTES <= MEMO_TABLE_ROOM, "the table does not fit");

static uint32_t slowest_delay(const struct bus *bus)
{
	uint64_t slowest = 0;

	for (uint32_t i = 0; i < bus->region_count; i++)
		if (bus->regions[i].kind != REGION_DEVICE)
			slowest = max_u64(slowest, max_u64(bus->regions[i].read_delay,
							   bus->regions[i].write_delay));
	return (uint32_t)slowest;
}

struct memo *memo_create(struct cpu *cpu)
{
	struct memo *memo = mmap(NULL, sizeof(*memo), PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	uint8_t *room = cpu->translator_tables.memo_table;

	if (memo == MAP_FAILED)
		return NULL;
	memo->cpu = cpu;
	memo->table = (struct memo_bucket *)(room + -(uintptr_t)room % MEMO_BUCKET_BYTES);
	memo->state_size = (uint32_t)(offsetof(struct memo_state, pipeline) +
				      timing_state_size(&cpu->config.timing));
	memo_forget_paths(memo);
	return memo;
}

void memo_destroy(struct memo *memo)
{
	if (!memo)
		return;
	intern_clear(&memo->states);
	intern_clear(&memo->totals);
	munmap(memo, sizeof(*memo));
}

uint8_t *memo_table(const struct memo *memo)
{
	return (uint8_t *)memo->table;
}

struct guards *memo_guards(struct memo *memo)
{
	return &memo->guards;
}

static uint64_t take_uses(struct memo_entry *entry, bool reset)
{
	uint32_t uses = entry->uses;

	if (reset)
		entry->uses = 0;
	return uses;
}

static uint64_t uses_of_leaf(const struct leaf_stats *stats, bool reset)
{
	uint64_t uses = take_uses(stats->result, reset);

	for (uint32_t i = 0; stats->bucket && i < ARRAY_LENGTH(stats->bucket->entries); i++)
		if (stats->bucket->entries[i].key == stats->result->key)
			uses += take_uses(&stats->bucket->entries[i], reset);
	return uses;
}

void memo_add_totals(struct memo *memo, struct totals *totals, bool reset)
{
	/* The leaves are scattered in memory, and few have any uses. */
	enum { PREFETCH_DISTANCE = 24 };
	uint32_t count = memo->has_run ? memo->leaf_count : 0;

	for (uint32_t i = 0; i < count; i++) {
		const struct leaf_stats *stats = &memo->stats[i];
		uint64_t uses = uses_of_leaf(stats, reset);

		if (i + PREFETCH_DISTANCE < count) {
			__builtin_prefetch(&stats[PREFETCH_DISTANCE].result->uses);
			__builtin_prefetch(stats[PREFETCH_DISTANCE].bucket);
		}
		if (!uses)
			continue;

		const struct leaf_totals *each = intern_data(&memo->totals, stats->totals);
		struct totals one = { .reads = each->reads, .writes = each->writes };

		totals_add_cost(&one, &each->cost);
		totals_add(totals, &one, uses);
	}
	memo->has_run &= !reset;
}

static void forget_trees(struct memo *memo)
{
	memo_add_totals(memo, &memo->cpu->totals, true);
	memo_empty_table(memo);
	intern_clear(&memo->states);
	intern_clear(&memo->totals);
	memo->tree_count = memo->node_count = memo->leaf_count = memo->word_count = 0;
	memo->last_left = 0;
	memo->crowded = false;
}

uint32_t memo_add_path(struct memo *memo, const struct memo_path *path)
{
	memo->paths[memo->path_count] = *path;
	return memo->path_count++ * MEMO_BUCKET_BYTES;
}

const struct memo_path *memo_path(const struct memo *memo, uint32_t path)
{
	return &memo->paths[path / MEMO_BUCKET_BYTES];
}

uint32_t memo_paths_left(const struct memo *memo)
{
	return MEMO_MAX_PATHS - memo->path_count;
}

void memo_forget_paths(struct memo *memo)
{
	forget_trees(memo);
	memo->path_count = 0;
	guards_init(&memo->guards, memo->cpu);
	/* Delays may have changed. Stores that were queued before keep the old ones. */
	memo->slowest_delay = (uint32_t)max_u64(memo->slowest_delay, slowest_delay(memo->cpu->bus));
}

bool memo_is_crowded(const struct memo *memo)
{
	return memo->crowded;
}

/* Moves the uses to the totals long before they could overflow. */
static void settle_in_time(struct memo *memo)
{
	uint64_t instructions = memo->cpu->totals.instructions;

	if (memo->has_run && instructions - memo->settled_at > INT32_MAX)
		memo_add_totals(memo, &memo->cpu->totals, true);
	if (!memo->has_run)
		memo->settled_at = instructions;
	memo->has_run = true;
}

uint64_t memo_enter(struct memo *memo)
{
	struct timed_memory *memory = &memo->cpu->timed_memory;
	/* A load can be in the refill of an invalidated line, which no guard expects. */
	const struct cache_facts facts = {
		.fetch_missed = memory->icache_missed,
		.promoted_line = CACHE_NO_LINE,
		.is_refilling = { true, cache_holds(&memory->dcache, memory->dcache_missed) },
		.has_own_order = memory->icache.has_own_order,
	};
	uint64_t key;

	settle_in_time(memo);
	key = memo_number_present_state(memo, facts);
	guards_hide(&memo->guards, memory, key);
	return key;
}

uint32_t memo_worst_case(const struct memo *memo, const struct memo_path *path)
{
	uint32_t sum = 0;

	for (uint32_t i = 0, straight = 0; i < path->count; i++) {
		const struct timed_insn insn = { .insn = path->insns[i],
						 .paddr = path->paddr + 4 * i,
						 .flags = path->flags };

		sum += timing_worst_case(&memo->cpu->config.timing, &insn, straight,
					 memo->slowest_delay);
		straight = straight_after(&insn.insn, straight);
	}
	return sum;
}
