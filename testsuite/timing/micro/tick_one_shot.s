# A one-shot timer that its handler winds up again.
	.include	"handlers.inc"
	.macro	handlers
	.org	0x500
	l.mtspr	r0, r0, SPR_TTCR
	set_timer	TICK_ONE_SHOT + 150
	l.rfe
	.endm
	.include	"micro.inc"

	set_timer	TICK_ONE_SHOT + 150
	enable	SR_TEE
	loop	2000
	mixed_work
	endloop
