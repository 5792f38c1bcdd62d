/* Start-up code and three ways to switch tasks, for the programs of objects.bats. */
	.section .vectors, "ax"
	.org	0x100
	l.movhi	r0, 0
	l.movhi	r1, hi(boot_stack + 1024)
	l.jal	main
	 l.ori	r1, r1, lo(boot_stack + 1024)
	l.ori	r3, r11, 0
	l.nop	12

/*
 * The tick saves everything in the control block `current`, runs on_tick on a stack of its own,
 * and resumes whatever is `current` then. It never touches a task's stack.
 */
	.org	0x500
	l.sw	4(r0), r3
	l.lwz	r3, lo(current)(r0)
	.irp	n, 1,2,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	l.sw	4 * \n(r3), r\n
	.endr
	l.lwz	r4, 4(r0)
	l.sw	12(r3), r4
	l.mfspr	r4, r0, 32
	l.sw	0(r3), r4
	l.mfspr	r4, r0, 64
	l.sw	128(r3), r4
	l.ori	r1, r0, lo(tick_stack)
	l.jal	on_tick
	 l.addi	r1, r1, 256
	l.lwz	r3, lo(current)(r0)
	l.lwz	r4, 0(r3)
	l.mtspr	r0, r4, 32
	l.lwz	r4, 128(r3)
	l.mtspr	r0, r4, 64
	.irp	n, 1,2,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,3
	l.lwz	r\n, 4 * \n(r3)
	.endr
	l.rfe

	.text
/* swap(from, to) keeps the registers in the two arrays, as longjmp does. */
	.global	swap
	.type	swap, @function
swap:
	.irp	n, 1,2,9,14,16,18,20,22,24,26,28,30
	l.sw	4 * \n(r3), r\n
	l.lwz	r\n, 4 * \n(r4)
	.endr
	l.jr	r9
	 l.nop
	.size	swap, . - swap

/* push_and_swap(&from, to) keeps them in 128 bytes of the stacks. */
	.global	push_and_swap
	.type	push_and_swap, @function
push_and_swap:
	l.addi	r1, r1, -128
	.irp	n, 2,9,14,16,18,20,22,24,26,28,30
	l.sw	4 * \n(r1), r\n
	.endr
	l.sw	0(r3), r1
	l.ori	r1, r4, 0
	.irp	n, 2,9,14,16,18,20,22,24,26,28,30
	l.lwz	r\n, 4 * \n(r1)
	.endr
	l.jr	r9
	 l.addi	r1, r1, 128
	.size	push_and_swap, . - push_and_swap

	.global	trampoline
	.type	trampoline, @function
trampoline:
	l.jalr	r14
	 l.nop
	.size	trampoline, . - trampoline

	.global	report, write_spr
report:
	l.jr	r9
	 l.nop	2

write_spr:
	l.mtspr	r3, r4, 0
	l.jr	r9
	 l.nop

	.weak	on_tick
on_tick:

	.bss
	.align	4
	.global	current, boot_stack, tick_stack
current:
	.space	4
boot_stack:
	.space	1024
tick_stack:
	.space	256
