/* An edit is a user's write to a register or to memory, in a form that history can log and redo. */
#ifndef TOOLS_DEBUG_MACHINE_EDIT_H
#define TOOLS_DEBUG_MACHINE_EDIT_H

#include "tools/machine/machine.h"

enum edit_kind { EDIT_GPR, EDIT_SPR, EDIT_PC, EDIT_MEMORY };

struct machine_edit {
	enum edit_kind kind;
	uint32_t target; /* a register's number, or a physical address */
	uint32_t value;
	size_t size; /* of the bytes that go with EDIT_MEMORY */
	uint32_t core;
};

bool edit_is_possible(const struct machine *machine, const struct machine_edit *edit,
		      struct error *err);

/* False if the edit is certain to leave the machine as it is. */
bool edit_has_effect(const struct machine *machine, const struct machine_edit *edit,
		     const uint8_t *bytes);

void edit_apply(struct machine *machine, const struct machine_edit *edit, const uint8_t *bytes);

#endif
