/*
 * Writes numbers and strings to a growing buffer, and reads them back with a cursor. A failure of
 * either is sticky, so a caller checks once after a series of calls.
 */
#ifndef SUPPORT_BASE_BYTES_H
#define SUPPORT_BASE_BYTES_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { NUMBER_MAX_BYTES = 10 };

static inline uint32_t load_le32(const uint8_t *bytes)
{
	uint32_t value;

	memcpy(&value, bytes, sizeof(value));
	return le32toh(value);
}

static inline void store_le32(uint8_t *bytes, uint32_t value)
{
	value = htole32(value);
	memcpy(bytes, &value, sizeof(value));
}

static inline uint64_t load_le64(const uint8_t *bytes)
{
	uint64_t value;

	memcpy(&value, bytes, sizeof(value));
	return le64toh(value);
}

static inline void store_le64(uint8_t *bytes, uint64_t value)
{
	value = htole64(value);
	memcpy(bytes, &value, sizeof(value));
}

/* LEB128: seven bits a byte, lowest first. Returns the end. */
static inline uint8_t *store_number(uint8_t *to, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = (uint8_t)(value | 0x80);
	*to++ = (uint8_t)value;
	return to;
}

/* Maps the differences 0, -1, 1, -2 ... to 0, 1, 2, 3 ..., so that small ones encode short. */
static inline uint32_t zigzag(uint32_t difference)
{
	return difference << 1 ^ -(difference >> 31);
}

/* A growing buffer; vector.h has arrays of other types. Zero-initialised is empty. */
struct bytes {
	uint8_t *data;
	size_t size, capacity;
	bool failed;
};

/* Returns room for `more` bytes after `size`, which the caller advances; NULL if out of memory. */
uint8_t *bytes_reserve(struct bytes *bytes, size_t more);
void bytes_append(struct bytes *bytes, const void *data, size_t size);
void bytes_put_number(struct bytes *bytes, uint64_t value);
void bytes_put_counted(struct bytes *bytes, const void *data, size_t size);
void bytes_free(struct bytes *bytes);

/* The unread part of some bytes. After a failure it is empty, and numbers read as 0. */
struct cursor {
	const uint8_t *at;
	size_t left;
	bool failed;
};

static inline struct cursor cursor_over(const struct bytes *bytes)
{
	return (struct cursor){ .at = bytes->data, .left = bytes->size };
}

void cursor_fail(struct cursor *cursor);

/* The next `size` bytes, or NULL if there are too few. */
const uint8_t *cursor_take(struct cursor *cursor, size_t size);
const char *cursor_string(struct cursor *cursor); /* up to a zero byte; "" on failure */
uint64_t cursor_number(struct cursor *cursor);
uint32_t cursor_long_at_most(struct cursor *cursor, uint64_t limit);

/* Reads a number, and fails the cursor if it is above the limit. Most numbers take one byte. */
static inline uint32_t cursor_at_most(struct cursor *cursor, uint64_t limit)
{
	if (!cursor->left || *cursor->at >= 0x80 || *cursor->at > limit)
		return cursor_long_at_most(cursor, limit);
	cursor->left--;
	return *cursor->at++;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	return cursor_at_most(cursor, UINT32_MAX);
}

static inline uint32_t cursor_difference(struct cursor *cursor)
{
	uint32_t value = cursor_u32(cursor);

	return value >> 1 ^ -(value & 1);
}

struct cursor cursor_counted(struct cursor *cursor);

#endif
