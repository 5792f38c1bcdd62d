# Reports the sum of TTCR as read at various distances from a write to it.
	.include	"handlers.inc"
	.macro	handlers
# None.
	.endm
	.include	"micro.inc"

	set_timer	TICK_FREE
	loop	500
	l.mfspr	r4, r0, SPR_TTCR
	l.add	r3, r3, r4
	l.mtspr	r0, r30, SPR_TTCR
	l.mfspr	r4, r0, SPR_TTCR
	l.mul	r5, r4, r4
	l.mfspr	r5, r0, SPR_TTCR
	l.add	r3, r3, r4
	l.add	r3, r3, r5
	endloop
