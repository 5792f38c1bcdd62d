# An illegal instruction, skipped by its handler.
	.include	"handlers.inc"
	.macro	handlers
	.org	0x700
	skip	4
	.endm
	.include	"micro.inc"

	loop	500
	.rept	4
	.word	0xfc000000
	l.addi	r4, r4, 1
	.endr
	endloop
