/* With the DMMU on, reads a page that the miss handler maps, moves the page, and reads again. */
	.org 0x100
start:	l.movhi	r1, 0x4000
	l.ori	r5, r0, 0x6000
	l.ori	r3, r0, 0x8021
	l.mtspr	r0, r3, 17
	l.lwz	r3, 8(r1)
	l.ori	r3, r0, 0xa3c0
	l.mtspr	r0, r3, 0xa80
	l.lbz	r3, 9(r1)
	l.ori	r3, r0, 0
	l.nop	1

	.org 0x900
miss:	l.lwz	r4, 0x100(r5)	/* the entry of a page directory at 0x6000 */
	l.ori	r4, r1, 1
	l.mtspr	r0, r4, 0xa00
	l.ori	r4, r0, 0x83c0
	l.mtspr	r0, r4, 0xa80
	l.rfe
