/*
 * Counts are kept in a three-level radix tree over the groups' numbers, which is fast and sorted.
 * Sparse groups would waste memory, so the tree grows only while it is well filled. Groups without
 * a leaf then go to a hash table, and a group's count is the sum from both.
 */
#include "tools/analysis/replay/histogram.h"

#include <stdlib.h>

#include "support/base/bits.h"
#include "support/trace/column.h"
#include "tools/analysis/common/alloc.h"

enum {
	LEAF_BITS = 5,
	LEAF_GROUPS = 1 << LEAF_BITS,
	BRANCH_BITS = 8,
	BRANCH_LEAVES = 1 << BRANCH_BITS,
	BRANCH_GROUPS = LEAF_GROUPS * BRANCH_LEAVES,
	BRANCH_COUNT = 1 << (32 - LEAF_BITS - BRANCH_BITS),
};

/* The tree's memory limit, or allowance: a fixed part, and more for each hash table entry. */
enum { FREE_TREE_BYTES = 4 << 20, BYTES_PER_ENTRY = 16 };

/* The allowance for each touched group, by group_bits. Dense words earn a whole leaf. */
static const uint8_t bytes_per_group[] = { 128, 64, 40 };

/* An entry of the hash table is 0, or from the top down a group, a column and a count. */
enum { COUNT_BITS = 30, COLUMN_BITS = 2, MAX_COUNT = (1 << COUNT_BITS) - 1, FIRST_SLOT_BITS = 12 };

struct leaf {
	uint64_t counts[HISTOGRAM_COLUMNS][LEAF_GROUPS];
};

struct histogram_branch {
	struct leaf *leaves[BRANCH_LEAVES];
	struct histogram_branch *older;
	uint8_t touched[BRANCH_LEAVES]; /* groups in each leaf; not recounted once dense */
};

struct histogram {
	struct range range;
	uint32_t group_bits;
	size_t tree_bytes, allowance;
	uint64_t *entries; /* after histogram_sort, the used ones in order */
	size_t entry_count;
	uint32_t slot_bits;
	struct histogram_branch *newest;
	struct histogram_branch *branches[BRANCH_COUNT];
};

struct histogram *histogram_create(struct range range, uint32_t group_bits)
{
	struct histogram *histogram = must_calloc(1, sizeof(*histogram));

	histogram->range = range;
	histogram->group_bits = group_bits;
	histogram->allowance = FREE_TREE_BYTES;
	return histogram;
}

struct histogram *histogram_create_like(const struct histogram *other)
{
	return histogram_create(other->range, other->group_bits);
}

void histogram_destroy(struct histogram *histogram)
{
	if (!histogram)
		return;
	while (histogram->newest) {
		struct histogram_branch *branch = histogram->newest;

		histogram->newest = branch->older;
		for (uint32_t i = 0; i < BRANCH_LEAVES; i++)
			free(branch->leaves[i]);
		free(branch);
	}
	free(histogram->entries);
	free(histogram);
}

static struct leaf *find_leaf(const struct histogram *histogram, uint32_t group)
{
	const struct histogram_branch *branch = histogram->branches[group / BRANCH_GROUPS];

	return branch ? branch->leaves[group / LEAF_GROUPS % BRANCH_LEAVES] : NULL;
}

static struct leaf *add_leaf(struct histogram *histogram, uint32_t group)
{
	struct histogram_branch **branch = &histogram->branches[group / BRANCH_GROUPS];
	struct leaf **leaf;

	if (!*branch) {
		*branch = must_calloc(1, sizeof(**branch));
		(*branch)->older = histogram->newest;
		histogram->newest = *branch;
		histogram->tree_bytes += sizeof(**branch);
	}
	leaf = &(*branch)->leaves[group / LEAF_GROUPS % BRANCH_LEAVES];
	*leaf = must_calloc(1, sizeof(**leaf));
	histogram->tree_bytes += sizeof(**leaf);
	return *leaf;
}

static bool is_touched(const struct leaf *leaf, uint32_t index)
{
	return leaf->counts[0][index] | leaf->counts[1][index] | leaf->counts[2][index];
}

static uint32_t count_touched(const struct leaf *leaf)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < LEAF_GROUPS; i++)
		count += is_touched(leaf, i);
	return count;
}

