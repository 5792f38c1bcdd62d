/*
 * A random program, made by the assembler from SEED, for comparing with QEMU's "virt" board.
 * It runs on many sets of operands, then prints each instruction word with a checksum of its
 * results and flags.
 *
 * Left out, because QEMU differs by design: division by 0 or -1, the bits of a NaN, lf.madd
 * (which it does not fuse), lf.sfune (which it lacks), and the flags that IEEE 754 does not define.
 * So are the flags of l.sub, l.mulu and the MAC unit, where QEMU 7.2 departs from the manual:
 * to it, -1 - 1 overflows and 0xffffffff * 1 carries.
 */
#include "sprs.inc"

#define INSTRUCTIONS 700
#define ROUNDS 200
#define POOL_WORDS 4096
#define UART 0x9000
#define POWER_OFF 0x9600

/* The instructions use r1 to r24. */
#define POOL r26
#define SITE r27
#define SEEN r28
#define SUM r29
#define LEFT r30

	.set	state, SEED

/* Sets `name` to a number below `limit`, which is at most 65536. */
.macro draw name, limit
	.set	state, (state * 1103515245 + 12345) & 0xffffffff
	.set	\name, (state >> 16) % (\limit)
.endm

.macro choose name, count, values:vararg
	draw	index, \count
	.irp	value, \values
	.if index == 0
	.set	\name, \value
	.endif
	.set	index, index - 1
	.endr
.endm

.macro refill register
	draw	offset, 4096
	.if offset % 4
	.word	0x841a0000 | (\register) << 21 | offset & ~3	/* l.lwz from the pool */
	.endif
.endm

.macro fold
	l.rori	SUM, SUM, 31
	l.xor	SUM, SUM, SEEN
.endm

.macro fold_register register
	.word	0xab800000 | (\register) << 16			/* l.ori SEEN, register, 0 */
	fold
.endm

.macro fold_spr spr, mask
	l.mfspr	SEEN, r0, \spr
	.if \mask
	l.andi	SEEN, SEEN, \mask
	.endif
	fold
.endm

.macro forget_flags
	l.add	SEEN, r0, r0
.endm

.macro run bits
	.set	word, \bits
	.word	word
.endm

/* If d, alone or with the next register, is a NaN, makes it zero. */
.macro drop_nan is_double
	.word	0xc800002e | (\is_double) << 4 | d << 16 | d << 11	/* lf.sfun */
	.word	0xe000000e | d << 21 | d << 11				/* l.cmov d, r0, d */
	.if \is_double
	.word	0xe000000e | (d + 1) << 21 | (d + 1) << 11
	.endif
.endm

.macro integer_instruction
	draw	kind, 12
	draw	constant, 65536
	.if kind < 4		/* add to xor, shifts, cmov, mul, mulu */
	choose	op, 15, 0, 1, 1, 2, 2, 3, 4, 5, 8, 0x48, 0x88, 0xc8, 0xe, 0x306, 0x30b
	run	0xe0000000|d<<21|a<<16|b<<11|op
	.if op == 2 || op == 0x30b
	forget_flags
	.endif
	.elseif kind < 6	/* addi to muli */
	draw	op, 6
	run	(0x27+op)<<26|d<<21|a<<16|constant
	.elseif kind == 6	/* extensions, ff1, fl1 */
	choose	op, 6, 0xc, 0x4c, 0x8c, 0xcc, 0xf, 0x10f
	run	0xe0000000|d<<21|a<<16|op
	.elseif kind == 7	/* shifts by a constant */
	run	0xb8000000|d<<21|a<<16|(constant&0xdf)
	.elseif kind == 8	/* div, divu */
	.word	0xa8000003 | b << 21 | b << 16, 0xac000001 | b << 21 | b << 16
	run	(0xe0000309+(constant&1))|d<<21|a<<16|b<<11
	.elseif kind == 9	/* comparisons */
	choose	op, 10, 0, 1, 2, 3, 4, 5, 10, 11, 12, 13
	.if constant & 0x100
	run	0xe4000000|op<<21|a<<16|b<<11
	.else
	run	0xbc000000|op<<21|a<<16|constant
	.endif
	.else			/* mac, msb, macu, msbu, muld, muldu */
	choose	op, 6, 0xc4000001, 0xc4000002, 0xc4000003, 0xc4000004, 0xe0000307, 0xe000030c
	run	op|a<<16|b<<11
	forget_flags
	fold_spr MACHI, 0
	fold_spr MACLO, 0
	.endif
	fold_register d
	.if constant & 0x30
	fold_spr SR, FLAG|CY|OV
	.endif
