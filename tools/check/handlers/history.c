#include "tools/check/handlers/history.h"

static void drop_before(struct trace_history *history, size_t offset)
{
	history->words.count -= offset;
	if (offset)
		memmove(history->words.items, history->words.items + offset,
			history->words.count * sizeof(uint32_t));
	history->cut = 0;
}

void history_add(struct trace_history *history, const struct raw_trace *trace, const uint32_t *from)
{
	size_t count = (size_t)(trace->end - from);

	if (from != trace->start) {
		history_clear(history);
	} else if (history->words.count - history->cut >= history->length) {
		drop_before(history, history->cut);
		history->cut = history->words.count;
	}
	if (!count || !vector_reserve(&history->words, history->words.count + count))
		return;
	memcpy(vector_end(&history->words), from, count * sizeof(uint32_t));
	history->words.count += count;
}

void history_trim(struct trace_history *history)
{
	size_t count = history->words.count;
	size_t offset = count - history->cut >= history->length ? history->cut : 0;

	while (count - offset > history->length)
		offset += tag_length(history->words.items[offset]);
	drop_before(history, offset);
}
