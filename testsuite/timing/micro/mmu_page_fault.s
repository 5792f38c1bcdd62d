# Pages that lose their rights, and get them back from the fault handlers.
	.include	"handlers.inc"
	.macro	handlers
	.org	0x300
	refill	SPR_DTLB, DATA_RIGHTS
	.org	0x400
	refill	SPR_ITLB, CODE_RIGHTS
	tlb_handlers
	.endm
	.include	"micro.inc"

	l.ori	r21, r0, 0x4000
	enable	SR_DME | SR_IME
	loop	500
	l.mtspr	r0, r20, SPR_DTLB + TRANSLATE
	l.mtspr	r0, r21, SPR_ITLB + TRANSLATE + 2
	l.jal	far
	 l.addi	r3, r3, 1
	l.sw	0(r20), r3
	endloop

	.org	0x4800
far:	l.addi	r3, r3, 1
	l.jr	r9
	 l.nop
