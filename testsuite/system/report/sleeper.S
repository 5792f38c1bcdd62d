/* Dozes through twenty ticks of 2^28 - 1 cycles, which is more than 2^32 in all. */
	.org 0x100
	.type	reset, @function
reset:	l.ori	r20, r0, 20
	l.movhi	r30, 0x6fff
	l.ori	r30, r30, 0xffff
	l.mtspr	r0, r30, 0x5000
	l.ori	r3, r0, 0x8003
	l.mtspr	r0, r3, 17
	l.ori	r4, r0, 0x10
1:	l.mtspr	r0, r4, 0x4000
	l.sfgtsi r20, 0
	l.bf	1b
	 l.nop
	l.ori	r3, r0, 0
	l.nop	1

	.org 0x500
	.type	tick, @function
tick:	l.mtspr	r0, r30, 0x5000
	l.addi	r20, r20, -1
	l.rfe