.endm

.macro float_instruction
	draw	kind, 8
	draw	is_double, 2
	choose	rounding, 6, NEAREST, NEAREST, NEAREST, TO_ZERO, UPWARD, DOWNWARD
	refill	a+1
	refill	b+1
	l.ori	SEEN, r0, rounding
	l.mtspr	r0, SEEN, FPCSR
	.if kind < 4		/* add, sub, mul, div */
	run	0xc8000000|d<<21|a<<16|b<<11|is_double<<4|kind
	.elseif kind < 6	/* itof, ftoi */
	run	0xc8000000|d<<21|a<<16|is_double<<4|kind
	.elseif kind == 6	/* stod, dtos */
	run	(0xc8000035-is_double)|d<<21|a<<16
	.else
	choose	op, 12, 8, 9, 10, 11, 12, 13, 0x28, 0x2a, 0x2b, 0x2c, 0x2d, 0x2e
	run	0xc8000000|a<<16|b<<11|is_double<<4|op
	fold_spr SR, FLAG
	.endif
	.if kind != 7
	fold_spr FPCSR, OVF|UNF|IXF|IVF|DZF
	.endif
	.if kind < 4 || kind == 6
	drop_nan is_double
	.endif
	fold_register d
	fold_register d+1
.endm

	.text
	.org	0x100
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24
	l.movhi	r\n, 0
	.endr
	l.mtspr	r0, r0, MACLO
	l.mtspr	r0, r0, MACHI
	l.movhi	POOL, hi(pool)
	l.ori	POOL, POOL, lo(pool)
	l.movhi	SITE, hi(sites)
	l.ori	SITE, SITE, lo(sites)
	l.ori	LEFT, r0, ROUNDS

	.data
	.balign	4
sites:
	.text
	.set	site, 0
round:
	.rept	INSTRUCTIONS
	draw	d, 23
	draw	a, 23
	draw	b, 23
	.set	d, d + 1
	.set	a, a + 1
	.set	b, b + 1
	refill	a
	refill	b
	l.lwz	SUM, site + 4(SITE)
	draw	family, 5
	.if family < 3
	integer_instruction
	.else
	float_instruction
	.endif
	l.sw	site + 4(SITE), SUM
	.data
	.word	word, 0
	.text
	.set	site, site + 8
	.endr
	l.addi	POOL, POOL, 52
	l.sfnei	LEFT, 1
	l.bf	round
	 l.addi	LEFT, LEFT, -1

	l.movhi	r5, UART
	l.ori	LEFT, r0, INSTRUCTIONS
1:	l.jal	print
	 l.ori	r7, r0, ' '
	l.jal	print
	 l.ori	r7, r0, '\n'
	l.sfnei	LEFT, 1
	l.bf	1b
	 l.addi	LEFT, LEFT, -1
	l.movhi	r3, 0
	l.nop	12
	l.movhi	r4, POWER_OFF
	l.ori	r3, r0, 0x5555
	l.sw	0(r4), r3
1:	l.j	1b
	 l.nop

.macro put register
1:	l.lbz	r6, 5(r5)
	l.andi	r6, r6, 0x20
	l.sfeqi	r6, 0
	l.bf	1b
	 l.nop
	l.sb	0(r5), \register
.endm

/* The next word at SITE in hexadecimal, then the character in r7. */
print:	l.lwz	r3, 0(SITE)
	l.ori	r8, r0, 8
2:	l.srli	r4, r3, 28
	l.sfltui r4, 10
	l.addi	r6, r4, '0'
	l.addi	r4, r4, 'a' - 10
	l.cmov	r4, r6, r4
	put	r4
	l.slli	r3, r3, 4
	l.sfnei	r8, 1
	l.bf	2b
	 l.addi	r8, r8, -1
	put	r7
	l.jr	r9
	 l.addi	SITE, SITE, 4

	.data
pool:
	.rept	POOL_WORDS
	draw	kind, 4
	draw	high, 65536
	draw	low, 65536
	.if kind == 0
	choose	high, 12, 0, 0, 0x8000, 0xffff, 0x7fff, 0x80, 0x7f7f, 0x7f80, 0x7ff0, 0x7fef, 0x10, 0x4f00
	choose	low, 4, 0, 0, 1, 0xffff
	.elseif kind == 1
	.set	high, 0x3c00 + (high & 0x87ff)
	.endif
	.word	high << 16 | low
	.endr
