/*
 * Start-up code for the programs of several cores. Each core gets a stack, turns its caches on and
 * calls core_main(its number). If that returns, the core sleeps.
 */
#define SAVED 3,4,5,6,7,8,9,11,12,13,15,17,19,21,23,25,27,29,31
#define FRAME 256

	.text
	.org	0x100
	.global	_start
_start:	l.movhi	r0, 0
	l.mfspr	r3, r0, 128		/* COREID */
	l.slli	r4, r3, 14
	l.movhi	r1, 0x40
	l.sub	r1, r1, r4
	l.ori	r4, r0, 0x8019		/* caches on */
	l.jal	core_main
	 l.mtspr r0, r4, 17
park:	l.ori	r3, r0, 0x10		/* doze */
	l.mtspr	r0, r3, 0x4000
	l.j	park
	 l.nop

	.org	0x500
	l.addi	r1, r1, -FRAME
	l.sw	2 * 4(r1), r3
	l.j	interrupt
	 l.ori	r3, r0, 5

	.org	0x600
unaligned:
	l.j	unaligned
	 l.nop

	.org	0x800
	l.addi	r1, r1, -FRAME
	l.sw	2 * 4(r1), r3
	l.ori	r3, r0, 8
interrupt:
	.irp	n, SAVED
	l.sw	\n * 4(r1), r\n
	.endr
	l.jal	on_interrupt
	 l.nop
	.irp	n, SAVED
	l.lwz	r\n, \n * 4(r1)
	.endr
	l.lwz	r3, 2 * 4(r1)
	l.addi	r1, r1, FRAME
	l.rfe

	.weak	on_interrupt
	.type	on_interrupt, @function
on_interrupt:
	l.jr	r9
	 l.nop
