/* Numbers from the architecture manual, kept apart from the simulator's own on purpose. */
#define VR 0
#define UPR 1
#define CPUCFGR 2
#define DMMUCFGR 3
#define IMMUCFGR 4
#define DCCFGR 5
#define ICCFGR 6
#define PCCFGR 8
#define EVBAR 11
#define AECR 12
#define AESR 13
#define NPC 16
#define SR 17
#define PPC 18
#define FPCSR 20
#define EPCR 32
#define EEAR 48
#define ESR 64
#define COREID 128
#define NUMCORES 129
#define GPR(file, n) (1024 + 32 * (file) + (n))
#define DMMU 0x0800
#define IMMU 0x1000
#define MMUCR(mmu) (mmu)
#define TLBEIR(mmu) ((mmu) + 2)
#define TLBMR(mmu, way, set) ((mmu) + 0x200 + 0x100 * (way) + (set))
#define TLBTR(mmu, way, set) ((mmu) + 0x280 + 0x100 * (way) + (set))
#define DCBFR 0x1802
#define DCBIR 0x1803
#define ICBIR 0x2002
#define MACLO 0x2801
#define MACHI 0x2802
#define PCCR(n) (0x3800 + (n))
#define PCMR(n) (0x3808 + (n))
#define PMR 0x4000
#define PICMR 0x4800
#define PICSR 0x4802
#define TTMR 0x5000
#define TTCR 0x5001

/* SR */
#define SM 0x0001
#define TEE 0x0002
#define IEE 0x0004
#define DCE 0x0008
#define ICE 0x0010
#define DME 0x0020
#define IME 0x0040
#define FLAG 0x0200
#define CY 0x0400
#define OV 0x0800
#define OVE 0x1000
#define DSX 0x2000
#define EPH 0x4000
#define FO 0x8000
#define SUMRA 0x10000
#define USER 0

/* Vectors */
#define BUS_ERROR 0x200
#define DATA_PAGE_FAULT 0x300
#define INSN_PAGE_FAULT 0x400
#define TICK 0x500
#define ALIGNMENT 0x600
#define ILLEGAL 0x700
#define INTERRUPT 0x800
#define DTLB_MISS 0x900
#define ITLB_MISS 0xa00
#define RANGE 0xb00
#define SYSTEM_CALL 0xc00
#define FLOATING_POINT 0xd00
#define TRAP 0xe00

/* AECR and AESR */
#define CYADDE 0x01
#define OVADDE 0x02
#define CYMULE 0x04
#define OVMULE 0x08
#define DBZE 0x10
#define CYMACADDE 0x20
#define OVMACADDE 0x40

/* FPCSR */
#define FPEE 0x001
#define NEAREST 0x000
#define TO_ZERO 0x002
#define UPWARD 0x004
#define DOWNWARD 0x006
#define OVF 0x008
#define UNF 0x010
#define SNF 0x020
#define QNF 0x040
#define ZF 0x080
#define IXF 0x100
#define IVF 0x200
#define INF 0x400
#define DZF 0x800

/* TTMR */
#define PENDING 0x10000000
#define INTERRUPTING 0x20000000
#define RESTART 0x40000000
#define ONE_SHOT 0x80000000
#define CONTINUOUS 0xc0000000

/* TLB match and translate registers */
#define VALID 0x001
#define HUGE 0x002
#define LRU 0x0c0
#define INHIBIT 0x002
#define URE 0x040
#define UWE 0x080
#define SRE 0x100
#define SWE 0x200
#define SXE 0x040
#define UXE 0x080
