#include "support/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void error_set(struct error *err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(err->message, sizeof(err->message), format, arguments);
	va_end(arguments);
}

void *calloc_or_fail(size_t size, struct error *err)
{
	void *memory = calloc(1, size);

	if (!memory)
		(void)fail_no_memory(err);
	return memory;
}

void report_warning(const struct reporter *reporter, const char *format, ...)
{
	struct error warning;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(warning.message, sizeof(warning.message), format, arguments);
	va_end(arguments);
	reporter->warn(reporter->context, warning.message);
}

void report_notice(const struct reporter *reporter, const char *format, ...)
{
	struct error notice;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(notice.message, sizeof(notice.message), format, arguments);
	va_end(arguments);
	(reporter->notice ? reporter->notice : reporter->warn)(reporter->context, notice.message);
}
