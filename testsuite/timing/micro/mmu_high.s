# Runs at 0xc0000000, as Linux does, with system calls, ticks and TLB misses.
	.include	"handlers.inc"
	.macro	handlers
	tick_handler	TICK_RESTART + 700
	tlb_handlers
	.org	0xc00
	l.rfe
	.endm
	.include	"micro.inc"

	li	r20, 0xc0000000 + DATA
	li	r21, 0xc0000000 + DATA + SAME_TLB_SET
	set_timer	TICK_RESTART + 700
	enable	SR_DME | SR_IME | SR_TEE, 0xc0000000
	loop	1000
	mixed_work
	l.sys	0
	l.lwz	r4, 32(r21)
	endloop
