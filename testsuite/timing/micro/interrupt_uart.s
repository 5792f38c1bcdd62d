# A UART at 0x90000000, on line 2, is asked to interrupt as soon as it can send.
	.include	"handlers.inc"
	.macro	handlers
	.org	0x800
	l.lbz	r25, 2(r21)		# IIR
	l.sb	1(r21), r0		# IER
	l.msync
	l.mtspr	r0, r0, SPR_PICSR
	l.addi	r29, r29, 1
	l.rfe
	.endm
	.include	"micro.inc"

	l.movhi	r21, 0x9000
	l.ori	r22, r0, 2
	l.ori	r4, r0, 1 << 2
	l.mtspr	r0, r4, SPR_PICMR
	enable	SR_IEE
	loop	500
	l.sb	1(r21), r22
	.rept	4
	mixed_work
	.endr
	endloop
