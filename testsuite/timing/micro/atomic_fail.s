# An l.swa without a reservation.
	.include	"micro.inc"

	loop	500
	.rept	4
	l.swa	0(r20), r30
	l.lwz	r4, 0(r20)
	l.addi	r3, r3, 1
	l.add	r3, r3, r4
	.endr
	endloop
