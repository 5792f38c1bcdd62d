/* Start-up code for the programs of heap.bats. */
	.org	0x100
	l.movhi	r3, hi(__bss_start)
	l.ori	r3, r3, lo(__bss_start)
	l.movhi	r4, hi(_end)
	l.ori	r4, r4, lo(_end)
1:	l.sb	0(r3), r0
	l.sfltu	r3, r4
	l.bf	1b
	 l.addi	r3, r3, 1
	l.jal	main
	 l.movhi r1, 0x10
	l.ori	r3, r11, 0
	l.nop	1
	.org	0x1000
