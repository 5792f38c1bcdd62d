/* Says hello and ends the run, on the built-in board and on QEMU's "virt" board alike. */
#define UART 0x9000
#define POWER 0x9600

	.org	0x100
	l.movhi	r0, 0
	l.ori	r5, r0, lo(text)
	l.movhi	r4, UART
next:	l.lbz	r3, 0(r5)
	l.sfeqi	r3, 0
	l.bf	done
	 l.addi	r5, r5, 1
	l.j	next
	 l.sb	0(r4), r3

done:	l.nop	1
	l.movhi	r4, POWER
	l.ori	r5, r0, 0x5555
	l.sw	0(r4), r5
1:	l.j	1b
	 l.nop

text:	.asciz	"Hello, world\n"
