# System calls at every place in a line, in code too long for the I-cache.
	.include	"micro.inc"

	loop	4
	.rept	900
	l.sys	0
	.rept	6
	l.addi	r3, r3, 1
	.endr
	.endr
	endloop
