/* Numbers as people write them in configurations. Each function takes the whole text or fails. */
#ifndef SUPPORT_CONFIG_VALUE_H
#define SUPPORT_CONFIG_VALUE_H

#include <stdbool.h>
#include <stdint.h>

/* C syntax, with 0b for binary, `_` between digits, and K, M or G for powers of 1024. */
bool parse_integer(const char *text, int64_t *value);

/* A decimal number and ps, ns, us, ms or s, that come to at least a picosecond. */
bool parse_duration(const char *text, int64_t *picoseconds);

/* Whether this word can only be the unit of a number before it. */
bool is_unit(const char *word);

#endif
