/*
 * The one reader of the numbers that users type: in options, keys, budgets, scripts and
 * expressions. doc/reference/configuration.md#numbers has the syntax.
 */
#ifndef SUPPORT_BASE_NUMBER_H
#define SUPPORT_BASE_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

/* The ways to write a number. A caller passes the set that it accepts. */
enum number_form {
	/* The kinds of unit, and what the value is then counted in. */
	NUMBER_BARE = 1 << 0,
	NUMBER_BYTES = 1 << 1,
	NUMBER_PICOSECONDS = 1 << 2,
	NUMBER_HERTZ = 1 << 3,
	NUMBER_CYCLES = 1 << 4,
	NUMBER_PERCENT = 1 << 5,

	/* 010 is 8, as in C and or1ksim. Without this flag it is refused, as it might be 10. */
	NUMBER_OCTAL = 1 << 6,
	/* No blank comes before the unit, as in an expression. */
	NUMBER_UNSPACED = 1 << 7,
	/* Decimal digits only, as in the name r12 or the command x/16xb. */
	NUMBER_DIGITS = 1 << 8,

	/* K, M and G are powers of 1024, so not for counts, where 1M may mean a million. */
	NUMBER_SIZE = NUMBER_BARE | NUMBER_BYTES,
};

struct number {
	enum number_form unit;
	long double value; /* never negative */
	uint64_t whole;	   /* the same exactly, if `is_whole` */
	bool is_whole;

	/* The base that the number was written in, which gives a C literal its type. */
	uint32_t base;
	bool is_real;	  /* with a point or an exponent */
	bool is_unsigned; /* with U */
	uint32_t longs;	  /* with so many L */
};

/* Reads the unsigned number that `text` starts with. Returns what follows it, or NULL. */
const char *number_scan(const char *text, uint32_t forms, struct number *number);

/* The number must be all of the text, but for blanks. Only an integer may have a sign. */
bool number_parse(const char *text, uint32_t forms, struct number *number);
bool number_parse_integer(const char *text, uint32_t forms, int64_t least, int64_t most,
			  int64_t *value);

/* Whether the text is decimal digits for a number below `limit`. */
bool number_parse_index(const char *text, uint64_t limit, uint32_t *index);

/* Advice to append to a message: "; ..." if the text starts with an ambiguous number, else "". */
const char *number_advice(const char *text, uint32_t forms);

#endif
