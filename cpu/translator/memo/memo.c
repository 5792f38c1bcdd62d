/* Numbers the timing memo's states and paths, finds its trees and sums the uses of leaves. */
#include <string.h>
#include <sys/mman.h>

#include "cpu/core/access.h"
#include "cpu/translator/memo/internal.h"

/* Multiplying by SCATTER spreads state numbers over the table; GATHER is its modular inverse. */
enum { SCATTER = 0x13c6f, GATHER = 0x1a28f };
_Static_assert(1ULL * SCATTER * GATHER % MEMO_MAX_STATES == 1, "not inverse");
_Static_assert((MEMO_MAX_STATES + MEMO_MAX_PATHS) * sizeof(struct memo_entry) <= MEMO_TABLE_BYTES,
	       "the table is too small");

/* The table and the zeros after it, aligned so that ORing an enum guard_failure in adds it. */
enum { TABLE_SPAN = 4 * MEMO_TABLE_BYTES };

static uint8_t *map_table(void)
{
	uint8_t *start = mmap(NULL, 2 * (size_t)TABLE_SPAN, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	size_t before = -(uintptr_t)start % TABLE_SPAN;

	if (start == MAP_FAILED)
		return NULL;
	if (before)
		munmap(start, before);
	munmap(start + before + TABLE_SPAN, TABLE_SPAN - before);
	return start + before;
}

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

	if (memo == MAP_FAILED)
		return NULL;
	memo->cpu = cpu;
	memo->state_size = (uint32_t)timing_state_size(&cpu->config.timing);
	memo->slowest_delay = slowest_delay(cpu->bus);
	memo->table = map_table();
	if (memo->table)
		return memo;
	memo_destroy(memo);
	return NULL;
}

void memo_destroy(struct memo *memo)
{
	if (!memo)
		return;
	intern_clear(&memo->states);
	intern_clear(&memo->trees);
	if (memo->table)
		munmap(memo->table, TABLE_SPAN);
	munmap(memo, sizeof(*memo));
}

void memo_add_totals(struct memo *memo, struct totals *totals, bool reset)
{
	/* The leaves are scattered in memory, and few have any uses. */
	enum { PREFETCH_DISTANCE = 24 };
	uint32_t count = memo->has_run ? memo->leaf_count : 0;

	for (uint32_t i = 0; i < count; i++) {
		const struct leaf_stats *stats = &memo->stats[i];
		uint64_t uses = stats->result->uses + (stats->copy ? stats->copy->uses : 0);

		if (i + PREFETCH_DISTANCE < count) {
			__builtin_prefetch(&stats[PREFETCH_DISTANCE].result->uses);
			__builtin_prefetch(stats[PREFETCH_DISTANCE].copy);
		}
		if (!uses)
			continue;

		struct totals one = { .reads = stats->reads, .writes = stats->writes };

		totals_add_cost(&one, &stats->cost);
		totals_add(totals, &one, uses);
		if (reset)
			stats->result->uses = 0;
		if (reset && stats->copy)
			stats->copy->uses = 0;
	}
	memo->has_run &= !reset;
}

static void forget_trees(struct memo *memo)
{
	memo_add_totals(memo, &memo->cpu->totals, false);
	for (uint32_t i = 0; i < memo->leaf_count; i++)
		if (memo->stats[i].copy)
			memo->stats[i].copy->key = 0;
	memset(memo->roots, 0, memo->trees.count * sizeof(struct memo_node *));
	if (memo->trees.count)
		memset(memo->recent_roots, 0, sizeof(memo->recent_roots));
	intern_clear(&memo->states);
	intern_clear(&memo->trees);
	memo->node_count = memo->leaf_count = memo->response_count = 0;
	memo->crowded = false;
}

uint32_t memo_add_path(struct memo *memo, const struct memo_path *path)
{
	memo->paths[memo->path_count] = *path;
	return memo->path_count++ * MEMO_PATH_STRIDE;
}

