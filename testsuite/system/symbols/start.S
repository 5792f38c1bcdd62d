	.section .vectors, "ax"
	.org	0x100
	.global	_start
_start:	l.movhi	r1, 0x10
	l.jal	main
	 l.nop
	l.ori	r3, r11, 0
	l.nop	1
