/* What newlib asks of a system with one thread and no files. */
#define EXPORT(name) .global name; name:

EXPORT(_or1k_libc_getreent)
	l.movhi	r11, ha(_impure_ptr)
	l.lwz	r11, lo(_impure_ptr)(r11)
EXPORT(__malloc_lock)
EXPORT(__malloc_unlock)
	l.jr	r9
	 l.nop

EXPORT(_sbrk_r)
	l.movhi	r13, ha(heap_end)
	l.lwz	r11, lo(heap_end)(r13)
	l.add	r4, r4, r11
	l.jr	r9
	 l.sw	lo(heap_end)(r13), r4

	.irp call, read, write, lseek, close, fstat, isatty, getpid, kill
EXPORT(_\call\()_r)
	.endr
	l.jr	r9
	 l.addi	r11, r0, -1

EXPORT(_exit)
	l.trap	0

	.data
	.balign	4
heap_end:
	.long	__bss_end