void memo_forget_paths(struct memo *memo)
{
	forget_trees(memo);
	memo->path_count = 0;
	/* Delays may have changed. Stores that were queued before keep the old ones. */
	memo->slowest_delay = (uint32_t)max_u64(memo->slowest_delay, slowest_delay(memo->cpu->bus));
}

/* Numbers start from 1, so that no state's low half is the 0 of an empty entry. */
uintptr_t memo_number_state(struct memo *memo, const struct pipeline *pipeline)
{
	uint32_t number = intern(&memo->states, pipeline, memo->state_size);

	if (number == INTERN_FAILED)
		return 0;
	memo->crowded |= number + 4 >= MEMO_MAX_STATES;
	return (uintptr_t)memo->table +
	       (number + 1) * SCATTER % MEMO_MAX_STATES * sizeof(struct memo_entry);
}

uintptr_t memo_state(struct memo *memo, const struct pipeline *pipeline)
{
	if (memo->crowded)
		forget_trees(memo);
	memo->has_run = true;
	return memo_number_state(memo, pipeline);
}

void memo_get_pipeline(const struct memo *memo, uintptr_t state, struct pipeline *pipeline)
{
	uint32_t scattered = state % MEMO_TABLE_BYTES / sizeof(struct memo_entry);

	memcpy(pipeline, intern_data(&memo->states, scattered * GATHER % MEMO_MAX_STATES - 1),
	       memo->state_size);
}

bool memo_is_crowded(const struct memo *memo)
{
	return memo->crowded;
}

uint32_t memo_backlog(const struct memo *memo, const struct pipeline *pipeline)
{
	return pipeline_backlog(&memo->cpu->config.timing, pipeline, memo->slowest_delay);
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

/* Copies a tree that is a lone leaf to the table, for translated code to find. */
static void publish(struct memo *memo, const struct memo_leaf *leaf, uintptr_t state, uint32_t path)
{
	size_t index = (state % MEMO_TABLE_BYTES + path) / sizeof(struct memo_entry);
	struct memo_entry *entry = (struct memo_entry *)memo->table + index;

	if (entry->key) {
		struct leaf_stats *evicted = &memo->stats[memo->table_owners[index]];

		evicted->result->uses += entry->uses;
		evicted->copy = NULL;
	}
	*entry = leaf->result;
	entry->key = (uint32_t)state;
	entry->uses = 0;
	memo->stats[leaf->node.paddr].copy = entry;
	memo->table_owners[index] = leaf->node.paddr;
}

/* Walks a tree that is not among the recent roots, or adds it if it is new. */
static struct memo_entry *walk_or_add_tree(struct memo *memo, uintptr_t state, uint32_t path,
					   const uint32_t *addresses)
{
	uint64_t key = memo_tree_key(state, path);
	uint32_t tree = intern(&memo->trees, &key, sizeof(key));
	struct memo_entry *result = NULL;
	struct memo_node **root;

	if (tree == INTERN_FAILED)
		return NULL;
	root = &memo->roots[tree];
	if (*root)
		result = memo_walk(memo, *root, addresses);
	else
		*root = &memo->nodes[memo->node_count];
	if (!result)
		result = memo_learn(memo, state, memo_path_at(memo, path), addresses);
	if (result && (*root)->request == NODE_LEAF && !(state & ANY_GUARD_FAILED))
		publish(memo, (struct memo_leaf *)*root, state, path);
	else
		*memo_recent_root(memo, state, path) = (struct memo_recent_root){ key, *root };
	return result;
}

struct memo_entry *memo_run(struct memo *memo, uintptr_t state, uint32_t path,
			    const uint32_t *addresses)
{
	struct memo_entry *result =
		memo->miss.node ? memo_learn(memo, state, memo_path_at(memo, path), addresses)
				: walk_or_add_tree(memo, state, path, addresses);

	if (result)
		result->uses++;
	return result;
}
