/* How a failure or a warning travels from where it is found to the program's main. */
#ifndef SUPPORT_BASE_ERROR_H
#define SUPPORT_BASE_ERROR_H

#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* One line for the user that says where and why, without a program name or a newline. */
struct error {
	char message[1024];
};

void error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* Sets the message and yields false. A macro, so that static analysis sees the false. */
#define fail(err, ...) (error_set((err), __VA_ARGS__), false)
#define fail_no_memory(err) fail((err), "out of memory")

/* Zeroed memory to free, or NULL with the error set. */
void *calloc_or_fail(size_t size, struct error *err) __attribute__((malloc));

/* Receives problems that do not stop the work. Library code never prints. */
struct reporter {
	void (*warn)(void *context, const char *message);
	void *context;
	/* For what is no problem, such as where a server listens. If NULL, `warn` gets it. */
	void (*notice)(void *context, const char *message);
};

void report_warning(const struct reporter *reporter, const char *format, ...) PRINTF_LIKE(2);
void report_notice(const struct reporter *reporter, const char *format, ...) PRINTF_LIKE(2);

#endif
