/* The port of kernel.c. Each macro that starts with LOSES plants a bug in it. */
#define EPCR 32
#define ESR 64
#define FRAME (32 * 4 + 128)
#define SAVED 2,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31

.macro vector number
	.org	\number * 0x100
	l.addi	r1, r1, -FRAME
	l.sw	3 * 4(r1), r3
	l.j	enter
	 l.ori	r3, r0, \number
.endm

	.section .vectors, "ax"
	.org	0x100
	l.movhi	r0, 0
	l.movhi	r3, hi(__bss_start)
	l.ori	r3, r3, lo(__bss_start)
	l.movhi	r4, hi(_end)
	l.ori	r4, r4, lo(_end)
1:	l.sw	0(r3), r0
	l.sfltu	r3, r4
	l.bf	1b
	 l.addi	r3, r3, 4
	l.movhi	r1, hi(handler_stack + 1024)
	l.jal	main
	 l.ori	r1, r1, lo(handler_stack + 1024)

	vector	5
	vector	7
	vector	12

	.text
	.type	enter, @function
enter:
#ifdef LOSES_EARLY
	l.ori	r29, r0, 77			/* LOSES_EARLY */
#endif
	.irp	n, SAVED
	l.sw	\n * 4(r1), r\n
	.endr
	l.mfspr	r4, r0, EPCR
	l.sw	0(r1), r4
	l.mfspr	r4, r0, ESR
#ifdef LOSES_FLAG
	l.ori	r4, r4, 0x200
#endif
	l.sw	4(r1), r4
#ifdef LOSES_MAC
	l.mac	r3, r3
#endif
	l.or	r4, r1, r0
	l.movhi	r5, hi(handler_stack + 1024)
	l.jal	handle
	 l.ori	r1, r5, lo(handler_stack + 1024)
	l.or	r3, r11, r0
	.size	enter, . - enter

	.global	resume
	.type	resume, @function
resume:	l.or	r1, r3, r0
	l.lwz	r4, 0(r1)
	l.mtspr	r0, r4, EPCR
	l.lwz	r4, 4(r1)
	l.mtspr	r0, r4, ESR
	.irp	n, 3,SAVED
#ifdef LOSES_ON_SWITCH
	.if	\n != 30 /* which the handler's C code preserves, so only another task changes it */
	l.lwz	r\n, \n * 4(r1)
	.endif
#else
	l.lwz	r\n, \n * 4(r1)
#endif
	.endr
#ifdef LOSES_SP
	l.addi	r1, r1, FRAME - 4
#else
	l.addi	r1, r1, FRAME
#endif
	l.rfe
	.size	resume, . - resume

.macro function name
	.global	\name
	.type	\name, @function
\name:
.endm

	function call
	l.or	r11, r3, r0
	l.sys	0
	l.jr	r9
	 l.nop
	.size	call, . - call

/* Runs for a while with the argument in r30 and the flag clear. */
	function spin_holding
	l.or	r13, r30, r0
	l.or	r30, r3, r0
	l.sfne	r0, r0
	.rept	40
	l.nop
	.endr
	l.jr	r9
	 l.or	r30, r13, r0
	.size	spin_holding, . - spin_holding

/* The kernel emulates this instruction, which changes r21. */
	function run_emulated
	.word	0x70000000
	l.jr	r9
	 l.nop
	.size	run_emulated, . - run_emulated
