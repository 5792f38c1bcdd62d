/* The values of sim's options. A reader that refuses one says what it must be. */
#ifndef TOOLS_SIM_ARGUMENT_H
#define TOOLS_SIM_ARGUMENT_H

#include <stdint.h>

#include "support/base/error.h"

/* One option as it was given. */
struct argument {
	int code;
	const char *name;  /* the long one */
	const char *value; /* empty if there is none */
	bool has_value;
	struct error *err;
};

bool argument_choose(const struct argument *argument, const char *const *words, const char *allowed,
		     uint32_t *choice);
bool argument_count(const struct argument *argument, uint64_t *count);
bool argument_seconds(const struct argument *argument, double *seconds);
bool argument_memory_size(const struct argument *argument, uint64_t *size);
bool argument_history_size(const struct argument *argument, uint64_t *size);
bool argument_address(const struct argument *argument, uint32_t *address);
bool argument_path(const struct argument *argument, const char **path);

#endif
