/*
 * For LD_PRELOAD: allocation number $FAIL_ALLOCATION fails, counting from 1. If it was reached, the
 * file "failed" gets the name of the program or library that asked for it.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *old, size_t size) __asm__("__libc_realloc");
void *real_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

static atomic_long left;

__attribute__((constructor)) static void arm(void)
{
	const char *number = getenv("FAIL_ALLOCATION");

	left = number ? strtol(number, NULL, 10) : 0;
}

static bool fails(const void *caller)
{
	if (atomic_fetch_sub(&left, 1) != 1)
		return false;

	int mark = creat("failed", 0600);
	Dl_info place;

	if (!dladdr(caller, &place) || write(mark, place.dli_fname, strlen(place.dli_fname)) <= 0 ||
	    close(mark) != 0)
		abort();
	errno = ENOMEM;
	return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the library's are reserved */
void *malloc(size_t size)
{
	return fails(__builtin_return_address(0)) ? NULL : real_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return fails(__builtin_return_address(0)) ? NULL : real_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
	return fails(__builtin_return_address(0)) ? NULL : real_realloc(old, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return fails(__builtin_return_address(0)) ? NULL : real_memalign(alignment, size);
}

int posix_memalign(void **result, size_t alignment, size_t size)
{
	*result = aligned_alloc(alignment, size);
	return *result ? 0 : ENOMEM;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
