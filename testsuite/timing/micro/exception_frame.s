# A system call whose handler saves and restores registers, between other work.
	.include	"handlers.inc"
	.macro	handlers
	.org	0xc00
	.irp	reg, 4, 5, 6, 7, 8, 9
	l.sw	-64 + 4 * \reg(r20), r\reg
	.endr
	l.mfspr	r4, r0, SPR_EPCR
	l.mfspr	r5, r0, SPR_ESR
	l.mtspr	r0, r4, SPR_EPCR
	l.mtspr	r0, r5, SPR_ESR
	.irp	reg, 4, 5, 6, 7, 8, 9
	l.lwz	r\reg, -64 + 4 * \reg(r20)
	.endr
	l.rfe
	.endm
	.include	"micro.inc"

	loop	1000
	mixed_work
	l.sys	0
	endloop
