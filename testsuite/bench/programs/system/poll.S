/* Reads the register SPR in a loop like udelay's, while the tick timer counts. main returns 1 if the
   register has counted too. */
#define TTMR 0x5000
#define CONTINUOUS 0xc0000000
#define ROUNDS 100000000

	.text
	.global	main
main:	l.movhi	r3, hi(CONTINUOUS)
	l.mtspr	r0, r3, TTMR
	l.movhi	r4, hi(ROUNDS)
	l.movhi	r6, 0
1:	l.mfspr	r5, r0, SPR
	l.addi	r6, r6, 1
	l.sfltu	r6, r4
	l.bf	1b
	 l.nop

	l.sfgeu	r5, r4
	l.bf	2f
	 l.ori	r11, r0, 1
	l.movhi	r11, 0
2:	l.jr	r9
	 l.nop
