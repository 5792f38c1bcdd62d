/*
 * Asks the generic device for a number, hands it back in every width, waits for an interrupt on
 * line 5, and exits with the number.
 */
	.org	0x100
	l.movhi	r4, 0xa000
	l.lwz	r20, 0(r4)
	l.sb	5(r4), r20
	l.sh	10(r4), r20
	l.lbz	r21, 3(r4)
	l.ori	r3, r20, 0
	l.nop	2
	l.ori	r3, r0, 1 << 5
	l.mtspr	r0, r3, 0x4800
	l.ori	r3, r0, 0x8005
	l.mtspr	r0, r3, 17
1:	l.sfeqi	r22, 0
	l.bf	1b
	l.nop
	l.ori	r3, r20, 0
	l.nop	12

	.org	0x800
	l.addi	r22, r22, 1
	l.sw	12(r4), r22
	l.mtspr	r0, r0, 0x4802
	l.rfe
