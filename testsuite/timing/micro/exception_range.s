# An addition that overflows while SR[OVE] is set.
	.include	"handlers.inc"
	.macro	handlers
	.org	0xb00
	l.mfspr	r26, r0, SPR_ESR
	l.andi	r26, r26, 0xf7ff		# clear SR[OV]
	l.mtspr	r0, r26, SPR_ESR
	skip	4
	.endm
	.include	"micro.inc"

	l.movhi	r21, 0x7000
	enable	SR_OVE
	loop	500
	.rept	4
	l.add	r5, r21, r21
	l.addi	r4, r4, 1
	.endr
	endloop
