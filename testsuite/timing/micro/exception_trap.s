# A trap, skipped by its handler.
	.include	"handlers.inc"
	.macro	handlers
	.org	0xe00
	skip	4
	.endm
	.include	"micro.inc"

	loop	500
	.rept	4
	l.trap	0
	l.addi	r4, r4, 1
	.endr
	endloop
