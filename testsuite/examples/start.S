/* Start-up for a C program with one interrupt handler. Other exceptions end the run. */
#define SAVED 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31
#define FRAME 256 /* the registers, and the 128 bytes that a function may use below r1 */

	/* The linker puts this section first, even before the one that GCC gives to main. */
	.section .text.unlikely, "ax"

	.org 0x100
	l.movhi	r1, hi(stack_top)
	l.ori	r1, r1, lo(stack_top)
	l.jal	main
	l.nop
	l.ori	r3, r11, 0
	l.nop	12

	.irp vector, 0x200, 0x300, 0x400, 0x500, 0x600, 0x700
	.org \vector
	l.ori	r3, r0, \vector >> 8
	l.nop	12
	.endr

	.org 0x800
	l.addi	r1, r1, -FRAME
	.irp n, SAVED
	l.sw	4 * \n(r1), r\n
	.endr
	l.jal	on_interrupt
	l.nop
	.irp n, SAVED
	l.lwz	r\n, 4 * \n(r1)
	.endr
	l.addi	r1, r1, FRAME
	l.rfe

	.bss
	.balign 4
	.space 0x4000
stack_top:
