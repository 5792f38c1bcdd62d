# A caller and a function that evict each other from the instruction TLB.
	.include	"handlers.inc"
	.macro	handlers
	tlb_handlers
	.endm
	.include	"micro.inc"

	enable	SR_DME | SR_IME
	loop	500
	l.jal	far
	 l.addi	r3, r3, 1
	endloop

	.org	SAME_TLB_SET + 0x1800
far:	l.addi	r3, r3, 1
	l.jr	r9
	 l.nop
