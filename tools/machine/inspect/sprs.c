#include "tools/machine/inspect/sprs.h"

#include <string.h>
#include <strings.h>

#include "cpu/isa/spr.h"
#include "mem/mmu_config.h"
#include "support/base/number.h"

/* clang-format off */
#define FIELDS(name, ...) static const struct bit_field name[] = { __VA_ARGS__, { NULL, 0, 0 } }
#define BIT(name, shift) { #name, shift, 1 }
#define BITS(name, high, low) { #name, low, (high) - (low) + 1 }

FIELDS(version, BITS(REV, 5, 0), BIT(UVRP, 6), BITS(CFG, 23, 16), BITS(VER, 31, 24));
FIELDS(units, BIT(UP, 0), BIT(DCP, 1), BIT(ICP, 2), BIT(DMP, 3), BIT(IMP, 4), BIT(MP, 5),
       BIT(DUP, 6), BIT(PCUP, 7), BIT(PICP, 8), BIT(PMP, 9), BIT(TTP, 10), BITS(CUP, 31, 24));
FIELDS(processor, BITS(NSGF, 3, 0), BIT(CGF, 4), BIT(OB32S, 5), BIT(OB64S, 6), BIT(OF32S, 7),
       BIT(OF64S, 8), BIT(OV64S, 9), BIT(ND, 10), BIT(AVRP, 11), BIT(EVBARP, 12), BIT(ISRP, 13),
       BIT(AECSRP, 14), BIT(OF64A32S, 15));
FIELDS(mmu, BITS(NTW, 1, 0), BITS(NTS, 4, 2), BITS(NAE, 7, 5), BIT(CRI, 8), BIT(PRI, 9),
       BIT(TEIRI, 10), BIT(HTR, 11));
FIELDS(cache, BITS(NCW, 2, 0), BITS(NCS, 6, 3), BIT(CBS, 7), BIT(CWS, 8), BIT(CCRI, 9),
       BIT(CBIRI, 10), BIT(CBPRI, 11), BIT(CBLRI, 12), BIT(CBFRI, 13), BIT(CBWBRI, 14));
FIELDS(architecture, BITS(REV, 15, 8), BITS(MIN, 23, 16), BITS(MAJ, 31, 24));
FIELDS(range, BIT(CYADDE, 0), BIT(OVADDE, 1), BIT(CYMULE, 2), BIT(OVMULE, 3), BIT(DBZE, 4),
       BIT(CYMACADDE, 5), BIT(OVMACADDE, 6));
FIELDS(status, BIT(SM, 0), BIT(TEE, 1), BIT(IEE, 2), BIT(DCE, 3), BIT(ICE, 4), BIT(DME, 5),
       BIT(IME, 6), BIT(LEE, 7), BIT(CE, 8), BIT(F, 9), BIT(CY, 10), BIT(OV, 11), BIT(OVE, 12),
       BIT(DSX, 13), BIT(EPH, 14), BIT(FO, 15), BIT(SUMRA, 16), BITS(CID, 31, 28));
FIELDS(floating, BIT(FPEE, 0), BITS(RM, 2, 1), BIT(OVF, 3), BIT(UNF, 4), BIT(SNF, 5), BIT(QNF, 6),
       BIT(ZF, 7), BIT(IXF, 8), BIT(IVF, 9), BIT(INF, 10), BIT(DZF, 11));
FIELDS(mmu_control, BITS(PTBP, 31, 10));
FIELDS(match, BIT(V, 0), BIT(PL1, 1), BITS(CID, 5, 2), BITS(LRU, 7, 6), BITS(VPN, 31, 13));
#define ATTRIBUTES BIT(CC, 0), BIT(CI, 1), BIT(WBC, 2), BIT(WOM, 3), BIT(A, 4), BIT(D, 5)
FIELDS(data_page, ATTRIBUTES, BIT(URE, 6), BIT(UWE, 7), BIT(SRE, 8), BIT(SWE, 9),
       BITS(PPN, 31, 13));
FIELDS(code_page, ATTRIBUTES, BIT(SXE, 6), BIT(UXE, 7), BITS(PPN, 31, 13));
FIELDS(comparator, BIT(DP, 0), BITS(CC, 3, 1), BIT(SC, 4), BITS(CT, 7, 5));
FIELDS(debug_mode1, BITS(CW, 19, 0), BIT(ST, 22), BIT(BT, 23));
FIELDS(debug_mode2, BIT(WCE0, 0), BIT(WCE1, 1), BITS(AWTC, 11, 2), BITS(WGB, 21, 12),
       BITS(WBS, 31, 22));
