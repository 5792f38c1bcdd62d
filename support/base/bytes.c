#include "support/base/bytes.h"

#include <stdlib.h>

#include "support/base/bits.h"

uint8_t *bytes_reserve(struct bytes *bytes, size_t more)
{
	if (bytes->failed)
		return NULL;
	if (!bytes->data || more > bytes->capacity - bytes->size) {
		size_t capacity = max_u64(bytes->size + more, 2 * bytes->capacity + 24);
		uint8_t *data = realloc(bytes->data, capacity);

		if (!data) {
			bytes->failed = true;
			return NULL;
		}
		bytes->data = data;
		bytes->capacity = capacity;
	}
	return bytes->data + bytes->size;
}

void bytes_append(struct bytes *bytes, const void *data, size_t size)
{
	uint8_t *to = size ? bytes_reserve(bytes, size) : NULL;

	if (to) {
		memcpy(to, data, size);
		bytes->size += size;
	}
}

void bytes_put_number(struct bytes *bytes, uint64_t value)
{
	uint8_t *to = bytes_reserve(bytes, NUMBER_MAX_BYTES);

	if (to)
		bytes->size += (size_t)(store_number(to, value) - to);
}

void bytes_put_counted(struct bytes *bytes, const void *data, size_t size)
{
	bytes_put_number(bytes, size);
	bytes_append(bytes, data, size);
}

void bytes_free(struct bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct bytes){ 0 };
}

void cursor_fail(struct cursor *cursor)
{
	*cursor = (struct cursor){ .failed = true };
}

const uint8_t *cursor_take(struct cursor *cursor, size_t size)
{
	const uint8_t *start = cursor->at;

	if (size > cursor->left) {
		cursor_fail(cursor);
		return NULL;
	}
	if (size) {
		cursor->at += size;
		cursor->left -= size;
	}
	return start;
}

uint64_t cursor_number(struct cursor *cursor)
{
	uint64_t value = 0;

	for (uint32_t shift = 0; shift < 64 && cursor->left; shift += 7) {
		uint8_t byte = *cursor->at++;

		cursor->left--;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor_fail(cursor);
	return 0;
}

uint32_t cursor_long_at_most(struct cursor *cursor, uint64_t limit)
{
	uint64_t value = cursor_number(cursor);

	if (value <= limit && value <= UINT32_MAX)
		return (uint32_t)value;
	cursor_fail(cursor);
	return 0;
}

struct cursor cursor_counted(struct cursor *cursor)
{
	size_t size = cursor_u32(cursor);
	const uint8_t *start = cursor_take(cursor, size);

	return cursor->failed ? *cursor : (struct cursor){ .at = start, .left = size };
}

const char *cursor_string(struct cursor *cursor)
{
	size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
	const uint8_t *string = cursor_take(cursor, length + 1);

	return string ? (const char *)string : "";
}