/* Recomputes the allowance. That visits every leaf, so a raise of under an eighth is not made. */
static void review_allowance(struct histogram *histogram)
{
	size_t earned = FREE_TREE_BYTES + BYTES_PER_ENTRY * histogram->entry_count;
	size_t share = bytes_per_group[min_u64(histogram->group_bits, 2)];

	for (struct histogram_branch *branch = histogram->newest; branch; branch = branch->older) {
		for (uint32_t i = 0; i < BRANCH_LEAVES; i++) {
			uint8_t *touched = &branch->touched[i];

			if (branch->leaves[i] && *touched * share <= sizeof(struct leaf))
				*touched = (uint8_t)count_touched(branch->leaves[i]);
			earned += *touched * share;
		}
	}
	if (earned > histogram->tree_bytes + histogram->tree_bytes / 8)
		histogram->allowance = earned;
}

static size_t slot_count(const struct histogram *histogram)
{
	return histogram->entries ? (size_t)1 << histogram->slot_bits : 0;
}

/* The slot that has the entry's group and column, or else the free one for them. */
static uint64_t *find_slot(uint64_t *entries, uint32_t slot_bits, uint64_t entry)
{
	uint64_t key = entry >> COUNT_BITS;
	size_t slot = key * 0x9e3779b97f4a7c15 >> (64 - slot_bits);

	while (entries[slot] && entries[slot] >> COUNT_BITS != key)
		slot = (slot + 1) & (((size_t)1 << slot_bits) - 1);
	return &entries[slot];
}

static void grow_entries(struct histogram *histogram)
{
	uint32_t slot_bits = histogram->entries ? histogram->slot_bits + 1 : FIRST_SLOT_BITS;
	uint64_t *entries = must_calloc((size_t)1 << slot_bits, sizeof(*entries));

	for (size_t i = 0; i < slot_count(histogram); i++)
		if (histogram->entries[i])
			*find_slot(entries, slot_bits, histogram->entries[i]) =
				histogram->entries[i];
	free(histogram->entries);
	histogram->entries = entries;
	histogram->slot_bits = slot_bits;
	review_allowance(histogram);
}

/* A count that is too large for an entry gets a leaf, whatever the allowance. */
static void add_without_leaf(struct histogram *histogram, uint32_t group, uint32_t column,
			     uint64_t times)
{
	bool is_allowed = histogram->tree_bytes < histogram->allowance;
	struct leaf *leaf;

	if (!times)
		return;
	if (!is_allowed) {
		uint64_t entry = ((uint64_t)group << COLUMN_BITS | column) << COUNT_BITS;
		uint64_t *slot;

		if (histogram->entry_count >= slot_count(histogram) / 4 * 3)
			grow_entries(histogram);
		slot = find_slot(histogram->entries, histogram->slot_bits, entry);
		if (times <= MAX_COUNT - (*slot & MAX_COUNT)) {
			histogram->entry_count += !*slot;
			*slot = (*slot | entry) + times;
			return;
		}
	}
	leaf = add_leaf(histogram, group);
	leaf->counts[column][group % LEAF_GROUPS] = times;
	if (is_allowed && histogram->tree_bytes >= histogram->allowance)
		review_allowance(histogram);
}

static ALWAYS_INLINE void add_to_group(struct histogram *histogram, uint32_t group, uint32_t column,
				       uint64_t times)
{
	struct leaf *leaf = find_leaf(histogram, group);

	if (UNLIKELY(!leaf))
		add_without_leaf(histogram, group, column, times);
	else
		leaf->counts[column][group % LEAF_GROUPS] += times;
}

/* Counts addresses that all lie in the branch, up to the first without a leaf. Returns how many. */
static size_t add_to_branch(const struct histogram_branch *branch, const uint32_t *addresses,
			    size_t count, uint32_t group_bits, uint32_t column)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		uint32_t group = addresses[i] >> group_bits;
		struct leaf *leaf = branch->leaves[group / LEAF_GROUPS % BRANCH_LEAVES];

		if (UNLIKELY(!leaf))
			return i;
		leaf->counts[column][group % LEAF_GROUPS]++;
	}
	return count;
}

