/* Start-up code and a task switch that have nothing in common with the example firmware's. */
	.section .vectors, "ax"
	.org	0x100
	l.movhi	r0, 0
	l.movhi	r3, ha(__bss_start)
	l.addi	r3, r3, lo(__bss_start)
	l.movhi	r4, ha(_end)
	l.addi	r4, r4, lo(_end)
1:	l.sb	0(r3), r0
	l.sfltu	r3, r4
	l.bf	1b
	 l.addi	r3, r3, 1
	l.jal	main
	 l.movhi r1, 0x10
	l.ori	r3, r11, 0
	l.nop	12

/* The system call counts itself, with a register kept in the lowest memory meanwhile. */
	.org	0xc00
	l.sw	8(r0), r3
	l.movhi	r3, ha(calls)
	l.sw	lo(calls)(r3), r3
	l.lwz	r3, 8(r0)
	l.rfe

	.text
/* hop(&from, to) stores below r1 before it moves it, as old compilers do. */
	.global	hop
	.type	hop, @function
hop:
	.irp	n, 2,9,14,16,18,20,22,24,26,28,30
	l.sw	-2 * (\n + \n % 2 * 3)(r1), r\n
	.endr
	l.addi	r1, r1, -64
	l.sw	0(r3), r1
	l.addi	r1, r4, 64
	.irp	n, 2,9,14,16,18,20,22,24,26,28,30
	l.lwz	r\n, -2 * (\n + \n % 2 * 3)(r1)
	.endr
	l.jr	r9
	 l.nop
	.size	hop, . - hop

	.comm	calls, 4, 4
