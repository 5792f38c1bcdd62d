/*
 * Every way of getting from one function to another. The comments count the instructions that a
 * function runs in all, without and with its callees. A tick every TICK cycles changes nothing.
 */
#define FUNCTION(name) .type name, @function; name:
#define PUSH l.addi r1, r1, -4; l.sw 0(r1), r9
#define POP l.lwz r9, 0(r1); l.addi r1, r1, 4
#define RETURN l.jr r9; l.nop
#define CALL(name) l.jal name; l.nop
#ifdef TICK
#define TIMER (0x60000000 + TICK)
#else
#define TIMER 0
#endif

	.org 0x100
FUNCTION(reset)
	l.movhi	r1, 1
	l.movhi	r30, hi(TIMER)
	l.ori	r30, r30, lo(TIMER)
	l.mtspr	r0, r30, 0x5000
	l.ori	r3, r0, 0x8003
	l.mtspr	r0, r3, 17
	CALL(main)
	l.ori	r3, r0, 0
	l.nop	1

	.org 0x500
FUNCTION(tick)
	l.mtspr	r0, r30, 0x5000
	l.mtspr	r0, r0, 0x5100
	l.rfe

	.org 0xc00
FUNCTION(system_call)		/* 5, 7 */
	l.ori	r29, r9, 0
	CALL(service)
	l.ori	r9, r29, 0
	l.rfe
FUNCTION(service)		/* 2, 2 */
	RETURN

FUNCTION(main)			/* 25, 154 */
	PUSH
	l.jal	recurse
	 l.ori	r3, r0, 3
	l.jal	even
	 l.ori	r3, r0, 3
	l.ori	r4, r0, lo(indirect)
	l.jalr	r4
	 l.nop
	CALL(tail_caller)
	CALL(switcher)
	CALL(catcher)
	CALL(asker)
	CALL(locator)
	CALL(straddler)
	POP
	RETURN

FUNCTION(recurse)		/* 3 * 11 + 5 */
	l.sfeqi	r3, 0
	l.bf	1f
	 l.addi	r3, r3, -1
	PUSH
	CALL(recurse)
	POP
1:	RETURN

FUNCTION(even)			/* 22, 37 */
	l.addi	r3, r3, -2
	l.sfltsi r3, 0
	l.nop
	PUSH
	CALL(odd)
	POP
	RETURN
FUNCTION(odd)			/* 15, 26 */
	l.bf	1f
	 l.nop
	l.nop
	PUSH
	CALL(even)
	POP
1:	RETURN

FUNCTION(indirect)		/* 2, 2 */
	RETURN

FUNCTION(tail_caller)		/* 2, 7 */
	l.j	tail_middle
	 l.nop
FUNCTION(tail_middle)		/* 3, 5 */
	l.ori	r4, r0, lo(tail_end)
	l.jr	r4
	 l.nop
FUNCTION(tail_end)		/* 2, 2 */
	RETURN

FUNCTION(switcher)		/* 5, 5 */
	l.ori	r4, r0, lo(1f)
	l.jr	r4
	 l.nop
	l.trap	0
1:	RETURN

FUNCTION(catcher)		/* 14, 22 */
	PUSH
	CALL(setjmp)
	l.bf	1f
	 l.nop
	CALL(thrower)
1:	POP
	RETURN
FUNCTION(setjmp)		/* 3, 3 */
	l.ori	r20, r9, 0
	l.jr	r9
	 l.sfne	r0, r0
FUNCTION(thrower)		/* 2, 5 */
	CALL(longjmp)
	l.trap	0
FUNCTION(longjmp)		/* 3, 3 */
	l.ori	r9, r20, 0
	l.jr	r9
	 l.sfeq	r0, r0

FUNCTION(asker)			/* 3, 3 */
	l.sys	0
	RETURN

FUNCTION(locator)		/* 5, 5 */
	l.ori	r4, r9, 0
	l.jal	1f
	 l.nop
1:	l.jr	r4
	 l.nop

	.org 0x1ff4
FUNCTION(straddler)		/* 8, 10: the delay slot of its call is on another page */
	PUSH
	CALL(far)
	POP
	RETURN
FUNCTION(far)			/* 2, 2 */
	RETURN
