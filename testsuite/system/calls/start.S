	.org 0x100
	.type reset, @function
reset:	l.movhi	r1, 1
	l.jal	main
	 l.nop
	l.ori	r3, r11, 0
	l.nop	1
