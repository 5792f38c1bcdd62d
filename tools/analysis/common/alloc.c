#include "tools/analysis/common/alloc.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { STATUS_BAD_INPUT = 125 };

void exit_out_of_memory(void)
{
	flockfile(stderr); /* never unlocked, so that a second thread does not repeat the message */
	fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
	_exit(STATUS_BAD_INPUT); /* exit would run destructors under the other threads */
}

void *must_calloc(size_t count, size_t size)
{
	return allocated(calloc(count ? count : 1, size));
}

char *must_strdup(const char *text)
{
	return allocated(strdup(text));
}

char *must_vasprintf(const char *format, va_list arguments)
{
	char *text;

	check_allocation(vasprintf(&text, format, arguments) >= 0);
	return text;
}

char *must_asprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = must_vasprintf(format, arguments);
	va_end(arguments);
	return text;
}
