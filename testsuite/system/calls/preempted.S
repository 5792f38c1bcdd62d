/* Two tasks yield to each other, and ticks land all over the switch. */
#define FUNCTION(name) .type name, @function; name:

	.org 0x100
FUNCTION(first)
	l.movhi	r1, 1
	l.movhi	r20, 2
	l.ori	r3, r0, lo(second)
	l.sw	0(r20), r3
	l.ori	r21, r0, 2000
	l.jal	yield
	 l.movhi r30, 0x6000
	l.ori	r30, r30, 101
	l.mtspr	r0, r30, 0x5000		/* TTMR */
	l.ori	r3, r0, 0x8003
	l.mtspr	r0, r3, 17
1:	l.jal	yield
	 l.addi	r21, r21, -1
	l.sfnei	r21, 0
	l.bf	1b
	 l.ori	r3, r0, 0
	l.nop	1

FUNCTION(second)
	l.jal	yield
	 l.nop
	l.j	second
	 l.nop

/* r20 holds the other task's stack pointer. */
FUNCTION(yield)
	l.addi	r1, r1, -4
	l.sw	0(r1), r9
	l.sw	0x4000(r0), r1
	l.ori	r1, r20, 0
	l.lwz	r20, 0x4000(r0)
	l.lwz	r9, 0(r1)
	l.jr	r9
	 l.addi	r1, r1, 4

	.org 0x500
FUNCTION(tick)
	l.mtspr	r0, r30, 0x5000
	l.rfe
