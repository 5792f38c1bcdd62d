#include "support/base/intern.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "support/base/bits.h"

struct intern_entry {
	uint64_t size;
	uint8_t data[];
};

/* Entries are cut from slabs, each about as large as all before it, up to a limit. */
struct intern_slab {
	struct intern_slab *previous;
	size_t used, size;
	uint64_t words[];
};

enum { MIN_SLAB_BYTES = 256, MAX_SLAB_BYTES = 1 << 16 };

/* Open addressing, with two slots for each entry of capacity. */
struct intern_slot {
	uint32_t hash;
	uint32_t number_plus_one;
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
	return hash ^ hash >> 32;
}

static uint32_t hash_bytes(const uint8_t *data, size_t size)
{
	uint64_t hash = size;
	uint64_t word;

	/* The four products do not wait for each other. */
	for (uint64_t words[4]; size >= sizeof(words);
	     data += sizeof(words), size -= sizeof(words)) {
		memcpy(words, data, sizeof(words));
		hash = mix(hash, mix(1, words[0]) + 3 * mix(2, words[1]) + 5 * mix(3, words[2]) +
					 7 * mix(4, words[3]));
	}
	for (; size >= sizeof(word); data += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, data, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | data[size - 1];
	return (uint32_t)mix(hash, word);
}

static bool grow(struct intern_table *table)
{
	uint32_t capacity = table->capacity ? 2 * table->capacity : 64;
	uint32_t mask = 2 * capacity - 1;
	struct intern_entry **entries;
	struct intern_slot *slots;

	if (capacity > UINT32_MAX / 4)
		return false;
	entries = realloc(table->entries, capacity * sizeof(struct intern_entry *));
	if (!entries)
		return false;
	table->entries = entries;
	slots = calloc((size_t)mask + 1, sizeof(*slots));
	if (!slots)
		return false;
	for (uint32_t i = 0; i < 2 * table->capacity; i++) {
		uint32_t at = table->slots[i].hash & mask;

		if (!table->slots[i].number_plus_one)
			continue;
		while (slots[at].number_plus_one)
			at = (at + 1) & mask;
		slots[at] = table->slots[i];
	}
	free(table->slots);
	table->slots = slots;
	table->capacity = capacity;
	return true;
}

static struct intern_slot *find_slot(const struct intern_table *table, uint32_t hash,
				     const void *data, size_t size)
{
	uint32_t mask = 2 * table->capacity - 1;

	for (uint32_t at = hash & mask;; at = (at + 1) & mask) {
		struct intern_slot *slot = &table->slots[at];
		const struct intern_entry *entry;

		if (!slot->number_plus_one)
			return slot;
		if (slot->hash != hash)
			continue;
		entry = table->entries[slot->number_plus_one - 1];
		if (entry->size == size && memcmp(entry->data, data, size) == 0)
			return slot;
	}
}

static struct intern_entry *allocate_entry(struct intern_table *table, size_t size)
{
	size_t words = (sizeof(struct intern_entry) + size + 7) / 8;
	struct intern_slab *slab = table->slab;

	if (!slab || slab->size - slab->used < words) {
		size_t room =
			max_u64(words, min_u64(MIN_SLAB_BYTES + table->bytes, MAX_SLAB_BYTES) / 8);

		slab = malloc(sizeof(*slab) + room * 8);
		if (!slab)
			return NULL;
		*slab = (struct intern_slab){ .previous = table->slab, .size = room };
		table->slab = slab;
	}
	slab->used += words;
	return (struct intern_entry *)(slab->words + slab->used - words);
}

uint32_t intern(struct intern_table *table, const void *data, size_t size)
{
	uint32_t hash = hash_bytes(data, size);
	struct intern_entry *entry;
	struct intern_slot *slot;

	if (table->count == table->capacity && !grow(table))
		return INTERN_FAILED;
	slot = find_slot(table, hash, data, size);
	if (slot->number_plus_one)
		return slot->number_plus_one - 1;
	entry = allocate_entry(table, size);
	if (!entry)
		return INTERN_FAILED;
	entry->size = size;
	memcpy(entry->data, data, size);
	table->entries[table->count++] = entry;
	table->bytes += sizeof(*entry) + size;
	*slot = (struct intern_slot){ .hash = hash, .number_plus_one = table->count };
	return table->count - 1;
}

uint32_t intern_find(const struct intern_table *table, const void *data, size_t size)
{
	if (!table->count)
		return INTERN_FAILED;
	return find_slot(table, hash_bytes(data, size), data, size)->number_plus_one - 1;
}

const void *intern_data(const struct intern_table *table, uint32_t number)
{
	return table->entries[number]->data;
}

size_t intern_size(const struct intern_table *table, uint32_t number)
{
	return table->entries[number]->size;
}

void intern_clear(struct intern_table *table)
{
	while (table->slab) {
		struct intern_slab *slab = table->slab;

		table->slab = slab->previous;
		free(slab);
	}
	free(table->entries);
	free(table->slots);
	*table = (struct intern_table){ 0 };
}
