#include "tools/analysis/query/lifetimes.h"

#include "tools/analysis/common/list.h"
#include "tools/analysis/guest/places.h"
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

static void settle(void *self, uint32_t handle, const struct heap_block *block)
{
	struct lifetimes *lifetimes = self;
	int64_t ticket =
		handle < length(&lifetimes->tickets) ? items(&lifetimes->tickets)[handle] : 0;

	if (!ticket)
		return;
	items(&lifetimes->tickets)[handle] = 0;
	items(&lifetimes->buckets)[~ticket] =
		block->lifetime == STILL_LIVE ? NEVER_FREED : logarithmic_bucket(block->lifetime);
	push(&lifetimes->due, ticket);
}

bool lifetimes_listen(struct lifetimes *lifetimes, struct guest *guest)
{
	return guest_listen_to_heap(guest, (struct heap_listener){ settle, lifetimes });
}

void lifetimes_free(struct lifetimes *lifetimes)
{
	bytes_free(&lifetimes->tickets);
	bytes_free(&lifetimes->buckets);
	bytes_free(&lifetimes->due);
	bytes_free(&lifetimes->reusable);
}

bool lifetimes_failed(const struct lifetimes *lifetimes)
{
	return lifetimes->tickets.failed || lifetimes->buckets.failed || lifetimes->due.failed ||
	       lifetimes->reusable.failed;
}

int64_t lifetimes_ticket(struct lifetimes *lifetimes, uint32_t handle)
{
	struct bytes *reusable = &lifetimes->reusable;
	int64_t ticket;

	list_reach(&lifetimes->tickets, handle, sizeof(ticket));
	if (!reusable->size) {
		push(reusable, ~(int64_t)length(&lifetimes->buckets));
		push(&lifetimes->buckets, 0);
	}
	if (lifetimes_failed(lifetimes))
		return NO_VALUE;
	ticket = items(&lifetimes->tickets)[handle];
	if (!ticket) {
		reusable->size -= sizeof(ticket);
		ticket = items(reusable)[length(reusable)];
		items(&lifetimes->tickets)[handle] = items(&lifetimes->buckets)[~ticket] = ticket;
	}
	return ticket;
}

int64_t lifetimes_exchange(const struct lifetimes *lifetimes, int64_t value)
{
	return value < 0 && value != NO_VALUE ? items(&lifetimes->buckets)[~value] : value;
}

void lifetimes_recycle(struct lifetimes *lifetimes)
{
	if (lifetimes->due.size)
		bytes_append(&lifetimes->reusable, lifetimes->due.data, lifetimes->due.size);
	lifetimes->due.size = 0;
}
