/*
 * The frame of a self-checking program: include this, write checks, end with DONE. A check that
 * fails exits with its line number. The body runs PASSES times, so that every check also meets
 * code that is already translated and chained.
 *
 * Registers r22 to r31 and the labels 7 to 9 belong to the macros, and checks change SR[F].
 * Every exception jumps to the address in r24 and leaves
 *
 *   r22 the page of the vectors   r25 the vector   r26 EPCR   r27 EEAR   r28 ESR   r29 SR
 */
#include "sprs.inc"

#ifndef PASSES
#define PASSES 40
#endif

/* See machine.cfg. */
#define PAGE 0x2000
#define DATA 0x000c0000
#define RAM_END 0x00100000
#define ROM 0x00200000
#define FAR_RAM 0x01000000
#define NOWHERE 0x40000000
#define UART 0x90000000
#define HIGH_RAM 0xf0000000

/* Put in a register to show that nothing wrote it. */
#define UNTOUCHED 0x5a5aa5a5

#define LOAD(reg, value) l.movhi reg, hi(value); l.ori reg, reg, lo(value)
#define SET_SPR(spr, value) LOAD(r30, value); l.mtspr r0, r30, spr
#define POKE(address, value) LOAD(r23, address); LOAD(r30, value); l.sw 0(r23), r30
#define MARK_LINE l.movhi r31, __LINE__
#define FAIL MARK_LINE; l.j fail; l.nop

#define HOLDS(...) MARK_LINE; __VA_ARGS__; l.bnf fail; l.nop
#define EQUAL(reg, value) LOAD(r30, value); HOLDS(l.sfeq reg, r30)
#define BITS(reg, mask, value) LOAD(r30, mask); l.and r23, reg, r30; EQUAL(r23, value)
#define SPR_IS(spr, value) l.mfspr r23, r0, spr; EQUAL(r23, value)
#define SPR_BITS(spr, mask, value) l.mfspr r23, r0, spr; BITS(r23, mask, value)
#define WORD_IS(address, value) LOAD(r23, address); l.lwz r23, 0(r23); EQUAL(r23, value)
#define FLAGS_ARE(value) SPR_BITS(SR, FLAG | CY | OV, value)

/* The code between these two must raise the exception. What follows runs as the supervisor. */
#define TRY MARK_LINE; SET_SPR(EEAR, UNTOUCHED); LOAD(r24, 9f)
#define CATCH(vector, epcr) \
	FAIL; 9: LOAD(r24, fail); SET_SPR(SR, SM); EQUAL(r25, vector); EQUAL(r26, epcr)

/* Back from user mode or from translation. */
#define SUPERVISE LOAD(r24, 9f); l.sys 0; 9: LOAD(r24, fail); SET_SPR(SR, SM)

/* Redefine PLACE as AT_PAGE_END to have RAISES put a page boundary after label 7. */
#define PLACE
#define AT_PAGE_END l.j 7f; l.nop; .skip (PAGE - 4 - (. - vectors)) & (PAGE - 1)

#define CLEARED_ON_ENTRY (TEE | IEE | DME | IME | OVE | DSX)
#define ENTERED(sr, dsx) \
	BITS(r28, ~(CY | OV), ((sr) & ~(CY | OV)) | FO); \
	BITS(r29, ~(CY | OV), ((sr) & ~(CY | OV | CLEARED_ON_ENTRY)) | SM | FO | (dsx))

#define RAISES_ALONE(sr, vector, epcr, eear, ...) \
	TRY; SET_SPR(SR, sr); PLACE; 7: 8: __VA_ARGS__; \
	CATCH(vector, epcr); EQUAL(r27, eear); ENTERED(sr, 0)

#define RAISES_IN_SLOT(jump, sr, vector, eear, ...) \
	TRY; SET_SPR(SR, sr); PLACE; 7: jump; 8: __VA_ARGS__; \
	CATCH(vector, 7b); EQUAL(r27, eear); ENTERED(sr, DSX)

/* One instruction, at label 8, in a straight line and in every kind of delay slot. */
#define RAISES(sr, vector, epcr, eear, ...) \
	RAISES_ALONE(sr, vector, epcr, eear, __VA_ARGS__); \
	RAISES_IN_SLOT(l.j fail, sr, vector, eear, __VA_ARGS__); \
	RAISES_IN_SLOT(l.bnf fail, sr, vector, eear, __VA_ARGS__); \
	RAISES_IN_SLOT(l.bf fail, sr, vector, eear, __VA_ARGS__); \
	RAISES_IN_SLOT(l.jalr r24, sr, vector, eear, __VA_ARGS__); \
	EQUAL(r9, 7b + 8)

#define DONE l.j next_pass; l.nop

	.text
vectors:
	.org	0x100
	l.j	next_pass
	l.nop

	.irp	vector, 0x200, 0x300, 0x400, 0x500, 0x600, 0x700, 0x800, 0x900, 0xa00, 0xb00, 0xc00, 0xd00, 0xe00
	.org	\vector
	l.adrp	r22, .
	l.ori	r25, r0, \vector
	l.mfspr	r26, r0, EPCR
	l.mfspr	r27, r0, EEAR
	l.mfspr	r28, r0, ESR
	l.mfspr	r29, r0, SR
	l.jr	r24
	l.nop
	.endr

	.org	0x1000
fail:	l.srli	r3, r31, 16
	l.nop	1
	.balign	256
passes:	.word	0
	.balign	256

next_pass:
	SET_SPR(SR, SM)
	LOAD(r24, fail)
	l.movhi	r31, 0xffff
	l.lwz	r23, lo(passes)(r0)
	l.sfeqi	r23, PASSES
	l.addi	r23, r23, 1
	l.sw	lo(passes)(r0), r23
	l.bnf	body
	l.nop
	l.movhi	r3, 0
	l.nop	1
body:
