# Two pages that evict each other from the data TLB.
	.include	"handlers.inc"
	.macro	handlers
	tlb_handlers
	.endm
	.include	"micro.inc"

	li	r21, DATA + SAME_TLB_SET
	enable	SR_DME | SR_IME
	loop	500
	.rept	2
	l.lwz	r4, 0(r20)
	l.addi	r3, r3, 1
	l.sw	64(r21), r3
	l.add	r3, r3, r4
	.endr
	endloop
