/* The guest's latest output, in which a script looks for texts. */
#ifndef TOOLS_CHECK_SCRIPT_TRANSCRIPT_H
#define TOOLS_CHECK_SCRIPT_TRANSCRIPT_H

#include "tools/check/script/steps.h"

/* Where in an escape sequence of ECMA-48 the output is. */
enum escape_state { ESCAPE_NONE, ESCAPE_START, ESCAPE_CONTROL, ESCAPE_STRING, ESCAPE_CHARSET };

struct output_tail {
	size_t size;
	size_t unmatched; /* how many of the last bytes came after the previous match */
	uint8_t bytes[2 * LONGEST_TEXT];
	uint64_t positions[2 * LONGEST_TEXT]; /* of each byte in the whole output */
};

/*
 * Zero-initialised is empty. A text that holds an ESC is looked for in `raw`. Any other is looked
 * for in `plain`, which lacks colour codes and other escape sequences.
 */
struct transcript {
	struct output_tail raw, plain;
	uint64_t length;
	enum escape_state escape;
};

void transcript_add(struct transcript *transcript, uint8_t byte);

/* Keeps all that has come so far from being matched. */
void transcript_skip(struct transcript *transcript);

/* Whether the byte that was added last completes the text. */
bool transcript_ends_with(const struct transcript *transcript, const uint8_t *text, size_t size);

/* Looks for the text after the previous match. The next search starts after what is found. */
bool transcript_match(struct transcript *transcript, const uint8_t *text, size_t size);

#endif
