/*
 * Sends back every broadcast frame through one descriptor each way, by interrupts alone.
 * A frame of 6 bytes ends the run, while it is still being sent.
 */
#define SR 17
#define PICMR 0x4800
#define BUFFER 0x2000
#define OWNED 0xe000			/* with interrupt and wrap */

	.org	0x100
	l.movhi	r20, 0x9200
	l.ori	r21, r0, OWNED
	l.ori	r3, r0, BUFFER
	l.sw	0x404(r20), r3
	l.sw	0x604(r20), r3
	l.sw	0x600(r20), r21
	l.ori	r3, r0, 5
	l.sw	8(r20), r3		/* interrupt when sent and when received */
	l.ori	r3, r0, 3
	l.sw	0(r20), r3
	l.ori	r3, r0, 1 << 4
	l.mtspr	r0, r3, PICMR
	l.ori	r3, r0, 0x8005
	l.mtspr	r0, r3, SR
1:	l.j	1b
	l.nop

	.org	0x800
	l.lwz	r3, 4(r20)
	l.sfeqi	r3, 4
	l.bf	received
	l.sw	4(r20), r3
	l.sw	0x600(r20), r21
	l.rfe
received:
	l.lwz	r3, 0x600(r20)
	l.srli	r3, r3, 16
	l.addi	r3, r3, -4		/* the CRC */
	l.slli	r4, r3, 16
	l.or	r4, r4, r21
	l.sfnei	r3, 6
	l.bf	1f
	l.sw	0x400(r20), r4
	l.ori	r3, r0, 0
	l.nop	12
1:	l.rfe
