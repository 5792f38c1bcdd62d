#include "tools/analysis/query/lifetimes.h"

#include "tools/analysis/common/list.h"
#include "tools/analysis/guest/objects.h"
#include "tools/analysis/query/keys.h"

static int64_t *items(const struct bytes *list)
{
	return LIST_ITEMS(int64_t, *list);
}

static size_t length(const struct bytes *list)
{
	return LIST_COUNT(int64_t, *list);
}

static void push(struct bytes *list, int64_t item)
{
	bytes_append(list, &item, sizeof(item));
}

int64_t logarithmic_bucket(uint64_t value)
{
	return value ? INT64_C(1) << min_u64(log2_u64(value), 62) : 0;
}

static void retire(void *self, uint32_t handle, const struct heap_block *block)
{
	struct lifetimes *lifetimes = self;
	int64_t placeholder = handle < length(&lifetimes->placeholders)
				      ? items(&lifetimes->placeholders)[handle]
				      : 0;

	if (!placeholder)
		return;
	items(&lifetimes->placeholders)[handle] = 0;
	items(&lifetimes->buckets)[~placeholder] =
		block->lifetime == STILL_LIVE ? NEVER_FREED : logarithmic_bucket(block->lifetime);
	push(&lifetimes->due, placeholder);
}

bool lifetimes_listen(struct lifetimes *lifetimes, struct guest *guest)
{
	return guest_listen_to_heap(guest, (struct heap_listener){ retire, lifetimes });
}

void lifetimes_free(struct lifetimes *lifetimes)
{
	bytes_free(&lifetimes->placeholders);
	bytes_free(&lifetimes->buckets);
	bytes_free(&lifetimes->due);
	bytes_free(&lifetimes->reusable);
}

bool lifetimes_failed(const struct lifetimes *lifetimes)
{
	return lifetimes->placeholders.failed || lifetimes->buckets.failed ||
	       lifetimes->due.failed || lifetimes->reusable.failed;
}

int64_t lifetimes_placeholder(struct lifetimes *lifetimes, uint32_t handle)
{
	struct bytes *reusable = &lifetimes->reusable;
	int64_t placeholder;

	list_reach(&lifetimes->placeholders, handle, sizeof(placeholder));
	if (!reusable->size) {
		push(reusable, ~(int64_t)length(&lifetimes->buckets));
		push(&lifetimes->buckets, 0);
	}
	if (lifetimes_failed(lifetimes))
		return NO_VALUE;
	placeholder = items(&lifetimes->placeholders)[handle];
	if (!placeholder) {
		reusable->size -= sizeof(placeholder);
		placeholder = items(reusable)[length(reusable)];
		items(&lifetimes->placeholders)[handle] = items(&lifetimes->buckets)[~placeholder] =
			placeholder;
	}
	return placeholder;
}

int64_t lifetimes_resolve(const struct lifetimes *lifetimes, int64_t value)
{
	return value < 0 && value != NO_VALUE ? items(&lifetimes->buckets)[~value] : value;
}

void lifetimes_recycle(struct lifetimes *lifetimes)
{
	if (lifetimes->due.size)
		bytes_append(&lifetimes->reusable, lifetimes->due.data, lifetimes->due.size);
	lifetimes->due.size = 0;
}
