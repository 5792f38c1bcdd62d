/* IEEE 754 arithmetic as ORFPX32 and ORFPX64A32 define it, on bit patterns. */
#ifndef CPU_ISA_FPU_H
#define CPU_ISA_FPU_H

#include <stdint.h>

#include "cpu/isa/decode.h"

/* FPCSR[RM]. */
enum fp_rounding { ROUND_NEAREST, ROUND_TO_ZERO, ROUND_UP, ROUND_DOWN };

enum fpcsr_bits {
	FPCSR_FPEE = 1 << 0,
	FPCSR_RM_SHIFT = 1,
	FPCSR_RM = 3 << FPCSR_RM_SHIFT,
	FPCSR_OVF = 1 << 3,
	FPCSR_UNF = 1 << 4,
	FPCSR_SNF = 1 << 5,
	FPCSR_QNF = 1 << 6,
	FPCSR_ZF = 1 << 7,
	FPCSR_IXF = 1 << 8,
	FPCSR_IVF = 1 << 9,
	FPCSR_INF = 1 << 10,
	FPCSR_DZF = 1 << 11,
	FPCSR_FLAGS = 0xff8,
};

struct fp_result {
	uint64_t value; /* 0 or 1 for a comparison */
	uint32_t flags; /* all that this operation sets, in their FPCSR positions */
};

/* `addend` is for FP_MADD alone. Conversions take `a`. The host's environment is left as it is. */
struct fp_result fpu_single(enum fp_op op, uint32_t a, uint32_t b, uint32_t addend,
			    enum fp_rounding rounding);
struct fp_result fpu_double(enum fp_op op, uint64_t a, uint64_t b, uint64_t addend,
			    enum fp_rounding rounding);

#endif
