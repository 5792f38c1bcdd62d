/* libgcc's unwinder lands in two clean-ups, as it does for a C++ exception. Needs -fexceptions. */
#include <stddef.h>
#include <unwind.h>

/* NOLINTBEGIN(misc-unused-parameters,bugprone-reserved-identifier): the interfaces are libgcc's */

#define KEEP __attribute__((noipa))

void swap(unsigned *from, unsigned *to);
void __register_frame_info(const void *frames, void *object);

static struct _Unwind_Exception exception;
static volatile unsigned work;

__asm__(".section .eh_frame, \"a\"\nframes:\n.text");
extern const char frames[];

/* What the unwinder needs of a C library. Without memory it searches the frames in turn. */
void *malloc(size_t size)
{
	return NULL;
}

void free(void *block)
{
}

void abort(void)
{
	for (;;)
		__asm__ volatile("l.ori r3, r0, 1\nl.nop 12");
}

size_t strlen(const char *text)
{
	const volatile char *end = text;

	while (*end)
		end++;
	return end - text;
}

void *memcpy(void *to, const void *from, size_t size)
{
	while (size--)
		((volatile char *)to)[size] = ((const char *)from)[size];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	while (size--)
		((volatile char *)to)[size] = (char)byte;
	return to;
}

static _Unwind_Reason_Code go_on(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
				 struct _Unwind_Exception *thrown, struct _Unwind_Context *context,
				 void *argument)
{
	return _URC_NO_REASON;
}

KEEP void clean_inner(int *unused)
{
	work++;
}

KEEP void clean_outer(int *unused)
{
	__asm__ volatile("l.ori r3, r0, 0\nl.nop 12");
}

KEEP void thrower(void)
{
	_Unwind_ForcedUnwind(&exception, go_on, NULL);
	work++;
}

/* The landing pad is in the outermost of several calls of this function. */
KEEP void recurse(int levels)
{
	if (levels == 3) {
		__attribute__((cleanup(clean_inner))) int guard = 0;

		recurse(levels - 1);
	} else if (levels) {
		recurse(levels - 1);
	} else {
		thrower();
	}
	work++;
}

KEEP void outer(void)
{
	__attribute__((cleanup(clean_outer))) int guard = 0;

	recurse(3);
}

int main(void)
{
	static unsigned object[16], home[32], start[32];

	__register_frame_info(frames, object);
	start[1] = 0x100000; /* the unwinder needs a large stack */
	start[9] = (unsigned)outer;
	swap(home, start);
	return 2;
}

/* NOLINTEND(misc-unused-parameters,bugprone-reserved-identifier) */
