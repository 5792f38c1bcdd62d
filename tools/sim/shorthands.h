/* Options of sim that only set a key of the configuration. */
#ifndef TOOLS_SIM_SHORTHANDS_H
#define TOOLS_SIM_SHORTHANDS_H

#include "support/config/config.h"

enum shorthand {
	SHORT_UART,
	SHORT_NET,
	SHORT_FORWARD,
	SHORT_PCAP,
	SHORT_APPEND,
	SHORT_INITRD,
	SHORT_DTB,
	SHORT_DUMP_DTB,
	SHORTHAND_COUNT
};

/* The values are NULL for options that were not given. */
bool shorthands_apply(struct config *config, const char *const values[SHORTHAND_COUNT],
		      struct error *err);

#endif
