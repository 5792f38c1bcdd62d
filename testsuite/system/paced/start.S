/* Start-up, and the entry of the kernel in kernel.c. A task's registers are saved on its stack. */
	.equ FRAME, 128 + 128 /* the registers, and the ABI's red zone */

	.macro each op
	.irp reg, 2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	.ifc \op, save
	l.sw 4 * \reg(r1), r\reg
	.else
	l.lwz r\reg, 4 * \reg(r1)
	.endif
	.endr
	.endm

	.macro vector offset, handler
	.org \offset
	l.addi r1, r1, -FRAME
	each save
	l.movhi r4, hi(\handler)
	l.j enter_kernel
	 l.ori r4, r4, lo(\handler)
	.endm

	.section .vectors, "ax"
	.org 0x100
	l.movhi r1, 0x10
#ifndef UNCACHED
	l.ori r3, r0, 0x8019
	l.mtspr r0, r3, 17
#endif
	l.jal main
	 l.nop
	l.ori r3, r11, 0
	l.nop 1

	vector 0x500, tick
	vector 0x800, tick
	vector 0xc00, schedule

enter_kernel:
	l.mfspr r3, r0, 32
	l.sw 0(r1), r3
	l.mfspr r3, r0, 64
	l.sw 4(r1), r3
	l.jalr r4
	 l.ori r3, r1, 0
	l.ori r1, r11, 0
	l.lwz r3, 0(r1)
	l.mtspr r0, r3, 32
	l.lwz r3, 4(r1)
	l.mtspr r0, r3, 64
	each load
	l.addi r1, r1, FRAME
	l.rfe
