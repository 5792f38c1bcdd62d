/* Takes 24 bytes of a stack that has 16. */
	.org 0x100
	.type	reset, @function
reset:	l.movhi	r1, hi(small + 16)
	l.ori	r1, r1, lo(small + 16)
	l.jal	work
	 l.nop
	l.ori	r3, r0, 0
	l.nop	1

	.type	work, @function
work:	l.addi	r1, r1, -24
	l.sw	20(r1), r0
	l.sw	0(r1), r0
	l.jr	r9
	 l.addi	r1, r1, 24

	.data
	.space	64
	.type	small, @object
small:	.space	16
	.size	small, 16
