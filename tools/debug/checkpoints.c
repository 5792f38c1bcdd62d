#include "tools/debug/checkpoints.h"

#include <stdlib.h>

#include "mem/tracking.h"
#include "tools/machine/snapshot/state.h"

/* When memory is short and only this many are left, the oldest is dropped instead of merged. */
enum { FEWEST_CHECKPOINTS = 4 };

enum { SEEN_BYTES = (1ULL << 32) / TRACKED_PAGE_BYTES / 8 };

/* Pages are used again, as fresh memory from the host costs more than the copy does. */
struct spare_page {
	struct spare_page *next;
};

static struct checkpoint *top(struct checkpoints *checkpoints)
{
	return &checkpoints->stack[checkpoints->count - 1];
}

static void release_page(struct checkpoints *checkpoints, const struct old_page *page)
{
	struct spare_page *spare = (struct spare_page *)page->bytes;

	checkpoints->bytes -= sizeof(*page);
	if (!spare)
		return;
	checkpoints->bytes -= TRACKED_PAGE_BYTES;
	spare->next = checkpoints->spares;
	checkpoints->spares = spare;
}

static void release_pages(struct checkpoints *checkpoints, struct checkpoint *checkpoint)
{
	for (size_t i = 0; i < checkpoint->pages.count; i++)
		release_page(checkpoints, &checkpoint->pages.items[i]);
	checkpoint->pages.count = 0;
}

static void drop(struct checkpoints *checkpoints, size_t index)
{
	struct checkpoint *checkpoint = &checkpoints->stack[index];

	release_pages(checkpoints, checkpoint);
	checkpoints->bytes -= checkpoint->state.capacity;
	bytes_free(&checkpoint->state);
	vector_free(&checkpoint->pages);
	memmove(checkpoint, checkpoint + 1, (--checkpoints->count - index) * sizeof(*checkpoint));
}

static void free_spares(struct checkpoints *checkpoints)
{
	while (checkpoints->spares) {
		struct spare_page *spare = checkpoints->spares;

		checkpoints->spares = spare->next;
		free(spare);
	}
}

void checkpoints_clear(struct checkpoints *checkpoints)
{
	while (checkpoints->count)
		drop(checkpoints, checkpoints->count - 1);
	free_spares(checkpoints);
	free(checkpoints->seen);
	checkpoints->seen = NULL;
	tracking_stop(&checkpoints->machine->bus);
	checkpoints->machine->disks.before_write = NULL;
	checkpoints->tracking = false;
}

static void set_seen(uint8_t *seen, const struct old_page *pages, size_t count, bool value)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t number = pages[i].address / TRACKED_PAGE_BYTES;

		if (!pages[i].disk)
			seen[number / 8] = value ? seen[number / 8] | 1U << number % 8 : 0;
	}
}

static bool was_seen(const uint8_t *seen, const struct old_page *page)
{
	uint64_t number = page->address / TRACKED_PAGE_BYTES;

	return !page->disk && seen[number / 8] >> number % 8 & 1;
}

/* Drops a checkpoint. Its predecessor takes over the pages of which it has no older copy. */
static bool merge(struct checkpoints *checkpoints, size_t index)
{
	struct checkpoint *older = &checkpoints->stack[index - 1];
	struct checkpoint *newer = &checkpoints->stack[index];
	size_t older_count = older->pages.count;

	if (!vector_reserve(&older->pages, older_count + newer->pages.count))
		return false;
	set_seen(checkpoints->seen, older->pages.items, older_count, true);
	for (size_t i = 0; i < newer->pages.count; i++) {
		if (was_seen(checkpoints->seen, &newer->pages.items[i]))
			release_page(checkpoints, &newer->pages.items[i]);
		else
			(void)vector_push(&older->pages, newer->pages.items[i]);
	}
	set_seen(checkpoints->seen, older->pages.items, older_count, false);
	newer->pages.count = 0;
	drop(checkpoints, index);
	return true;
}

/* The checkpoint whose loss leaves the smallest gap for its age, so gaps grow with age. */
static size_t cheapest_to_drop(const struct checkpoints *checkpoints)
{
	const struct checkpoint *stack = checkpoints->stack;
	uint64_t now = stack[checkpoints->count - 1].position.instructions;
	size_t best = 1;
	double least = 0;

	for (size_t i = 1; i + 1 < checkpoints->count; i++) {
		uint64_t before = stack[i - 1].position.instructions;
		double loss = (double)(stack[i + 1].position.instructions - before) /
			      (double)(now - before + 1);

		if (i == 1 || loss < least) {
			best = i;
			least = loss;
		}
	}
	return best;
}

static void thin(struct checkpoints *checkpoints)
{
	if (checkpoints->count <= FEWEST_CHECKPOINTS ||
	    !merge(checkpoints, cheapest_to_drop(checkpoints)))
		drop(checkpoints, 0);
}

static void make_room(struct checkpoints *checkpoints, size_t bytes)
{
	while (checkpoints->count &&
	       (checkpoints->count > MAX_CHECKPOINTS ||
		checkpoints->bytes + checkpoints->log_bytes + bytes > checkpoints->budget))
		thin(checkpoints);
	if (!checkpoints->count)
		checkpoints_clear(checkpoints);
}

void checkpoints_shrink(struct checkpoints *checkpoints, uint64_t bytes)
{
	if (checkpoints->bytes > bytes && checkpoints->count > FEWEST_CHECKPOINTS)
		merge(checkpoints, cheapest_to_drop(checkpoints));
}

