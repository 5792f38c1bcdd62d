# Both MMUs on, with few misses.
	.include	"handlers.inc"
	.macro	handlers
	tlb_handlers
	.endm
	.include	"micro.inc"

	enable	SR_DME | SR_IME
	loop	2000
	mixed_work
	endloop
