/* Echoes what the UART receives, in capitals, by interrupts alone. A full stop ends the run. */
#define SR 17
#define PMR 0x4000
#define PICMR 0x4800
#define TTMR 0x5000

	.org	0x100
	l.movhi	r20, 0x9000
	l.ori	r3, r0, 0x83
	l.sb	3(r20), r3
	l.ori	r3, r0, 5
	l.sb	0(r20), r3		/* the divisor */
	l.ori	r3, r0, 0x03
	l.sb	3(r20), r3
	l.ori	r3, r0, 0x87		/* flush, and interrupt at eight characters */
	l.sb	2(r20), r3
	l.lbz	r3, 0(r20)
	l.ori	r3, r0, 1
	l.sb	1(r20), r3
	l.ori	r3, r0, 1 << 2
	l.mtspr	r0, r3, PICMR
#ifdef TICKING
	l.movhi	r21, 0x6010		/* every 2^20 cycles */
	l.mtspr	r0, r21, TTMR
#endif
	l.ori	r3, r0, 0x8007
	l.mtspr	r0, r3, SR
	l.ori	r4, r0, 0x10
1:	l.j	1b
	l.mtspr	r0, r4, PMR

	.org	0x500
	l.mtspr	r0, r21, TTMR
	l.rfe

	.org	0x800
next:	l.lbz	r3, 5(r20)
	l.andi	r3, r3, 0x01
	l.sfeqi	r3, 0
	l.bf	done
	l.nop
1:	l.lbz	r3, 5(r20)
	l.andi	r3, r3, 0x20
	l.sfeqi	r3, 0
	l.bf	1b
	l.nop
	l.lbz	r3, 0(r20)
	l.andi	r5, r3, 0x5f
	l.sfgeui r3, 'a'
	l.cmov	r3, r5, r3
	l.sfnei	r3, '.'
	l.bf	next
	l.sb	0(r20), r3
	l.ori	r3, r0, 0
	l.nop	12
done:	l.rfe
