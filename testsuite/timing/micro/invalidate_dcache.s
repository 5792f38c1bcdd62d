# Invalidates a line of the D-cache between two loads from it.
	.include	"micro.inc"

	loop	500
	.rept	2
	l.lwz	r4, 0(r20)
	l.addi	r3, r3, 1
	l.mtspr	r0, r20, SPR_DCBIR
	l.lwz	r4, 4(r20)
	l.mtspr	r0, r20, SPR_DCBIR
	l.mtspr	r0, r20, SPR_DCBIR
	.endr
	endloop
