/* Two tasks take turns through one switch routine. Each works ten times. */
#define FUNCTION(name) .type name, @function; name:

	.org 0x100
FUNCTION(reset)
	l.ori	r20, r0, lo(second)
	l.jal	first
	 l.ori	r21, r0, 10
	l.ori	r3, r0, 0
	l.nop	1

FUNCTION(first)
	l.ori	r22, r9, 0
1:	l.jal	work
	 l.addi	r21, r21, -1
	l.jal	yield
	 l.nop
	l.sfeqi	r21, 0
	l.bnf	1b
	 l.nop
	l.jr	r22
	 l.nop

FUNCTION(second)
1:	l.jal	work
	 l.nop
	l.jal	yield
	 l.nop
	l.j	1b
	 l.nop

FUNCTION(work)
	.rept 98
	l.nop
	.endr
	l.jr	r9
	 l.nop

FUNCTION(yield)
	l.ori	r4, r9, 0
	l.ori	r9, r20, 0
	l.jr	r9
	 l.ori	r20, r4, 0
