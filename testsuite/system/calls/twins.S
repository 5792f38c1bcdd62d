/* Two tasks run one loop, so every switch returns to the same address. `heavy` works more. */
#define FUNCTION(name) .type name, @function; name:

	.org 0x100
FUNCTION(light)
	l.movhi	r1, 1
	l.movhi	r20, 2
	l.ori	r3, r0, lo(heavy)
	l.sw	0(r20), r3
	l.ori	r21, r0, 10
	l.jal	worker
	 l.ori	r22, r0, 1

FUNCTION(heavy)
	l.jal	worker
	 l.ori	r22, r0, 5

FUNCTION(worker)
	l.addi	r1, r1, -4
	l.sw	0(r1), r22
1:	l.lwz	r22, 0(r1)
2:	l.jal	work
	 l.addi	r22, r22, -1
	l.sfnei	r22, 0
	l.bf	2b
	 l.nop
	l.jal	yield
	 l.addi	r21, r21, -1
	l.sfnei	r21, 0
	l.bf	1b
	 l.ori	r3, r0, 0
	l.nop	1

FUNCTION(work)
	l.jr	r9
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
