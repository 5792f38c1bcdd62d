# Start-up code and loop macros shared by the timing micro-programs.
#
# Registers: r3 is the result, r20 points at DATA, r30 counts iterations.
# The programs assume that memory outside the image reads as zero and that
# both caches are empty at reset, so they skip the usual invalidation loop.

	.set	SPR_UPR, 1
	.set	SPR_SR, 17
	.set	SPR_EPCR, 32
	.set	SPR_DCBIR, 0x1803
	.set	SPR_ICBIR, 0x2002
	.set	DATA, 0x100000
	.set	SAME_SET, 0x2000	# addresses this far apart share a cache set
	.set	NOP_WORD, 0x15000000

	.macro	li reg, value
	l.movhi	\reg, hi(\value)
	l.ori	\reg, \reg, lo(\value)
	.endm

# Open the measured loop on a 32-byte boundary.
	.macro	loop count
	l.ori	r30, r0, \count
	.balignl 32, NOP_WORD
top:
	.endm

# Close the loop (four instructions), report r3 and exit with status 0.
	.macro	endloop
	l.addi	r30, r30, -1
	l.sfne	r30, r0
	l.bf	top
	 l.nop
	l.nop	2
	l.ori	r3, r0, 0
	l.nop	1
0:	l.j	0b
	 l.nop
	.endm

	.text
	.org	0x100
	.global	_start
_start:	l.movhi	r0, 0
	l.mfspr	r4, r0, SPR_UPR
	l.mfspr	r5, r0, SPR_SR
	l.andi	r4, r4, 6		# UPR[DCP], UPR[ICP] ...
	l.slli	r4, r4, 2		# ... become SR[DCE], SR[ICE]
	l.or	r5, r5, r4
	l.mtspr	r0, r5, SPR_SR
	l.movhi	r3, 0
	l.movhi	r4, 0
	l.movhi	r5, 0
	l.movhi	r20, hi(DATA)
	l.j	main
	 l.nop

	.ifdef	OWN_HANDLERS
	handlers
	.else
	.org	0xc00			# system call: return at once
	l.rfe
	l.nop
	.endif

	.org	0x1000
main:
