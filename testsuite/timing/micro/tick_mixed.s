# Timer interrupts among calls, mispredictions and cache misses.
	.include	"handlers.inc"
	.macro	handlers
	tick_handler	TICK_RESTART + 250
	.endm
	.include	"micro.inc"

	set_timer	TICK_RESTART + 250
	enable	SR_TEE
	loop	2000
	mixed_work
	endloop
