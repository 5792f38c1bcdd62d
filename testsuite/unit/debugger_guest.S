/*
 * For the debugger's tests: rounds of work that write many pages and their own code, print, and
 * doze, under tick interrupts. The UART's input is echoed by interrupts and mixed into the work.
 */
#include "testsuite/unit/debugger_guest.h"

#define SR 17
#define PMR 0x4000
#define PICMR 0x4800
#define TTMR 0x5000

	.org	0x100
	l.movhi	r20, 0x9000
	l.ori	r3, r0, 0x83
	l.sb	3(r20), r3
	l.ori	r3, r0, 2
	l.sb	0(r20), r3		/* the divisor */
	l.ori	r3, r0, 0x03
	l.sb	3(r20), r3
	l.ori	r3, r0, 1
	l.sb	1(r20), r3
	l.ori	r3, r0, 1 << 2
	l.mtspr	r0, r3, PICMR
	l.movhi	r21, 0x6000
	l.ori	r21, r21, 1777
	l.mtspr	r0, r21, TTMR
	l.ori	r3, r0, 0x801f		/* caches and interrupts on */
	l.mtspr	r0, r3, SR
	l.ori	r16, r0, GUEST_ROUNDS
	l.j	round
	l.movhi	r17, 0

	.org	GUEST_TICK
	l.sw	GUEST_TICKS(r0), r22
	l.addi	r22, r22, 1
	l.mtspr	r0, r21, TTMR
	l.rfe

	.org	0x800
	l.lbz	r23, 0(r20)
	l.add	r24, r24, r23
	l.sb	0(r20), r23
	l.rfe

	.org	GUEST_ROUND
round:	l.nop	10			/* a random number */
	l.ori	r4, r0, 200
1:	l.add	r11, r11, r24
	l.muli	r11, r11, 77
	l.addi	r11, r11, 5
	l.srli	r5, r11, 15
	l.slli	r5, r5, 2		/* a word within 512 KiB */
	l.movhi	r6, 1
	l.add	r5, r5, r6
	l.lwz	r6, 0(r5)
	l.add	r17, r17, r6
	l.addi	r4, r4, -1
	l.sfnei	r4, 0
	l.bf	1b
	l.sw	0(r5), r11
	l.j	patch
	l.sh	GUEST_PATCHED + 2(r0), r11

	.org	GUEST_PATCHED
patch:	l.xori	r17, r17, 0
	l.andi	r3, r17, 7
	l.addi	r3, r3, '0'
	l.j	2f
	l.nop	4			/* GUEST_SLOT */
2:	l.ori	r3, r0, 0x10
	l.mtspr	r0, r3, PMR
	l.addi	r16, r16, -1
	l.sfnei	r16, 0
	l.bf	round
	l.sw	GUEST_LEFT(r0), r16
	l.ori	r3, r0, GUEST_STATUS
	l.nop	12

	.org	GUEST_SPIN
1:	l.j	1b
	l.nop

	.org	GUEST_LOOP
1:	l.sfeq	r3, r7
	l.cmov	r6, r0, r4
	l.lwz	r5, 0(r6)
	l.add	r8, r8, r3
	l.addi	r3, r3, -1
	l.sfnei	r3, 0
	l.bf	1b
	l.sw	4(r4), r8
	l.sw	8(r4), r8
	l.nop	12
