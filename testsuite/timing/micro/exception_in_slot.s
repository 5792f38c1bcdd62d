# Exceptions in the delay slots of a jump and of a mispredicted branch.
	.include	"handlers.inc"
	.macro	handlers
	.org	0x600
	skip	8
	.org	0x700
	skip	8
	.endm
	.include	"micro.inc"

	loop	500
	.rept	2
	l.j	1f
	 l.lwz	r5, 1(r20)
	l.nop
1:	l.sfeq	r0, r0
	l.bf	2f
	 .word	0xfc000000
	l.nop
2:
	.endr
	endloop
