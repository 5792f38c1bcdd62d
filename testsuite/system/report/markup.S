/* Has markup in a source line. The test gives `work` and `counter` names with markup too. */
	.org 0x100
	.type	reset, @function
reset:	l.jal	work
	 l.nop
	l.ori	r3, r0, 0
	l.nop	1

	.type	work, @function
work:	l.movhi	r4, hi(counter)
	l.ori	r4, r4, lo(counter)
	l.lwz	r5, 0(r4) /* </script><!-- <script><i class="injected">&amp; */
	l.jr	r9
	 l.sw	0(r4), r5
	.size	work, . - work

	.data
	.type	counter, @object
counter: .word	0
	.size	counter, 4
