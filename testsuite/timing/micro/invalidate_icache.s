# Invalidates the lines of a function in a loop, and then calls it.
	.include	"micro.inc"

	loop	300
	li	r4, far
	l.addi	r5, r4, 128
1:	l.mtspr	r0, r4, SPR_ICBIR
	l.addi	r4, r4, 16
	l.sfltu	r4, r5
	l.bf	1b
	 l.nop
	l.jal	far
	 l.nop
	endloop

	.org	0x1800
far:	.rept	30
	l.addi	r3, r3, 1
	.endr
	l.jr	r9
	 l.nop
