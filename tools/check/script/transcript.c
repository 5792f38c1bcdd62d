#include "tools/check/script/transcript.h"

#include <string.h>

#include "support/base/bits.h"

enum { BEL = 0x07, ESC = 0x1b };

static void append(struct output_tail *tail, uint8_t byte, uint64_t position)
{
	if (tail->size == ARRAY_LENGTH(tail->bytes)) {
		memcpy(tail->bytes, tail->bytes + LONGEST_TEXT, LONGEST_TEXT);
		memcpy(tail->positions, tail->positions + LONGEST_TEXT,
		       sizeof(tail->positions) / 2);
		tail->size = LONGEST_TEXT;
	}
	tail->bytes[tail->size] = byte;
	tail->positions[tail->size++] = position;
	tail->unmatched = min_u64(tail->unmatched + 1, tail->size);
}

/*
 * Advances the state, and tells whether the byte belongs to a sequence. So that noise hides no
 * message, a letter after a lone ESC is text, and a window title ends with its line at the latest.
 */
static bool is_in_escape(enum escape_state *state, uint8_t byte)
{
	enum escape_state before = *state;

	*state = byte == ESC ? ESCAPE_START : ESCAPE_NONE;
	if (byte == ESC)
		return true;
	switch (before) {
	case ESCAPE_START:
		if (byte == '[' || byte == ']')
			*state = byte == '[' ? ESCAPE_CONTROL : ESCAPE_STRING;
		else if (byte == '(' || byte == ')')
			*state = ESCAPE_CHARSET;
		return byte && strchr("[]()\\78=>", byte);
	case ESCAPE_CONTROL:
		if (byte >= ' ' && byte < '@')
			*state = ESCAPE_CONTROL;
		return byte >= ' ' && byte <= '~';
	case ESCAPE_STRING:
		if (byte != BEL && byte != '\n')
			*state = ESCAPE_STRING;
		return byte != '\n';
	case ESCAPE_CHARSET:
		return byte >= '0' && byte <= '~';
	default:
		return false;
	}
}

void transcript_add(struct transcript *transcript, uint8_t byte)
{
	transcript->length++;
	append(&transcript->raw, byte, transcript->length);
	if (!is_in_escape(&transcript->escape, byte))
		append(&transcript->plain, byte, transcript->length);
}

void transcript_skip(struct transcript *transcript)
{
	transcript->raw.unmatched = 0;
	transcript->plain.unmatched = 0;
}

static const struct output_tail *tail_for(const struct transcript *transcript, const uint8_t *text,
					  size_t size)
{
	return memchr(text, ESC, size) ? &transcript->raw : &transcript->plain;
}

bool transcript_ends_with(const struct transcript *transcript, const uint8_t *text, size_t size)
{
	const struct output_tail *tail = tail_for(transcript, text, size);

	return size <= tail->size && tail->positions[tail->size - 1] == transcript->length &&
	       memcmp(tail->bytes + tail->size - size, text, size) == 0;
}

static void consume(struct output_tail *tail, uint64_t last_position)
{
	while (tail->unmatched && tail->positions[tail->size - tail->unmatched] <= last_position)
		tail->unmatched--;
}

bool transcript_match(struct transcript *transcript, const uint8_t *text, size_t size)
{
	const struct output_tail *tail = tail_for(transcript, text, size);
	const uint8_t *found =
		memmem(tail->bytes + tail->size - tail->unmatched, tail->unmatched, text, size);
	uint64_t last_position;

	if (!found)
		return false;
	last_position = tail->positions[(size_t)(found - tail->bytes) + size - 1];
	consume(&transcript->raw, last_position);
	consume(&transcript->plain, last_position);
	/* A script that expects the start of a sequence may go on to expect its rest. */
	if (tail == &transcript->raw && last_position == transcript->length)
		transcript->escape = ESCAPE_NONE;
	return true;
}
