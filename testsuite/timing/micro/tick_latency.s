# Reports the sum of TTCR as the first instruction of each tick's handler reads it.
	.include	"handlers.inc"
	.macro	handlers
	.org	0x500
	l.mfspr	r25, r0, SPR_TTCR
	l.add	r3, r3, r25
	set_timer	TICK_RESTART + 211
	l.rfe
	.endm
	.include	"micro.inc"

	set_timer	TICK_RESTART + 211
	enable	SR_TEE
	loop	1000
	.rept	2
	l.lwz	r4, 0(r20)
	l.mul	r5, r4, r30
	l.sw	4(r20), r5
	l.addi	r6, r6, 1
	.endr
	endloop
