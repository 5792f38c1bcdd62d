# Turns both caches off and on again.
	.include	"micro.inc"

	l.mfspr	r21, r0, SPR_SR
	l.andi	r22, r21, 0xffe7
	loop	500
	l.mtspr	r0, r22, SPR_SR
	.rept	4
	l.addi	r3, r3, 1
	.endr
	l.lwz	r4, 0(r20)
	l.mtspr	r0, r21, SPR_SR
	.rept	4
	l.addi	r3, r3, 1
	.endr
	l.lwz	r4, 0(r20)
	endloop
