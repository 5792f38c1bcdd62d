/* The page size, and the kinds of memory access. Recordings hold these numbers. */
#ifndef CPU_ISA_MEMORY_H
#define CPU_ISA_MEMORY_H

#include <stdbool.h>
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

enum {
	ACCESS_KINDS = ACCESS_READ | ACCESS_WRITE | ACCESS_FETCH,
	ACCESS_WIDTHS = ACCESS_8 | ACCESS_16 | ACCESS_32,
	ACCESS_INSN = ACCESS_FETCH | ACCESS_32,
};

/* Whether these bits are a read or a write of one width. */
static inline bool access_is_data(uint8_t access)
{
	uint32_t kind = access & ACCESS_KINDS;
	uint32_t width = access - kind;

	return (kind == ACCESS_READ || kind == ACCESS_WRITE) &&
	       (width == ACCESS_8 || width == ACCESS_16 || width == ACCESS_32);
}

#endif
