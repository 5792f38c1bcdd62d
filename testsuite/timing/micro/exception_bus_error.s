# A load from an address that nothing answers.
	.include	"handlers.inc"
	.macro	handlers
	.org	0x200
	skip	4
	.endm
	.include	"micro.inc"

	l.movhi	r21, 0xa000
	loop	500
	.rept	4
	l.lwz	r5, 0(r21)
	l.addi	r4, r4, 1
	.endr
	endloop
