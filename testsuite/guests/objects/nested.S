/*
 * Handlers that share the task's stack. A system call traps, so that two are open, and then
 * switches stacks by an ordinary return, as Linux does. The other task does the same, and at last
 * leaves a handler by a long jump.
 */
	.macro	handler
	l.addi	r1, r1, -16
	l.mfspr	r20, r0, 32
	l.sw	0(r1), r20
	.endm

	.macro	return skip
	l.lwz	r20, 0(r1)
	l.addi	r20, r20, \skip
	l.mtspr	r0, r20, 32
	l.addi	r1, r1, 16
	l.rfe
	.endm

	.org	0x100
	l.j	first
	 l.ori	r1, r0, lo(first_stack + 256)

	.org	0x700
	handler
	l.ori	r9, r0, lo(landed)
	l.jr	r9
	 l.ori	r1, r0, lo(first_stack + 256)

	.org	0xc00
	handler
	l.trap	0
	l.jal	switch
	 l.nop
	return	0

	.org	0xe00
	handler
	return	4

switch:
	l.addi	r1, r1, -4
	l.sw	0(r1), r9
	l.lwz	r20, lo(other)(r0)
	l.sw	lo(other)(r0), r1
	l.ori	r1, r20, 0
	l.lwz	r9, 0(r1)
	l.jr	r9
	 l.addi	r1, r1, 4

first:
	l.addi	r1, r1, -8
	l.sw	0(r1), r0
	l.sys	0
	l.sys	0
	l.cust8
landed:
	l.sw	-4(r1), r0
	l.j	finish
	 l.nop
finish:
	l.ori	r3, r0, 0
	l.nop	12

second:
	l.addi	r1, r1, -100
	l.sw	0(r1), r0
1:	l.sys	0
	l.j	1b
	 l.nop

	.data
other:
	.long	second_stack + 252
first_stack:
	.space	256
second_stack:
	.space	252
	.long	second
