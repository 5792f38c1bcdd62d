/* Which OpenRISC core a machine has (the key cpu.core), and what real cores do differently. */
#ifndef SUPPORT_BASE_CORE_KIND_H
#define SUPPORT_BASE_CORE_KIND_H

#include <stdbool.h>

enum core_kind { CORE_MOR1KX, CORE_OR1200, CORE_OR1KSIM, CORE_QEMU, CORE_KINDS };

enum { MAX_CORES = 8 };

/* In the order of enum core_kind, then NULL. */
extern const char *const core_kind_names[];

/* How a request gets into PICSR and out of it. */
enum pic_kind {
	PIC_LEVEL,	   /* PICSR shows the lines, and ignores writes */
	PIC_EDGE,	   /* a rising line sets its bit; only writing 1 clears it */
	PIC_LATCHED_LEVEL, /* the lines interrupt; PICSR keeps a bit until 0 is written to it */
	PIC_OR1KSIM,	   /* a device sets and clears its bit; a write replaces PICSR */
	PIC_QEMU,	   /* a device sets and clears its bit; writing 1 clears it too */
};

struct core_traits {
	enum pic_kind pic;		   /* if the key pic.edge_trigger is not set */
	enum pic_kind level_pic, edge_pic; /* with pic.edge_trigger 0 and 1 */
	bool bus_error_blames_jump;	   /* EPCR is the jump, if its target cannot be fetched */
	bool fp_flags_accumulate;	   /* FPCSR's flags are sticky, and only IEEE 754's five */
	bool evbar_has_bit_12; /* Linux 6.1 may put its secondary cores' vectors there */
};

const struct core_traits *core_traits(enum core_kind kind);

#endif
