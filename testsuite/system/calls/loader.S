/* Copies two payloads in turn to the same address, and calls each. */
#define PLACE 0x8000

	.org 0x100
	.type loader, @function
loader:	l.ori	r20, r0, PLACE
	l.jal	load
	 l.ori	r3, r0, lo(first)
	l.jal	load
	 l.ori	r3, r0, lo(second)
	l.ori	r3, r0, 0
	l.nop	1

	.type load, @function
load:	l.ori	r4, r0, 0
1:	l.lwz	r5, 0(r3)
	l.add	r6, r20, r4
	l.sw	0(r6), r5
	l.addi	r4, r4, 4
	l.sfltui r4, 64
	l.bf	1b
	 l.addi	r3, r3, 4
	l.jr	r20
	 l.nop

	.data
first:	.incbin "first.bin"
second:	.incbin "second.bin"
	.space 64
