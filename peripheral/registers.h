/* For devices whose registers are words in an array, with a table in the same order. */
#ifndef PERIPHERAL_REGISTERS_H
#define PERIPHERAL_REGISTERS_H

#include "peripheral/device.h"

/* `name` is a constant that gives the register's place, in words. */
#define WORD_REGISTER(name, initial, writable, fields)       \
	{                                                    \
#name, 4 * (name), initial, writable, fields \
	}
#define BIT_FIELDS(...) ((const struct bit_field[]){ __VA_ARGS__, { .name = NULL } })

static inline void registers_reset(uint32_t *words, const struct device_register *table)
{
	for (; table->name; table++)
		words[table->offset / 4] = table->initial;
}

static inline void register_store(uint32_t *word, const struct device_register *entry,
				  uint32_t value)
{
	*word = (*word & ~entry->writable) | (value & entry->writable);
}

#endif
