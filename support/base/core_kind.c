#include "support/base/core_kind.h"

#include <stddef.h>

const char *const core_kind_names[] = { "mor1kx", "or1200", "or1ksim", "qemu", NULL };

static const struct core_traits traits[CORE_KINDS] = {
	/* OPTION_PIC_TRIGGER in mor1kx_pic.v; spr_epcr, spr_fpcsr in mor1kx_ctrl_cappuccino.v. */
	[CORE_MOR1KX] = { .pic = PIC_LEVEL,
			  .level_pic = PIC_LEVEL,
			  .edge_pic = PIC_EDGE,
			  .bus_error_blames_jump = true },
	/* or1200_pic.v, or1200_except.v and or1200_fpu.v. */
	[CORE_OR1200] = { .pic = PIC_LATCHED_LEVEL,
			  .level_pic = PIC_LATCHED_LEVEL,
			  .edge_pic = PIC_LATCHED_LEVEL },
	[CORE_OR1KSIM] = { .pic = PIC_OR1KSIM, .level_pic = PIC_LEVEL, .edge_pic = PIC_OR1KSIM },
	/* sys_helper.c and fpu_helper.c in target/openrisc. */
	[CORE_QEMU] = { .pic = PIC_QEMU,
			.level_pic = PIC_QEMU,
			.edge_pic = PIC_QEMU,
			.fp_flags_accumulate = true,
			.evbar_has_bit_12 = true },
};

const struct core_traits *core_traits(enum core_kind kind)
{
	return &traits[kind];
}
