/* Every access of this program is listed in known.dump. */
	.org 0x100
	.global start
start:	l.ori	r1, r0, 0x2000
	l.sw	0(r1), r1
	l.lwz	r3, 0(r1)
	l.sh	4(r1), r3
	l.sb	6(r1), r3
	l.jal	leaf
	 l.lbz	r3, 6(r1)
	l.lhz	r3, 1(r1)	/* misaligned */
	l.swa	0(r1), r3	/* fails, so it is no access */
	l.ori	r3, r0, 0
	l.nop	1

	.org 0x200
leaf:	l.jr	r9
	 l.nop

	.org 0x600
skip:	l.mfspr	r4, r0, 32
	l.addi	r4, r4, 4
	l.mtspr	r0, r4, 32
	l.rfe

	.org 0x2000
buffer:	.space 8
	.type	buffer, @object
	.size	buffer, 8
