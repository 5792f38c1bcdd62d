#include <string.h>
#include <sys/mman.h>

#include "cpu/access.h"
#include "cpu/timing/memo_internal.h"

/* Any odd factor scatters the states over the table; this one's inverse brings them back. */
enum { SCATTER = 0x13c6f, GATHER = 0x1a28f };
_Static_assert(1ULL * SCATTER * GATHER % MEMO_MAX_STATES == 1, "not inverse");
_Static_assert((MEMO_MAX_STATES + MEMO_MAX_PATHS) * sizeof(struct memo_entry) <= MEMO_TABLE_BYTES,
	       "the table is too small");

/* The table and the zeros that dirt leads to, aligned so that ORing dirt in adds it. */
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

void memo_add_totals(const struct memo *memo, struct totals *totals)
{
	for (uint32_t i = 0; i < memo->leaf_count; i++) {
		const struct memo_account *account = &memo->accounts[i];
		struct totals one = { .reads = account->reads, .writes = account->writes };

		totals_add_cost(&one, &account->cost);
		totals_add(totals, &one,
			   account->result->uses + (account->copy ? account->copy->uses : 0));
	}
}

static void forget_trees(struct memo *memo)
{
	memo_add_totals(memo, &memo->cpu->totals);
	for (uint32_t i = 0; i < memo->leaf_count; i++)
		if (memo->accounts[i].copy)
			memo->accounts[i].copy->key = 0;
	memset(memo->roots, 0, memo->trees.count * sizeof(union memo_cell *));
	if (memo->trees.count)
		memset(memo->recent_roots, 0, sizeof(memo->recent_roots));
	intern_clear(&memo->states);
	intern_clear(&memo->trees);
	memo->cell_count = memo->leaf_count = memo->answer_count = 0;
	memo->crowded = false;
}

uint32_t memo_add_path(struct memo *memo, const struct memo_path *path)
{
	memo->paths[memo->path_count] = *path;
	return memo->path_count++ * (uint32_t)sizeof(struct memo_entry);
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
	uint32_t number = intern(&memo->states, pipeline, sizeof(*pipeline));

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
	return memo_number_state(memo, pipeline);
}

const struct pipeline *memo_pipeline(const struct memo *memo, uintptr_t state)
{
	uint32_t scattered = state % MEMO_TABLE_BYTES / sizeof(struct memo_entry);

	return intern_data(&memo->states, scattered * GATHER % MEMO_MAX_STATES - 1);
}

bool memo_is_crowded(const struct memo *memo)
{
	return memo->crowded;
}

uint32_t memo_backlog(const struct memo *memo, const struct pipeline *pipeline)
{
	return pipeline_backlog(&memo->cpu->config.timing, pipeline, memo->slowest_delay);
}

uint32_t memo_worst_case(const struct memo *memo, const struct insn *insns, uint32_t count)
{
	uint32_t sum = 0;

	for (uint32_t i = 0; i < count; i++)
		sum += timing_worst_case(&memo->cpu->config.timing, &insns[i], memo->slowest_delay);
	return sum;
}

/* Most of a walk's questions are hits, and a call for each would double its time. */
static ALWAYS_INLINE uint32_t ask(struct cpu *cpu, const struct memo_node *node,
				  const uint32_t *addresses)
{
	uint32_t location = node->access == NO_ACCESS
				    ? node->location
				    : direct_data_location(cpu, addresses[node->access]);

	if (node->question == QUESTION_LOAD && !(location & LOCATION_UNCACHED) &&
	    cache_is_recent(&cpu->timed_memory.dcache, location))
		return OUTCOME_HIT;
	if (node->question == QUESTION_FETCH &&
	    cache_is_recent(&cpu->timed_memory.icache, location))
		return OUTCOME_HIT;
	return timed_memory_answer(&cpu->timed_memory, node->question, location);
}

static const struct memo_path *path_at(const struct memo *memo, uint32_t path)
{
	return &memo->paths[path / sizeof(struct memo_entry)];
}

/* Follows today's answers to their leaf, which it adds if they are new. */
static ALWAYS_INLINE union memo_cell *walk(struct memo *memo, union memo_cell *cell,
					   uintptr_t state, uint32_t path,
					   const uint32_t *addresses)
{
	for (; cell->node.question != NODE_LEAF; cell = cell->node.next) {
		uint32_t answer = ask(memo->cpu, &cell->node, addresses);

		for (; cell->node.answer != answer; cell = cell->node.other_answer)
			if (UNLIKELY(!cell->node.other_answer))
				return memo_learn(memo, state, path_at(memo, path), addresses,
						  (struct memo_gap){ &cell->node, answer,
								     &cell->node.other_answer });
	}
	return cell;
}

static void publish(struct memo *memo, const union memo_cell *leaf, uintptr_t state, uint32_t path)
{
	size_t index = (state % MEMO_TABLE_BYTES + path) / sizeof(struct memo_entry);
	struct memo_entry *entry = (struct memo_entry *)memo->table + index;

	if (entry->key) {
		struct memo_account *evicted = &memo->accounts[memo->table_owners[index]];

		evicted->result->uses += entry->uses;
		evicted->copy = NULL;
	}
	*entry = leaf[1].result;
	entry->key = (uint32_t)state;
	entry->uses = 0;
	memo->accounts[leaf->node.location].copy = entry;
	memo->table_owners[index] = leaf->node.location;
}

/* Finds the tree that `recent` is to hold, or plants it. */
static __attribute__((noinline)) union memo_cell *
walk_from_afar(struct memo *memo, struct memo_recent_root *recent, uint64_t key, uintptr_t state,
	       uint32_t path, const uint32_t *addresses)
{
	uint32_t tree = intern(&memo->trees, &key, sizeof(key));
	union memo_cell **root;
	union memo_cell *leaf;

	if (tree == INTERN_FAILED)
		return NULL;
	root = &memo->roots[tree];
	leaf = *root ? walk(memo, *root, state, path, addresses)
		     : memo_learn(memo, state, path_at(memo, path), addresses,
				  (struct memo_gap){ .link = root });
	*recent = (struct memo_recent_root){ key, *root };
	return leaf;
}

const struct memo_entry *memo_run(struct memo *memo, uintptr_t state, uint32_t path,
				  const uint32_t *addresses)
{
	uint64_t key = (uint64_t)(state % TABLE_SPAN) << 32 | path;
	uintptr_t slot = (state + path) / sizeof(struct memo_entry) +
			 state / MEMO_TABLE_BYTES * (MEMO_RECENT_ROOTS / 4);
	struct memo_recent_root *recent = &memo->recent_roots[slot % MEMO_RECENT_ROOTS];
	union memo_cell *leaf = LIKELY(recent->key == key)
					? walk(memo, recent->root, state, path, addresses)
					: walk_from_afar(memo, recent, key, state, path, addresses);

	if (UNLIKELY(!leaf))
		return NULL;
	if (UNLIKELY(leaf == recent->root) && !(state & MEMO_ANY_DIRT))
		publish(memo, leaf, state, path);
	leaf[1].result.uses++;
	return &leaf[1].result;
}
