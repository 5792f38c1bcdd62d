# For programs that take exceptions. Include this, define the macro `handlers`, and then
# include micro.inc. Handlers may use r25 to r28; r29 counts interrupts.

	.set	OWN_HANDLERS, 1
	.set	SPR_FPCSR, 20
	.set	SPR_EEAR, 48
	.set	SPR_ESR, 64
	.set	SPR_DTLB, 0x0a00
	.set	SPR_ITLB, 0x1200
	.set	TRANSLATE, 0x80		# from a match register to its translate register
	.set	SPR_PICMR, 0x4800
	.set	SPR_PICSR, 0x4802
	.set	SPR_TTMR, 0x5000
	.set	SPR_TTCR, 0x5001
	.set	SR_TEE, 0x2
	.set	SR_IEE, 0x4
	.set	SR_DME, 0x20
	.set	SR_IME, 0x40
	.set	SR_OVE, 0x1000
	.set	TICK_RESTART, 0x60000000
	.set	TICK_ONE_SHOT, 0xa0000000
	.set	TICK_FREE, 0xc0000000		# never interrupts
	.set	DATA_RIGHTS, 0x3c0
	.set	CODE_RIGHTS, 0xc0
	.set	SAME_TLB_SET, 0x80000

# Resume this many bytes after EPCR.
	.macro	skip bytes
	l.mfspr	r25, r0, SPR_EPCR
	l.addi	r3, r3, 1
	l.addi	r25, r25, \bytes
	l.mtspr	r0, r25, SPR_EPCR
	l.rfe
	.endm

# Map the page of EEAR to the same address in the lowest 16 MiB, and resume.
	.macro	refill tlb, rights
	l.mfspr	r25, r0, SPR_EEAR
	l.srli	r25, r25, 13
	l.andi	r26, r25, 63
	l.slli	r27, r25, 13
	l.ori	r27, r27, 1
	l.mtspr	r26, r27, \tlb
	l.andi	r27, r25, 0x7ff
	l.slli	r27, r27, 13
	l.ori	r27, r27, \rights
	l.mtspr	r26, r27, \tlb + TRANSLATE
	l.rfe
	.endm

	.macro	tlb_handlers
	.org	0x900
	refill	SPR_DTLB, DATA_RIGHTS
	.org	0xa00
	refill	SPR_ITLB, CODE_RIGHTS
	.endm

	.macro	set_timer value
	li	r25, \value
	l.mtspr	r0, r25, SPR_TTMR
	.endm

	.macro	tick_handler value
	.org	0x500
	l.addi	r29, r29, 1
	set_timer	\value
	l.rfe
	.endm

# Set these bits of SR, and go on `offset` bytes higher in the address space.
	.macro	enable bits, offset=0
	l.mfspr	r25, r0, SPR_SR
	l.ori	r25, r25, \bits
	l.mtspr	r0, r25, SPR_ESR
	li	r25, 1f + \offset
	l.mtspr	r0, r25, SPR_EPCR
	l.rfe
1:
	.endm

# Calls a function that saves a register, and walks through 32 KiB of data.
	.macro	mixed_work
	l.andi	r6, r30, 0x3ff
	l.slli	r6, r6, 5
	l.add	r6, r6, r20
	l.jal	2f
	 l.lwz	r7, 0(r6)
	l.andi	r8, r30, 2
	l.sfeq	r8, r0
	l.bf	3f
	 l.sw	4(r6), r7
	l.mul	r7, r7, r30
	l.j	3f
	 l.add	r3, r3, r7
2:	l.sw	-4(r20), r9
	l.addi	r7, r7, 3
	l.lwz	r9, -4(r20)
	l.jr	r9
	 l.add	r3, r3, r7
3:
	.endm
