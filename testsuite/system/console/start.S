/* Calls main with a tick every 50 cycles if TICKS is defined. The handler is a bare one. */
	.section .vectors, "ax"
	.org	0x100
	.global	_start
_start:	l.movhi	r0, 0
	l.movhi	r1, 0x8
#ifdef TICKS
	l.movhi	r3, 0x6000
	l.ori	r3, r3, 50
	l.mtspr	r0, r3, 0x5000
	l.ori	r3, r0, 3
	l.mtspr	r0, r3, 17
#endif
	l.jal	main
	 l.nop
	l.or	r3, r11, r0
	l.nop	1
1:	l.j	1b
	 l.nop

	.org	0x500
tick:	l.sw	0(r0), r3
	l.movhi	r3, 0x6000
	l.ori	r3, r3, 50
	l.mtspr	r0, r3, 0x5000
	l.lwz	r3, 0(r0)
	l.rfe
