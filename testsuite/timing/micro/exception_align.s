# Misaligned loads and stores, skipped by their handler.
	.include	"handlers.inc"
	.macro	handlers
	.org	0x600
	skip	4
	.endm
	.include	"micro.inc"

	loop	500
	.rept	2
	l.lwz	r5, 1(r20)
	l.addi	r4, r4, 1
	l.sw	2(r20), r4
	l.lwz	r5, 0(r20)
	.endr
	endloop
