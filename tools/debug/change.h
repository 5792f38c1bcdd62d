/* What a user can do to a machine, in a form that history can keep and do again. */
#ifndef TOOLS_DEBUG_CHANGE_H
#define TOOLS_DEBUG_CHANGE_H

#include "tools/machine/machine.h"

enum change_kind { CHANGE_GPR, CHANGE_SPR, CHANGE_PC, CHANGE_MEMORY };

struct change {
	enum change_kind kind;
	uint32_t target; /* a register's number, or a physical address */
	uint32_t value;
	size_t size; /* of the bytes that go with CHANGE_MEMORY */
};

bool change_is_possible(const struct machine *machine, const struct change *change,
			struct error *err);

/* False if it is certain to leave the machine as it is. */
bool change_has_effect(const struct machine *machine, const struct change *change,
		       const uint8_t *bytes);

void change_apply(struct machine *machine, const struct change *change, const uint8_t *bytes);

#endif
