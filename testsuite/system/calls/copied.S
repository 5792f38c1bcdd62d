/* Runs `once` from a buffer, then `twice` from the same buffer, then code that no image has. */
#define FUNCTION(name) .type name, @function; name:
#define BUFFER 0x8000
#define RUN(name) l.jal copy; l.ori r3, r0, lo(name); l.jalr r20; l.nop

	.org 0x100
FUNCTION(reset)
	l.ori	r20, r0, BUFFER
	RUN(once)
	RUN(twice)
	l.jalr	r20
	 l.nop
	RUN(foreign)
	l.ori	r3, r0, 0
	l.nop	1

FUNCTION(copy)
	l.ori	r4, r20, 0
1:	l.lwz	r5, 0(r3)
	l.sw	0(r4), r5
	l.addi	r4, r4, 4
	l.addi	r5, r20, 32
	l.sfltu	r4, r5
	l.bf	1b
	 l.addi	r3, r3, 4
	l.jr	r9
	 l.nop

FUNCTION(once)
	l.ori	r11, r0, 1
	l.jr	r9
	 l.nop

FUNCTION(twice)
	l.ori	r12, r0, 3
1:	l.addi	r12, r12, -1
	l.sfnei	r12, 0
	l.bf	1b
	 l.nop
	l.jr	r9
	 l.nop

	.data
foreign:
	l.movhi	r13, 7
	l.movhi	r14, 8
	l.movhi	r15, 9
	l.jr	r9
	 l.nop
	.space 32
