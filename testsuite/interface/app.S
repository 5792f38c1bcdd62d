/* The least that every report has something to say about. */
	.file	1 "app.S"
	.org	0x100
	.loc	1 7
	.type	start, @function
start:	l.ori	r3, r0, 0x8019		/* both caches, with no invalidation: a finding */
	l.mtspr	r0, r3, 17
	l.jal	work
	 l.ori	r1, r0, 0x8000
	l.nop	1
	.size	start, . - start

	.loc	1 15
	.type	work, @function
work:	l.lwz	r3, lo(datum)(r0)
	l.jr	r9
	 l.sw	lo(datum)(r0), r3
	.size	work, . - work

	.data
	.type	datum, @object
datum:	.long	0
	.size	datum, 4
