#include "support/host/input_log/entry.h"

#include "support/base/digest.h"

enum { CHECK_BYTES = 4 };

void input_entry_encode(struct bytes *to, const struct input_entry *entry)
{
	size_t start = to->size;
	uint8_t check[CHECK_BYTES];

	bytes_put_number(to, entry->cycle);
	bytes_put_number(to, entry->phase);
	bytes_put_number(to, entry->source);
	bytes_put_number(to, entry->preceding);
	bytes_put_counted(to, entry->bytes.at, entry->bytes.left);
	if (to->failed)
		return;
	store_le32(check, (uint32_t)digest_bytes(0, to->data + start, to->size - start));
	bytes_append(to, check, sizeof(check));
}

bool input_entry_decode(struct cursor *from, struct input_entry *entry)
{
	const uint8_t *start = from->at;
	const uint8_t *check;

	entry->cycle = cursor_number(from);
	entry->phase = cursor_at_most(from, RUN_STOPPED);
	entry->source = cursor_number(from);
	entry->preceding = cursor_number(from);
	entry->bytes = cursor_counted(from);
	check = cursor_take(from, CHECK_BYTES);
	return check && !from->failed &&
	       load_le32(check) == (uint32_t)digest_bytes(0, start, (size_t)(check - start));
}
