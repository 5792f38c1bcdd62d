/* Linked at 0xf0000000 and started at 0x100. It maps RAM at 0, then counts down in flash. */
	.org 0x100
	l.movhi	r3, hi(in_place)
	l.ori	r3, r3, lo(in_place)
	l.jr	r3
	l.movhi	r4, 0x9300
in_place:
	l.movhi	r5, 0xf0000000 >> 22
	l.ori	r5, r5, 0x15
	l.sw	0x10(r4), r5		/* CSC0 */
	l.ori	r5, r0, 0x03
	l.sw	0x18(r4), r5		/* CSC1 */
	l.ori	r5, r0, 0x3c0
	l.sw	0x08(r4), r5		/* BA_MASK */
	l.ori	r5, r0, 20000
1:	l.sw	0x100(r0), r5
	l.sfgtui r5, 42
	l.bf	1b
	l.addi	r5, r5, -1
	l.lwz	r3, 0x100(r0)
	l.nop	12
