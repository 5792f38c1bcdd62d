/* Numbers distinct byte strings 0, 1, 2 ... in order of first appearance. */
#ifndef SUPPORT_BASE_INTERN_H
#define SUPPORT_BASE_INTERN_H

#include <stddef.h>
#include <stdint.h>

#define INTERN_FAILED UINT32_MAX

/* Zero-initialised is empty. */
struct intern_table {
	struct intern_slot *slots;
	struct intern_entry **entries;
	struct intern_slab *slab; /* the latest */
	uint32_t count, capacity;
	size_t bytes; /* held by the entries, for owners that bound their memory */
};

/* The string's number, which is the old `count` if it is new; INTERN_FAILED without memory. */
uint32_t intern(struct intern_table *table, const void *data, size_t size);

/* The string's number, or INTERN_FAILED if it has none. */
uint32_t intern_find(const struct intern_table *table, const void *data, size_t size);

/* The table's own copy: aligned to 8 bytes, and at one address until intern_clear. */
const void *intern_data(const struct intern_table *table, uint32_t number);
size_t intern_size(const struct intern_table *table, uint32_t number);

/* Frees everything and leaves the table empty. */
void intern_clear(struct intern_table *table);

#endif
