/* Sweeps 4 MiB sixteen times through 2,500 functions: more than a page has room for. */
	.org 0x100
	.type	reset, @function
reset:	l.ori	r20, r0, 16
1:	l.movhi	r4, 0x10
	.macro	call_another
	l.jal	step\@
	 l.nop
	.subsection 1
	.type	step\@, @function
step\@:	l.ori	r5, r0, 26
2:	l.lwz	r6, 0(r4)
	l.addi	r5, r5, -1
	l.sfnei	r5, 0
	l.bf	2b
	 l.addi	r4, r4, 64
	l.jr	r9
	 l.nop
	.previous
	.endm
	.rept	2500
	call_another
	.endr
	l.addi	r20, r20, -1
	l.sfnei	r20, 0
	l.bf	1b
	 l.nop
	l.ori	r3, r0, 0
	l.nop	1
