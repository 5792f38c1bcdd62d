/*
 * Start-up code that shares nothing with the example firmware's: it runs from RAM, leaves most
 * vectors empty, and its handlers jump through a table and keep to the interrupted stack.
 */
#define SAVED 3,4,5,6,7,8,11,12,13,15,17,19,21,23,25,27,29,31
#define FRAME 256

.macro entry number
	.org	\number * 0x100
	l.addi	r1, r1, -FRAME
	l.sw	9 * 4(r1), r9
	l.sw	3 * 4(r1), r3
	l.j	dispatch
	 l.ori	r3, r0, \number * 4
.endm

	.text
	.org	0x100
cold:	l.movhi	r1, 0x10
	l.ori	r3, r0, 0x8019		/* caches on */
	l.jal	shell
	 l.mtspr r0, r3, 17
	l.or	r3, r11, r0
	l.nop	12

	entry	2
	entry	5
	entry	6
	entry	8

	.org	0x1000
dispatch:
	.irp	n, 4,5,6,7,8,11,12,13,15,17,19,21,23,25,27,29,31
	l.sw	\n * 4(r1), r\n
	.endr
	l.movhi	r4, ha(hooks)
	l.add	r4, r4, r3
	l.lwz	r4, lo(hooks)(r4)
	l.sfeqi	r4, 0
dead:	l.bf	dead
	 l.nop
	l.jalr	r4
	 l.nop
	.irp	n, 9,SAVED
	l.lwz	r\n, \n * 4(r1)
	.endr
	l.addi	r1, r1, FRAME
	l.rfe