void checkpoints_fit(struct checkpoints *checkpoints)
{
	make_room(checkpoints, 0);
}

static uint8_t *new_page(struct checkpoints *checkpoints)
{
	struct spare_page *spare = checkpoints->spares;

	if (!spare)
		return malloc(TRACKED_PAGE_BYTES);
	checkpoints->spares = spare->next;
	return (uint8_t *)spare;
}

static void keep_page(struct checkpoints *checkpoints, struct old_page page, const uint8_t *bytes)
{
	bool zeros = all_zero(bytes, TRACKED_PAGE_BYTES);
	size_t cost = sizeof(page) + (zeros ? 0 : TRACKED_PAGE_BYTES);

	make_room(checkpoints, cost);
	if (!checkpoints->count)
		return;
	if ((!zeros && !(page.bytes = new_page(checkpoints))) ||
	    !vector_push(&top(checkpoints)->pages, page)) {
		free(page.bytes);
		checkpoints_clear(checkpoints);
		return;
	}
	if (!zeros)
		memcpy(page.bytes, bytes, TRACKED_PAGE_BYTES);
	checkpoints->bytes += cost;
}

static void before_memory_write(void *self, uint32_t page)
{
	struct checkpoints *checkpoints = self;

	keep_page(checkpoints, (struct old_page){ .address = page },
		  checkpoints->machine->bus.memory + page);
}

static size_t disk_page_size(const struct old_page *page)
{
	return min_u64(disk_size(page->disk) - page->address, TRACKED_PAGE_BYTES);
}

static bool has_disk_page(const struct checkpoint *checkpoint, const struct old_page *wanted)
{
	const struct old_page *pages = checkpoint->pages.items;

	for (size_t i = checkpoint->pages.count; i--;)
		if (pages[i].disk == wanted->disk && pages[i].address == wanted->address)
			return true;
	return false;
}

static void before_disk_write(void *self, struct disk *disk, uint64_t offset, size_t size)
{
	struct checkpoints *checkpoints = self;
	struct old_page page = { .disk = disk, .address = offset - offset % TRACKED_PAGE_BYTES };

	for (; checkpoints->count && page.address < offset + size;
	     page.address += TRACKED_PAGE_BYTES) {
		uint8_t bytes[TRACKED_PAGE_BYTES] = { 0 };

		if (!has_disk_page(top(checkpoints), &page) &&
		    disk_read(disk, page.address, bytes, disk_page_size(&page)))
			keep_page(checkpoints, page, bytes);
	}
}

static bool start_tracking(struct checkpoints *checkpoints)
{
	struct machine *machine = checkpoints->machine;

	checkpoints->seen = calloc(SEEN_BYTES, 1);
	if (!checkpoints->seen)
		return false;
	tracking_start(&machine->bus, (struct bus_tracker){ before_memory_write, checkpoints });
	machine->disks.before_write = before_disk_write;
	machine->disks.observer = checkpoints;
	checkpoints->tracking = true;
	return true;
}

static void renew_tracking(struct checkpoints *checkpoints)
{
	const struct old_page *pages = top(checkpoints)->pages.items;

	for (size_t i = 0; i < top(checkpoints)->pages.count; i++)
		if (!pages[i].disk)
			tracking_renew(&checkpoints->machine->bus, (uint32_t)pages[i].address);
}

void checkpoints_take(struct checkpoints *checkpoints, const struct history_position *position)
{
	struct checkpoint checkpoint = { .position = *position };

	if (checkpoints->count)
		bytes_reserve(&checkpoint.state, top(checkpoints)->state.size);
	if (!state_save(checkpoints->machine, &checkpoint.state) ||
	    checkpoint.state.capacity > checkpoints->budget ||
	    (!checkpoints->tracking && !start_tracking(checkpoints))) {
		bytes_free(&checkpoint.state);
		return;
	}
	if (checkpoints->count)
		renew_tracking(checkpoints);
	checkpoints->stack[checkpoints->count++] = checkpoint;
	checkpoints->bytes += checkpoint.state.capacity;
	make_room(checkpoints, 0);
}

size_t checkpoints_before(const struct checkpoints *checkpoints, uint64_t instructions)
{
	size_t index = checkpoints->count - 1;

	while (index && checkpoints->stack[index].position.instructions >= instructions)
		index--;
	return index;
}

/* Restores pages newest first, since after a merge a disk's page may be listed twice. */
static void undo_writes(struct checkpoints *checkpoints)
{
	static const uint8_t zeros[TRACKED_PAGE_BYTES];

	for (size_t i = top(checkpoints)->pages.count; i--;) {
		const struct old_page *page = &top(checkpoints)->pages.items[i];
		const uint8_t *bytes = page->bytes ? page->bytes : zeros;

		if (page->disk)
			disk_restore(page->disk, page->address, bytes, disk_page_size(page));
		else
			restore_page(&checkpoints->machine->bus, (uint32_t)page->address, bytes);
	}
	release_pages(checkpoints, top(checkpoints));
}

void checkpoints_restore(struct checkpoints *checkpoints, size_t index)
{
	struct error impossible;

	renew_tracking(checkpoints);
	undo_writes(checkpoints);
	while (checkpoints->count - 1 > index) {
		drop(checkpoints, checkpoints->count - 1);
		undo_writes(checkpoints);
	}
	state_load(checkpoints->machine, cursor_over(&top(checkpoints)->state), &impossible);
}

size_t checkpoints_recent_pages(const struct checkpoints *checkpoints)
{
	return checkpoints->count ? checkpoints->stack[checkpoints->count - 1].pages.count : 0;
}
