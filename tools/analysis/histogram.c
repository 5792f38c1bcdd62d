/* A radix tree of three levels over the groups' numbers, which keeps them in order for free. */
#include "tools/analysis/histogram.h"

#include <stdlib.h>

#include "support/bits.h"
#include "support/recording/column.h"

enum {
	LEAF_BITS = 5,
	LEAF_GROUPS = 1 << LEAF_BITS,
	BRANCH_BITS = 8,
	BRANCH_LEAVES = 1 << BRANCH_BITS,
	BRANCH_GROUPS = LEAF_GROUPS * BRANCH_LEAVES,
	BRANCH_COUNT = 1 << (32 - LEAF_BITS - BRANCH_BITS),
};

struct leaf {
	uint64_t counts[HISTOGRAM_COLUMNS][LEAF_GROUPS];
};

struct branch {
	struct leaf *leaves[BRANCH_LEAVES];
	struct branch *older;
};

struct histogram {
	struct address_range range;
	uint32_t group_bits;
	struct branch *newest;
	struct branch *branches[BRANCH_COUNT];
};

struct histogram *histogram_create(struct address_range range, uint32_t group_bits)
{
	struct histogram *histogram = calloc(1, sizeof(*histogram));

	if (histogram) {
		histogram->range = range;
		histogram->group_bits = group_bits;
	}
	return histogram;
}

struct histogram *histogram_create_like(const struct histogram *other)
{
	return histogram_create(other->range, other->group_bits);
}

void histogram_destroy(struct histogram *histogram)
{
	while (histogram && histogram->newest) {
		struct branch *branch = histogram->newest;

		histogram->newest = branch->older;
		for (uint32_t i = 0; i < BRANCH_LEAVES; i++)
			free(branch->leaves[i]);
		free(branch);
	}
	free(histogram);
}

static struct leaf *find_leaf(const struct histogram *histogram, uint32_t group)
{
	const struct branch *branch = histogram->branches[group / BRANCH_GROUPS];

	return branch ? branch->leaves[group / LEAF_GROUPS % BRANCH_LEAVES] : NULL;
}

static struct leaf *add_leaf(struct histogram *histogram, uint32_t group)
{
	struct branch **branch = &histogram->branches[group / BRANCH_GROUPS];
	struct leaf **leaf;

	if (!*branch) {
		*branch = calloc(1, sizeof(**branch));
		if (!*branch)
			return NULL;
		(*branch)->older = histogram->newest;
		histogram->newest = *branch;
	}
	leaf = &(*branch)->leaves[group / LEAF_GROUPS % BRANCH_LEAVES];
	*leaf = calloc(1, sizeof(**leaf));
	return *leaf;
}

static ALWAYS_INLINE bool add_to_group(struct histogram *histogram, uint32_t group, uint32_t column,
				       uint64_t times)
{
	struct leaf *leaf = find_leaf(histogram, group);

	if (UNLIKELY(!leaf))
		leaf = add_leaf(histogram, group);
	if (LIKELY(leaf))
		leaf->counts[column][group % LEAF_GROUPS] += times;
	return leaf != NULL;
}

/* Of addresses that all lie in the branch. Returns how many, which ends at a missing leaf. */
static size_t add_to_branch(const struct branch *branch, const uint32_t *addresses, size_t count,
			    uint32_t group_bits, uint32_t column)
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

/* What one instruction accesses is mostly all outside the range, all alike, or close together. */
bool histogram_add(struct histogram *histogram, const uint32_t *addresses, size_t count,
		   uint32_t column, uint64_t times)
{
	struct address_range range = histogram->range;
	struct column_bounds bounds = count == 1 ? (struct column_bounds){ *addresses, *addresses }
						 : column_bounds(addresses, count);
	uint32_t bits = histogram->group_bits, first = bounds.least >> bits,
		 last = bounds.most >> bits;
	const struct branch *branch = histogram->branches[first / BRANCH_GROUPS];
	size_t done = 0;

	if (bounds.most < range.from || bounds.least > range.to)
		return true;
	if (bounds.least >= range.from && bounds.most <= range.to) {
		if (first == last)
			return add_to_group(histogram, first, column, times * count);
		if (branch && times == 1 && first / BRANCH_GROUPS == last / BRANCH_GROUPS)
			done = add_to_branch(branch, addresses, count, bits, column);
	}
	for (size_t i = done; i < count; i++)
		if (range_holds(range, addresses[i]) &&
		    !add_to_group(histogram, addresses[i] >> bits, column, times))
			return false;
	return true;
}

bool histogram_merge(struct histogram *histogram, const struct histogram *other)
{
	struct histogram_row row;

	for (uint64_t address = 0; histogram_find(other, address, &row);
	     address = row.address + (UINT64_C(1) << other->group_bits))
		for (uint32_t i = 0; i < HISTOGRAM_COLUMNS; i++)
			if (!add_to_group(histogram, row.address >> other->group_bits, i,
					  row.counts[i]))
				return false;
	return true;
}

bool histogram_find(const struct histogram *histogram, uint64_t address, struct histogram_row *row)
{
	uint64_t last = histogram->range.to >> histogram->group_bits;

	for (uint64_t group = address >> histogram->group_bits; group <= last; group++) {
		const struct leaf *leaf = find_leaf(histogram, (uint32_t)group);
		uint64_t any = 0;

		if (!leaf) {
			group |= histogram->branches[group / BRANCH_GROUPS] ? LEAF_GROUPS - 1
									    : BRANCH_GROUPS - 1;
			continue;
		}
		for (uint32_t i = 0; i < HISTOGRAM_COLUMNS; i++) {
			row->counts[i] = leaf->counts[i][group % LEAF_GROUPS];
			any |= row->counts[i];
		}
		if (any) {
			row->address = (uint32_t)(group << histogram->group_bits);
			return true;
		}
	}
	return false;
}
