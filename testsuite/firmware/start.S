/* The vectors, the reset code, and the way into and out of exception handlers. */
#include "board.h"

/* struct context in kernel.c: the PC and SR take the places of r0 and r1. */
#define CONTEXT_SIZE (32 * 4 + RED_ZONE)
#define SAVED_LATER 2,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31

.macro function name
	.global	\name
	.type	\name, @function
\name:
.endm

.macro address register, symbol
	l.movhi	\register, hi(\symbol)
	l.ori	\register, \register, lo(\symbol)
.endm

.macro stack name, size
	.section .stacks, "aw", @nobits
	.balign	8
	.type	\name, @object
	.size	\name, \size
\name:	.skip	\size
	.set	.L\name\()_top, .
.endm

	stack	main_stack, 1024
	stack	handler_stack, 512

.macro vector number, name
	.org	\number * 0x100
	function \name
	l.addi	r1, r1, -CONTEXT_SIZE
	l.sw	3 * 4(r1), r3
	l.j	exception_entry
	 l.ori	r3, r0, \number
	.size	\name, . - \name
.endm

	.section .vectors, "ax"
	.org	0x100
	function _start
	l.j	reset
	 l.movhi r0, 0
	.size	_start, . - _start

	vector	2, bus_error_vector
	vector	3, data_page_fault_vector
	vector	4, code_page_fault_vector
	vector	5, tick_vector
	vector	6, alignment_vector
	vector	7, illegal_instruction_vector
	vector	8, interrupt_vector
	vector	9, dtlb_miss_vector
	vector	10, itlb_miss_vector
	vector	11, range_vector
	vector	12, system_call_vector
	vector	13, floating_point_vector
	vector	14, trap_vector

/* Invalidates every set of a cache and turns it on, if the processor has it. */
.macro enable_cache present, cfgr, bir, sr_bit
	l.mfspr	r3, r0, SPR_UPR
	l.andi	r3, r3, \present
	l.sfeqi	r3, 0
	l.bf	2f
	 l.mfspr r3, r0, \cfgr
	l.andi	r4, r3, 0x80
	l.srli	r4, r4, 3
	l.addi	r4, r4, 16		/* bytes in a line */
	l.srli	r3, r3, 3
	l.andi	r3, r3, 15
	l.sll	r3, r4, r3		/* bytes in a way */
1:	l.sub	r3, r3, r4
	l.sfnei	r3, 0
	l.bf	1b
	 l.mtspr r0, r3, \bir
	l.mfspr	r3, r0, SPR_SR
	l.ori	r3, r3, \sr_bit
	l.mtspr	r0, r3, SPR_SR
2:
.endm

.macro copy_from_flash start, end, image
	address	r3, \start
	address	r4, \end
	address	r5, \image
	l.j	2f
	 l.nop
1:	l.lwz	r6, 0(r5)
	l.addi	r5, r5, 4
	l.sw	0(r3), r6
	l.addi	r3, r3, 4
2:	l.sfltu	r3, r4
	l.bf	1b
	 l.nop
.endm

/* Empty, but it gives .fast an image in flash even if all else in it comes from .bss. */
	.section .fast_anchor, "a", @progbits

/* Stays in flash, because it runs before anything has been copied. */
	.section .boot, "ax"
	function reset
	.irp	n, SAVED_LATER
	l.movhi	r\n, 0
	.endr
	enable_cache UPR_ICACHE, SPR_ICCFGR, SPR_ICBIR, SR_ICACHE
	enable_cache UPR_DCACHE, SPR_DCCFGR, SPR_DCBIR, SR_DCACHE
	copy_from_flash data_start, data_end, data_image
	copy_from_flash fast_start, fast_end, fast_image

	address	r3, bss_start
	address	r4, bss_end
1:	l.sw	0(r3), r0
	l.addi	r3, r3, 4
	l.sfltu	r3, r4
	l.bf	1b
	 l.nop

	l.msync				/* copied code must reach memory before it is fetched */
	l.movhi	r3, hi(.Lmain_stack_top)
	l.ori	r1, r3, lo(.Lmain_stack_top)
	l.jal	main
	 l.nop
	l.j	halt
	 l.or	r3, r11, r0
	.size	reset, . - reset

	function halt
	l.nop	1
1:	l.j	1b
	 l.nop
	.size	halt, . - halt

/*
 * Saves the interrupted task on its own stack and calls handle_exception(vector, context) on the
 * handlers' stack. That returns the context to resume, which may be another task's.
 */
	.section .text.exception_entry, "ax"
	function exception_entry
	.irp	n, SAVED_LATER
	l.sw	\n * 4(r1), r\n
	.endr
	l.mfspr	r4, r0, SPR_EPCR
	l.mfspr	r5, r0, SPR_ESR
	l.sw	0(r1), r4
	l.sw	4(r1), r5
	l.or	r4, r1, r0
	l.movhi	r5, hi(.Lhandler_stack_top)
	l.jal	handle_exception
	 l.ori	r1, r5, lo(.Lhandler_stack_top)

	l.or	r1, r11, r0
	l.lwz	r4, 0(r1)
	l.lwz	r5, 4(r1)
	l.mtspr	r0, r4, SPR_EPCR
	l.mtspr	r0, r5, SPR_ESR
	.irp	n, 3,SAVED_LATER
	l.lwz	r\n, \n * 4(r1)
	.endr
	l.addi	r1, r1, CONTEXT_SIZE
	l.rfe
	.size	exception_entry, . - exception_entry
