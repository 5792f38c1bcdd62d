/*
 * Sends the frame in the file "question", sleeps until an ARP packet comes, and exits with the
 * last byte of its sender's IP address. With INSISTENT it asks again at each tick, as real guests
 * do: an interface that was made a moment ago can lose the first answer.
 */
#define PMR 0x4000
#define PICMR 0x4800
#define TTMR 0x5000
#define ANSWER 0x2000
#define OWNED 0xe000			/* with interrupt and wrap */

	.org	0x100
	l.movhi	r20, 0x9200
	l.ori	r3, r0, 1 << 4
	l.mtspr	r0, r3, PICMR
	l.ori	r3, r0, 4
	l.sw	8(r20), r3		/* interrupt when received */
	l.ori	r3, r0, ANSWER
	l.sw	0x604(r20), r3
	l.ori	r3, r0, lo(question)
	l.sw	0x404(r20), r3
	l.ori	r3, r0, 0x23		/* send, and receive everything */
	l.sw	0(r20), r3
ask:	l.movhi	r3, 42
	l.ori	r3, r3, OWNED
	l.sw	0x400(r20), r3
#ifdef INSISTENT
	l.movhi	r3, 0x6200		/* every 2^25 cycles */
	l.mtspr	r0, r3, TTMR
#endif
	l.ori	r3, r0, OWNED
	l.sw	0x600(r20), r3
	l.ori	r3, r0, 0x10
	l.mtspr	r0, r3, PMR
	l.ori	r3, r0, 4
	l.sw	4(r20), r3
	l.lhz	r3, ANSWER + 12(r0)
	l.sfnei	r3, 0x806
	l.bf	ask
	l.lbz	r3, ANSWER + 31(r0)
	l.nop	12

question:
	.incbin	"question"
