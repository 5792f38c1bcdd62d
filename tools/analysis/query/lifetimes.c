#include "tools/analysis/query/lifetimes.h"

#include "tools/analysis/common/alloc.h"
#include "tools/analysis/guest/objects.h"
#include "tools/analysis/query/keys.h"

int64_t logarithmic_bucket(uint64_t value)
{
	return value ? INT64_C(1) << min_u64(log2_u64(value), 62) : 0;
}

static void retire(void *self, uint32_t handle, const struct allocation *block)
{
	struct lifetimes *lifetimes = self;
	int64_t placeholder = *must_at(&lifetimes->of_handle, handle);

	if (!placeholder)
		return;
	lifetimes->of_handle.items[handle] = 0;
	lifetimes->buckets.items[~placeholder] =
		block->lifetime == STILL_LIVE ? NEVER_FREED : logarithmic_bucket(block->lifetime);
	must_push(&lifetimes->freed, placeholder);
}

void lifetimes_listen(struct lifetimes *lifetimes, struct guest *guest)
{
	guest_listen_to_heap(guest, (struct allocation_listener){ retire, lifetimes });
}

void lifetimes_free(struct lifetimes *lifetimes)
{
	vector_free(&lifetimes->of_handle);
	vector_free(&lifetimes->buckets);
	vector_free(&lifetimes->freed);
	vector_free(&lifetimes->reusable);
}

int64_t lifetimes_placeholder(struct lifetimes *lifetimes, uint32_t handle)
{
	int64_t *placeholder = must_at(&lifetimes->of_handle, handle);

	if (*placeholder)
		return *placeholder;
	*placeholder = lifetimes->reusable.count
			       ? lifetimes->reusable.items[--lifetimes->reusable.count]
			       : ~(int64_t)lifetimes->buckets.count;
	*must_at(&lifetimes->buckets, (size_t) ~*placeholder) = *placeholder;
	return *placeholder;
}

int64_t lifetimes_resolve(const struct lifetimes *lifetimes, int64_t value)
{
	return value < 0 && value != NO_VALUE ? lifetimes->buckets.items[~value] : value;
}

void lifetimes_recycle(struct lifetimes *lifetimes)
{
	for (size_t i = 0; i < lifetimes->freed.count; i++)
		must_push(&lifetimes->reusable, lifetimes->freed.items[i]);
	lifetimes->freed.count = 0;
}