FIELDS(watch_counter, BITS(COUNT, 15, 0), BITS(MATCH, 31, 16));
FIELDS(exceptions, BIT(RSTE, 0), BIT(BUSEE, 1), BIT(DPFE, 2), BIT(IPFE, 3), BIT(TTE, 4),
       BIT(AE, 5), BIT(IIE, 6), BIT(INTE, 7), BIT(DME, 8), BIT(IME, 9), BIT(RE, 10), BIT(SCE, 11),
       BIT(FPE, 12), BIT(TE, 13));
FIELDS(counter_mode, BIT(CP, 0), BIT(CISM, 2), BIT(CIUM, 3), BIT(LA, 4), BIT(SA, 5), BIT(IF, 6),
       BIT(DCM, 7), BIT(ICM, 8), BIT(IFS, 9), BIT(LSUS, 10), BIT(BS, 11), BIT(DTLBM, 12),
       BIT(ITLBM, 13), BIT(DDS, 14), BITS(WPE, 25, 15));
FIELDS(power, BITS(SDF, 3, 0), BIT(DME, 4), BIT(SME, 5), BIT(DCGE, 6), BIT(SUME, 7));
FIELDS(timer, BITS(TP, 27, 0), BIT(IP, 28), BIT(IE, 29), BITS(M, 31, 30));

#define TLB_WAY(unit, way, base, page) \
	{ #unit "TLBW" #way "MR", match, (base) + 0x200 + 0x100 * (way), TLB_MAX_SETS }, \
	{ #unit "TLBW" #way "TR", page, (base) + 0x280 + 0x100 * (way), TLB_MAX_SETS }
#define MMU(unit, base, page) \
	{ #unit "MMUCR", mmu_control, base, 1 }, TLB_WAY(unit, 0, base, page), \
	TLB_WAY(unit, 1, base, page), TLB_WAY(unit, 2, base, page), TLB_WAY(unit, 3, base, page)
#define SINGLE(name, fields) { #name, fields, SPR_##name, 1 }
#define FAMILY(name, fields, count) { #name, fields, SPR_##name##0, count }

const struct spr_description spr_descriptions[] = {
	SINGLE(VR, version), SINGLE(UPR, units), SINGLE(CPUCFGR, processor),
	SINGLE(DMMUCFGR, mmu), SINGLE(IMMUCFGR, mmu), SINGLE(DCCFGR, cache), SINGLE(ICCFGR, cache),
	SINGLE(DCFGR, NULL), SINGLE(PCCFGR, NULL), SINGLE(AVR, architecture), SINGLE(EVBAR, NULL),
	SINGLE(AECR, range), SINGLE(AESR, range), SINGLE(NPC, NULL), SINGLE(SR, status),
	SINGLE(PPC, NULL), SINGLE(FPCSR, floating), SINGLE(EPCR, NULL), SINGLE(EEAR, NULL),
	SINGLE(ESR, status), SINGLE(COREID, NULL), SINGLE(NUMCORES, NULL), FAMILY(GPR, NULL, 512),
	MMU(D, GROUP_DMMU << SPR_GROUP_SHIFT, data_page),
	MMU(I, GROUP_IMMU << SPR_GROUP_SHIFT, code_page),
	SINGLE(MACLO, NULL), SINGLE(MACHI, NULL),
	FAMILY(DVR, NULL, 8), FAMILY(DCR, comparator, 8), SINGLE(DMR1, debug_mode1),
	SINGLE(DMR2, debug_mode2), FAMILY(DWCR, watch_counter, 2), SINGLE(DSR, exceptions),
	SINGLE(DRR, exceptions), FAMILY(PCCR, NULL, 8), FAMILY(PCMR, counter_mode, 8),
	SINGLE(PMR, power), SINGLE(PICMR, NULL), SINGLE(PICSR, NULL), SINGLE(TTMR, timer),
	SINGLE(TTCR, NULL),
	{ NULL, NULL, 0, 0 },
};
/* clang-format on */

/* A register that is no family may end in 0, since the architecture manual writes EPCR0. */
const struct spr_description *spr_named(const char *name, uint32_t *number)
{
	for (const struct spr_description *spr = spr_descriptions; spr->name; spr++) {
		size_t length = strlen(spr->name);
		uint32_t index = 0;

		if (strncasecmp(name, spr->name, length) == 0 &&
		    (name[length] ? number_parse_index(name + length, spr->count, &index)
				  : spr->count == 1)) {
			*number = spr->number + index;
			return spr;
		}
	}
	return NULL;
}

const struct spr_description *spr_numbered(uint32_t number)
{
	for (const struct spr_description *spr = spr_descriptions; spr->name; spr++)
		if (number - spr->number < spr->count)
			return spr;
	return NULL;
}
