/* What runtime.c offers a program besides the C library. */
#ifndef RUNTIME_H
#define RUNTIME_H

#include <stddef.h>

/* Build a file into the image, from NAME up to NAME_end, where a 0 follows.
   PATH is relative to the build tree or to the folder of the main file. */
#define EMBED(name, path)                                                              \
	__asm__(".pushsection .rodata\n"                                               \
		".balign 4\n" #name ": .incbin \"" path "\"\n" #name "_end: .byte 0\n" \
		".popsection");                                                        \
	extern const unsigned char(name)[], name##_end[]

/* End the run with status 1 unless the condition holds. */
#define CHECK(condition) ((condition) ? (void)0 : check_failed(__LINE__, #condition))
_Noreturn void check_failed(int line, const char *condition);

/* Add bytes to the checksum that is printed at exit. Printed text is added anyway. */
void digest(const void *data, size_t size);

#endif
