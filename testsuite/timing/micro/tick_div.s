# Timer interrupts that mostly strike a division, which is then done again.
	.include	"handlers.inc"
	.macro	handlers
	tick_handler	TICK_RESTART + 300
	.endm
	.include	"micro.inc"

	set_timer	TICK_RESTART + 300
	enable	SR_TEE
	loop	1000
	.rept	2
	l.divu	r4, r20, r30
	l.add	r3, r3, r4
	.endr
	endloop
