# Spins until the timer has ticked 100 times.
	.include	"handlers.inc"
	.macro	handlers
	tick_handler	TICK_RESTART + 5000
	.endm
	.include	"micro.inc"

	set_timer	TICK_RESTART + 5000
	enable	SR_TEE
	loop	1
1:	l.sfltui	r29, 100
	l.bf	1b
	 l.or	r3, r29, r0
	endloop
