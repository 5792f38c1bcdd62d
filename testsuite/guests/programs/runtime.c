/* newlib's system calls for an image that runs alike on the simulator and on QEMU's
   "virt" board: a console and a heap, no files, and a clock that stands still. */
#include <errno.h>
#include <reent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/times.h>

#include "runtime.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define QEMU_UART (*(volatile char *)0x90000000)

extern char __bss_end[], __heap_end[];
_Noreturn void halt(int status);
int main(int argc, char **argv);

static int have_nops; /* l.nop 4 prints */
static unsigned checksum = 2166136261u;

void digest(const void *data, size_t size)
{
	const unsigned char *byte = data;
	unsigned sum = checksum;

	while (size--)
		sum = (sum ^ *byte++) * 16777619u; /* FNV-1a */
	checksum = sum;
}

void check_failed(int line, const char *condition)
{
	printf("FAIL at line %d: %s\n", line, condition);
	exit(1);
}

static void print_checksum(void)
{
	fflush(stdout);
	printf("checksum %08x\n", checksum);
}

/* Called by the workloads' crt0.S, as LIBRARY_START. */
void rt_start(void)
{
	static char *argv[] = { "program", NULL };
	register int answer __asm__("r11") = 0;

	__asm__ volatile("l.nop 11" : "+r"(answer)); /* QEMU leaves r11 alone */
	have_nops = answer;
	atexit(print_checksum);
	exit(main(1, argv));
}

static void put(int c)
{
	if (have_nops) {
		register int argument __asm__("r3") = c;
		__asm__ volatile("l.nop 4" : : "r"(argument));
	} else {
		QEMU_UART = (char)c;
	}
}

_ssize_t _write_r(struct _reent *r, int fd, const void *data, size_t size)
{
	digest(data, size);
	for (size_t i = 0; i < size; i++)
		put(((const unsigned char *)data)[i]);
	return size;
}

void *_sbrk_r(struct _reent *r, ptrdiff_t size)
{
	static char *top = __bss_end;

	if (size > __heap_end - top) {
		r->_errno = ENOMEM;
		return (void *)-1; /* NOLINT(performance-no-int-to-ptr): sbrk's way to fail */
	}
	top += size;
	return top - size;
}

int _fstat_r(struct _reent *r, int fd, struct stat *status)
{
	*status = (struct stat){ .st_mode = S_IFCHR };
	return 0;
}

int _gettimeofday_r(struct _reent *r, struct timeval *now, void *zone)
{
	*now = (struct timeval){ 0 };
	return 0;
}

clock_t _times_r(struct _reent *r, struct tms *used)
{
	*used = (struct tms){ 0 };
	return 0;
}

static int unsupported(struct _reent *r)
{
	r->_errno = ENOSYS;
	return -1;
}

int _open_r(struct _reent *r, const char *name, int flags, int mode)
{
	return unsupported(r);
}
_off_t _lseek_r(struct _reent *r, int fd, _off_t offset, int whence)
{
	return unsupported(r);
}
int _link_r(struct _reent *r, const char *from, const char *to)
{
	return unsupported(r);
}
int _rename_r(struct _reent *r, const char *from, const char *to)
{
	return unsupported(r);
}
int _unlink_r(struct _reent *r, const char *name)
{
	return unsupported(r);
}
int unlink(const char *name)
{
	return unsupported(_impure_ptr);
}
_ssize_t _read_r(struct _reent *r, int fd, void *data, size_t size)
{
	return 0;
}
int _close_r(struct _reent *r, int fd)
{
	return 0;
}
int _isatty_r(struct _reent *r, int fd)
{
	return 1;
}
int _getpid_r(struct _reent *r)
{
	return 1;
}
int _kill_r(struct _reent *r, int pid, int signal)
{
	halt(128 + signal);
}
void _exit(int status)
{
	halt(status);
}

/* One thread, and no destructors. */
struct _reent *__getreent(void)
{
	return _impure_ptr;
}
void __malloc_lock(struct _reent *r)
{
}
void __malloc_unlock(struct _reent *r)
{
}
void _fini(void)
{
}
