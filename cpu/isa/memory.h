/* The page size, and the kinds of memory access. Recordings hold these numbers. */
#ifndef CPU_ISA_MEMORY_H
#define CPU_ISA_MEMORY_H

#include <stdint.h>

enum { PAGE_BITS = 13, PAGE_BYTES = 1 << PAGE_BITS };
enum { PAGE_COUNT = 1 << (32 - PAGE_BITS) };
#define PAGE_MASK (~(uint32_t)(PAGE_BYTES - 1))

/* An access is one kind plus one width, as in the type byte of or1ksim's records. */
enum access_bits {
	ACCESS_READ = 0x01,
	ACCESS_WRITE = 0x02,
	ACCESS_FETCH = 0x04,
	ACCESS_8 = 0x08,
	ACCESS_16 = 0x10,
	ACCESS_32 = 0x20,
};

#endif
