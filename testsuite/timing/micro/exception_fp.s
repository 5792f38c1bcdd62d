# A division by zero with floating-point exceptions enabled.
	.include	"handlers.inc"
	.macro	handlers
	.org	0xd00
	l.mtspr	r0, r0, SPR_FPCSR
	l.addi	r3, r3, 1
	l.mtspr	r0, r22, SPR_EPCR
	l.rfe
	.endm
	.include	"micro.inc"

	l.movhi	r21, 0x3f80
	li	r22, 1f
	l.ori	r23, r0, 1
	loop	1000
	l.mtspr	r0, r23, SPR_FPCSR
	lf.div.s	r5, r21, r0
1:	l.addi	r4, r4, 1
	endloop
