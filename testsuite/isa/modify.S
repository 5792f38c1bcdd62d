/* Code that is written takes effect at its next fetch, unless it is cached: see stale_code.S. */
#include "check.inc"

#define GIVE(n) (0xa8600000 + (n))	/* l.ori r3, r0, n */
#define RETURN 0x44004800
#define NOP 0x15000000

/* Stores GIVE(turn) for each of several turns, so that stale code gives a wrong answer. */
#define EACH_TURN(target) LOAD(r4, target); LOAD(r5, GIVE(20)); 6:
#define NEXT_TURN \
	l.andi r6, r5, 0xffff; HOLDS(l.sfeq r3, r6); l.sfnei r6, 1; l.bf 6b; l.addi r5, r5, -1

	.irp	sr, SM, SM|CACHES
	SET_SPR(SR, \sr)

	EACH_TURN(1f)
	l.sw	0(r4), r5
1:	l.nop
	NEXT_TURN

	EACH_TURN(1f)
	l.sw	0(r4), r5
	l.nop
	l.nop
1:	l.nop
	NEXT_TURN

	/* Part of a word. */
	EACH_TURN(1f)
	l.sb	3(r4), r5
1:	l.ori	r3, r0, 0
	NEXT_TURN

	EACH_TURN(1f)
	l.lwa	r3, 0(r4)
	l.swa	0(r4), r5
1:	l.nop
	NEXT_TURN

	/* A delay slot; then a jump's target, from its slot. */
	EACH_TURN(1f)
	l.sw	0(r4), r5
	l.j	2f
1:	 l.nop
2:	NEXT_TURN

	EACH_TURN(1f)
	l.j	1f
	 l.sw	0(r4), r5
	FAIL
1:	l.nop
	NEXT_TURN

	/* An instruction that has already run in this block. */
	POKE(1f, GIVE(20))
	EACH_TURN(1f)
	l.addi	r7, r5, -1
1:	l.nop
	l.sw	0(r4), r7
	NEXT_TURN

	/* A slot that is the first word of a page. */
	EACH_TURN(1f)
	l.sw	0(r4), r5
	AT_PAGE_END
7:	l.j	2f
1:	 l.nop
2:	NEXT_TURN

	/* Another page and another memory, called often enough between writes to be chained. */
	.irp	place, DATA, FAR_RAM
	POKE(\place + 4, RETURN)
	POKE(\place + 8, NOP)
	EACH_TURN(\place)
	l.sw	0(r4), r5
	l.ori	r7, r0, 30
1:	l.jal	vectors + \place
	 l.addi	r7, r7, -1
	l.jalr	r4
	 l.sfnei r7, 0
	l.bf	1b
	 l.nop
	NEXT_TURN
	.endr

	/* A jump that is removed and put back. */
	POKE(1f, 0x00000003)
	l.jal	1f
	 l.nop
	EQUAL(r3, 1)
	POKE(1f, NOP)
	l.jal	1f
	 l.nop
	EQUAL(r3, 2)
	l.j	2f
	 l.nop
1:	l.nop
	l.ori	r3, r0, 1
	l.ori	r3, r0, 2
	l.jr	r9
	 l.nop
2:
	.endr

	/* Two routines take turns in one buffer, copied a byte at a time. */
#define RUN_COPY(routine, answer) LOAD(r5, routine); l.jal copy; l.nop; l.jalr r4; l.nop; EQUAL(r3, answer)
	LOAD(r4, DATA + PAGE - 8)
	RUN_COPY(triple, 150)
	RUN_COPY(square, 49)
	DONE

copy:	l.ori	r6, r0, 31
1:	l.add	r7, r5, r6
	l.lbz	r8, 0(r7)
	l.add	r7, r4, r6
	l.sb	0(r7), r8
	l.sfnei	r6, 0
	l.bf	1b
	 l.addi	r6, r6, -1
	l.jr	r9
	 l.nop

triple:	l.movhi	r3, 0
1:	l.sfnei	r3, 147
	l.bf	1b
	 l.addi	r3, r3, 3
	l.jr	r9
	 l.nop

square:	l.ori	r3, r0, 7
	l.jr	r9
	 l.mul	r3, r3, r3
	.skip	32
