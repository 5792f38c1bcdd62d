# Timer interrupts in a loop of one-cycle instructions.
	.include	"handlers.inc"
	.macro	handlers
	tick_handler	TICK_RESTART + 200
	.endm
	.include	"micro.inc"

	set_timer	TICK_RESTART + 200
	enable	SR_TEE
	loop	2000
	.rept	13
	l.addi	r3, r3, 1
	.endr
	endloop
