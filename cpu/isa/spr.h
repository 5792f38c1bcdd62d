/* The numbers and fields of the special-purpose registers, by the manual's names. */
#ifndef CPU_ISA_SPR_H
#define CPU_ISA_SPR_H

enum {
	SPR_GROUP_SHIFT = 11,
	SPR_INDEX_MASK = (1 << SPR_GROUP_SHIFT) - 1,
	SPR_NUMBER_MASK = 0xffff
};

enum spr_group {
	GROUP_SYSTEM,
	GROUP_DMMU,
	GROUP_IMMU,
	GROUP_DCACHE,
	GROUP_ICACHE,
	GROUP_MAC,
	GROUP_DEBUG,
	GROUP_COUNTERS,
	GROUP_POWER,
	GROUP_PIC,
	GROUP_TICK,
};

enum spr {
	SPR_VR = 0,
	SPR_UPR = 1,
	SPR_CPUCFGR = 2,
	SPR_DMMUCFGR = 3,
	SPR_IMMUCFGR = 4,
	SPR_DCCFGR = 5,
	SPR_ICCFGR = 6,
	SPR_DCFGR = 7,
	SPR_PCCFGR = 8,
	SPR_AVR = 10,
	SPR_EVBAR = 11,
	SPR_AECR = 12,
	SPR_AESR = 13,
	SPR_NPC = 16,
	SPR_SR = 17,
	SPR_PPC = 18,
	SPR_FPCSR = 20,
	SPR_EPCR = 32,
	SPR_EEAR = 48,
	SPR_ESR = 64,
	SPR_COREID = 128,
	SPR_NUMCORES = 129,
	SPR_GPR0 = 0x400,
	SPR_DCBPR = 0x1801,
	SPR_DCBFR = 0x1802,
	SPR_DCBIR = 0x1803,
	SPR_DCBWR = 0x1804,
	SPR_DCBLR = 0x1805,
	SPR_ICBPR = 0x2001,
	SPR_ICBIR = 0x2002,
	SPR_ICBLR = 0x2003,
	SPR_MACLO = 0x2801,
	SPR_MACHI = 0x2802,
	SPR_DVR0 = 0x3000,
	SPR_DCR0 = 0x3008,
	SPR_DMR1 = 0x3010,
	SPR_DMR2 = 0x3011,
	SPR_DWCR0 = 0x3012,
	SPR_DSR = 0x3014,
	SPR_DRR = 0x3015,
	SPR_PCCR0 = 0x3800,
	SPR_PCMR0 = 0x3808,
	SPR_PMR = 0x4000,
	SPR_PICMR = 0x4800,
	SPR_PICSR = 0x4802,
	SPR_TTMR = 0x5000,
	SPR_TTCR = 0x5001,
};

enum sr_bits {
	SR_SM = 1 << 0,
	SR_TEE = 1 << 1,
	SR_IEE = 1 << 2,
	SR_DCE = 1 << 3,
	SR_ICE = 1 << 4,
	SR_DME = 1 << 5,
	SR_IME = 1 << 6,
	SR_F = 1 << 9,
	SR_CY = 1 << 10,
	SR_OV = 1 << 11,
	SR_OVE = 1 << 12,
	SR_DSX = 1 << 13,
	SR_EPH = 1 << 14,
	SR_FO = 1 << 15,
	SR_SUMRA = 1 << 16,
};

/* Context switching and little-endian mode are not implemented, so their bits stay 0. */
enum {
	SR_STORED = SR_SM | SR_TEE | SR_IEE | SR_DCE | SR_ICE | SR_DME | SR_IME | SR_OVE | SR_DSX |
		    SR_EPH | SR_SUMRA,
	SR_WRITABLE = SR_STORED | SR_F | SR_CY | SR_OV,
};

/* The causes of a range exception, as in AECR and AESR. */
enum range_bits {
	RANGE_CARRY_ADD = 1 << 0,
	RANGE_OVERFLOW_ADD = 1 << 1,
	RANGE_CARRY_MUL = 1 << 2,
	RANGE_OVERFLOW_MUL = 1 << 3,
	RANGE_DIVIDE = 1 << 4,
	RANGE_CARRY_MAC = 1 << 5,
	RANGE_OVERFLOW_MAC = 1 << 6,
	RANGE_ALL = 0x7f,
};

enum cpucfgr_bits {
	CPUCFGR_NSGF = 0xf,
	CPUCFGR_OB32S = 1 << 5,
	CPUCFGR_OF32S = 1 << 7,
	CPUCFGR_ND = 1 << 10,
	CPUCFGR_AVRP = 1 << 11,
	CPUCFGR_EVBARP = 1 << 12,
	CPUCFGR_AECSRP = 1 << 14,
	CPUCFGR_OF64A32S = 1 << 15,
};

#endif
