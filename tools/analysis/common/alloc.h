/*
 * Allocation that cannot fail. An analysis has no state to save, so when memory runs out it prints
 * "out of memory" and exits with status 125, and callers need no checks. Output files are written
 * with report_make_into (reports/report.h), so that such an exit leaves no partial file.
 */
#ifndef TOOLS_ANALYSIS_COMMON_ALLOC_H
#define TOOLS_ANALYSIS_COMMON_ALLOC_H

#include <stdarg.h>
#include <stdbool.h>

#include "support/base/error.h"
#include "support/base/intern.h"
#include "support/base/vector.h"

/* May be called on any thread. */
_Noreturn void exit_out_of_memory(void);

/* Exits unless `succeeded`, the result of a call that can fail only for lack of memory. */
static inline void check_allocation(bool succeeded)
{
	if (!succeeded)
		exit_out_of_memory();
}

/* Returns the pointer, or exits as check_allocation does if it is NULL. */
static inline void *allocated(void *pointer)
{
	check_allocation(pointer != NULL);
	return pointer;
}

/* The must_ functions never return NULL, even for a count of 0. The caller frees the result. */
void *must_calloc(size_t count, size_t size);
char *must_strdup(const char *text);
char *must_asprintf(const char *format, ...) PRINTF_LIKE(1);
char *must_vasprintf(const char *format, va_list arguments);

static inline uint32_t must_intern(struct intern_table *table, const void *data, size_t size)
{
	uint32_t number = intern(table, data, size);

	check_allocation(number != INTERN_FAILED);
	return number;
}

/* The table's own copy of the text, which lasts until intern_clear. */
static inline const char *must_intern_text(struct intern_table *table, const char *text)
{
	return intern_data(table, must_intern(table, text, strlen(text) + 1));
}

#define must_reserve(vector, wanted) check_allocation(vector_reserve(vector, wanted))
#define must_push(vector, ...) check_allocation(vector_push(vector, __VA_ARGS__))
#define must_insert(vector, index, ...) check_allocation(vector_insert(vector, index, __VA_ARGS__))
#define must_extend(vector, wanted) check_allocation(vector_extend(vector, wanted))

/* Points to item `index`, after adding zeroed items up to it. Evaluates `index` more than once. */
#define must_at(vector, index) (must_extend(vector, (size_t)(index) + 1), &(vector)->items[index])

#endif
