/* What a user can do to a machine, in a form that history can keep and do again. */
#ifndef TOOLS_DEBUG_MACHINE_EDIT_H
#define TOOLS_DEBUG_MACHINE_EDIT_H

#include "tools/machine/machine.h"

enum edit_kind { EDIT_GPR, EDIT_SPR, EDIT_PC, EDIT_MEMORY };

struct machine_edit {
	enum edit_kind kind;
	uint32_t target; /* a register's number, or a physical address */
	uint32_t value;
	size_t size; /* of the bytes that go with CHANGE_MEMORY */
};

bool edit_is_possible(const struct machine *machine, const struct machine_edit *edit,
		      struct error *err);

/* False if it is certain to leave the machine as it is. */
bool edit_has_effect(const struct machine *machine, const struct machine_edit *edit,
		     const uint8_t *bytes);

void edit_apply(struct machine *machine, const struct machine_edit *edit, const uint8_t *bytes);

#endif
