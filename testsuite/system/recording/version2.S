/*
 * The program in version2.mprofile, for reference: that file is never made again. It has every kind
 * of column and many kinds of event.
 */
#define FUNCTION(name) .type name, @function; name:

	.org 0x100
FUNCTION(reset)
	l.ori	r3, r0, 0x8039		/* both caches and the DMMU */
	l.mtspr	r0, r3, 17
	l.movhi	r1, 0x4000
	l.ori	r5, r0, 0x6000
	l.ori	r6, r0, 700
	l.ori	r7, r0, 1
1:	l.jal	scatter
	 l.addi	r6, r6, -1
	l.sfeqi	r6, 0
	l.bnf	1b
	 l.nop
	l.lwz	r3, 0(r1)
	l.ori	r4, r0, 0x8000
	l.mtspr	r0, r4, 0x1803		/* invalidate that line, so that the next load misses */
	l.lwz	r3, 0(r1)
	l.mtspr	r0, r0, 0x2002		/* and a line of the I-cache */
	l.ori	r4, r0, 0x83c2		/* the page again, uncached */
	l.mtspr	r0, r4, 0xa80
	l.lwz	r3, 0(r1)
	l.movhi	r3, 0x6000
	l.ori	r3, r3, 5000
	l.mtspr	r0, r3, 0x5000
	l.ori	r3, r0, 0x8003
	l.mtspr	r0, r3, 17
	l.ori	r3, r0, 0x10		/* doze until the tick */
	l.mtspr	r0, r3, 0x4000

FUNCTION(scatter)
	l.muli	r7, r7, 20077
	l.addi	r7, r7, 12345
	l.srli	r8, r7, 20
	l.andi	r10, r8, 0xffc
	l.add	r10, r10, r1
	l.lwz	r3, 0(r10)		/* random */
	l.sh	6(r10), r3		/* in step with that */
	l.add	r11, r6, r1
	l.lbz	r3, 0(r11)		/* a stride */
	l.andi	r11, r6, 0x3f
	l.add	r11, r11, r1
	l.sb	0x1800(r11), r3		/* a stride that starts again */
	l.andi	r11, r8, 0x30
	l.add	r11, r11, r1
	l.sfeq	r11, r1
	l.bf	1f
	 l.lhz	r3, 0x1000(r11)		/* one of four */
	l.sw	0x1ffc(r1), r3		/* constant */
1:	l.jr	r9
	 l.nop

	.org 0x500
FUNCTION(tick)
	l.ori	r3, r0, 0
	l.nop	1

	.org 0x900
FUNCTION(miss)
	l.lwz	r4, 0x100(r5)
	l.ori	r4, r1, 1
	l.mtspr	r0, r4, 0xa00
	l.ori	r4, r0, 0x83c0
	l.mtspr	r0, r4, 0xa80
	l.rfe
