# Reads and writes TLB registers, alone and back to back.
	.include	"handlers.inc"
	.macro	handlers
# None.
	.endm
	.include	"micro.inc"

	loop	500
	.rept	2
	l.mtspr	r0, r0, SPR_DTLB
	l.mtspr	r0, r0, SPR_DTLB + 1
	l.mfspr	r4, r0, SPR_DTLB
	l.addi	r3, r3, 1
	l.mfspr	r4, r0, SPR_ITLB
	l.mtspr	r0, r0, SPR_ITLB
	l.mtspr	r0, r0, SPR_DTLB
	.endr
	endloop