/* Fast paths: one instruction's addresses are usually all out of range, equal, or close. */
void histogram_add(struct histogram *histogram, const uint32_t *addresses, size_t count,
		   uint32_t column, uint64_t times)
{
	struct range range = histogram->range;
	struct column_bounds bounds = count == 1 ? (struct column_bounds){ *addresses, *addresses }
						 : column_bounds(addresses, count);
	uint32_t bits = histogram->group_bits, first = bounds.least >> bits,
		 last = bounds.most >> bits;
	const struct histogram_branch *branch = histogram->branches[first / BRANCH_GROUPS];
	size_t done = 0;

	if (bounds.most < range.start || bounds.least >= range.end)
		return;
	if (bounds.least >= range.start && bounds.most < range.end) {
		if (first == last) {
			add_to_group(histogram, first, column, times * count);
			return;
		}
		if (branch && times == 1 && first / BRANCH_GROUPS == last / BRANCH_GROUPS)
			done = add_to_branch(branch, addresses, count, bits, column);
	}
	for (size_t i = done; i < count; i++)
		if (range_contains(range, addresses[i]))
			add_to_group(histogram, addresses[i] >> bits, column, times);
}

static uint32_t group_of(uint64_t entry)
{
	return (uint32_t)(entry >> (COUNT_BITS + COLUMN_BITS));
}

static uint32_t column_of(uint64_t entry)
{
	return (entry >> COUNT_BITS) % (1 << COLUMN_BITS);
}

/* The first touched group of the tree from `group` to `last`, or else a number above `last`. */
static uint64_t next_in_tree(const struct histogram *histogram, uint64_t group, uint64_t last)
{
	for (; group <= last; group++) {
		const struct leaf *leaf = find_leaf(histogram, (uint32_t)group);

		if (!leaf)
			group |= histogram->branches[group / BRANCH_GROUPS] ? LEAF_GROUPS - 1
									    : BRANCH_GROUPS - 1;
		else if (is_touched(leaf, group % LEAF_GROUPS))
			break;
	}
	return group;
}

static int by_value(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

void histogram_sort(struct histogram *histogram)
{
	for (size_t from = 0, to = 0; to < histogram->entry_count; from++)
		if (histogram->entries[from])
			histogram->entries[to++] = histogram->entries[from];
	if (histogram->entry_count)
		qsort(histogram->entries, histogram->entry_count, sizeof(uint64_t), by_value);
}

/* Entries are copied in order of address: in hash order they would cluster in a few slots. */
void histogram_merge(struct histogram *histogram, struct histogram *other)
{
	struct histogram_row row;

	histogram_sort(other);
	for (uint64_t address = 0; histogram_find(other, address, &row);
	     address = row.address + (UINT64_C(1) << other->group_bits))
		for (uint32_t i = 0; i < HISTOGRAM_COLUMNS; i++)
			add_to_group(histogram, row.address >> other->group_bits, i, row.counts[i]);
}

/* The number of sorted entries that lie before the group. */
static size_t entries_before(const struct histogram *histogram, uint64_t group)
{
	size_t low = 0;

	for (size_t high = histogram->entry_count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (group_of(histogram->entries[middle]) < group)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool histogram_find(const struct histogram *histogram, uint64_t address, struct histogram_row *row)
{
	const uint64_t *entries = histogram->entries;
	uint64_t group = address >> histogram->group_bits;
	uint64_t last = (histogram->range.end - 1) >> histogram->group_bits;
	size_t at = entries_before(histogram, group);
	uint64_t in_entries = at < histogram->entry_count ? group_of(entries[at]) : last + 1;
	const struct leaf *leaf;

	group = min_u64(next_in_tree(histogram, group, min_u64(in_entries, last)), in_entries);
	if (group > last)
		return false;
	leaf = find_leaf(histogram, (uint32_t)group);
	row->address = (uint32_t)(group << histogram->group_bits);
	for (uint32_t i = 0; i < HISTOGRAM_COLUMNS; i++)
		row->counts[i] = leaf ? leaf->counts[i][group % LEAF_GROUPS] : 0;
	for (; at < histogram->entry_count && group_of(entries[at]) == group; at++)
		row->counts[column_of(entries[at])] += entries[at] & MAX_COUNT;
	return true;
}
