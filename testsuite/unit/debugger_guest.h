/* The addresses in debugger_guest.S, which includes this too. */
#ifndef TESTSUITE_UNIT_DEBUGGER_GUEST_H
#define TESTSUITE_UNIT_DEBUGGER_GUEST_H

#define GUEST_TICK 0x500 /* the handler, which starts by storing to GUEST_TICKS */
#define GUEST_ROUND 0x1000
#define GUEST_PATCHED 0x2000
#define GUEST_SLOT 0x2010 /* a delay slot that prints a digit */
#define GUEST_SPIN 0x3000 /* a jump to itself, never reached */
#define GUEST_TICKS 0x4000
#define GUEST_LEFT 0x4004 /* rounds, stored after each */

/* A loop that nothing leads to. Pass r3 counts down; that which r7 names reads through null. */
#define GUEST_LOOP 0x3100
#define GUEST_LOOP_LOAD 0x3108
#define GUEST_LOOP_END 0x3120
#define GUEST_LOOP_DATA 0x8000 /* it reads this word, and writes the next */

#define GUEST_ROUNDS 60
#define GUEST_STATUS 7

#endif
