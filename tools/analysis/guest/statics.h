/*
 * Finds the statically placed object (objects.h) at an address: an ELF symbol or a device register.
 * Also finds sections. Objects are numbered from 1 as they are first met.
 */
#ifndef TOOLS_ANALYSIS_GUEST_STATICS_H
#define TOOLS_ANALYSIS_GUEST_STATICS_H

#include "support/base/range.h"
#include "tools/analysis/common/keyed_vector.h"
#include "tools/analysis/guest/objects.h"
#include "tools/analysis/replay/linked.h"

struct statics {
	KEYED_VECTOR(struct image_statics *) images; /* by the image's address */
	struct image_statics *latest;
	uint32_t *devices; /* the object of each register, then of each region; 0 until met */
	uint64_t seen_changes, seen_freed; /* of the replay's images */
};

void statics_open(struct guest *guest);
void statics_free(struct statics *statics);

/*
 * Each function returns the number of the object or section at the address, or 0, and narrows
 * `range` to addresses that give the same answer, so that callers can cache it. `linked` is what
 * replay_linked gives for the address. Where it is not known which overlay is in memory, the answer
 * is named after all that may be, as ".one|.two".
 */
uint32_t statics_symbol_at(struct guest *guest, struct linked_address linked, uint32_t address,
			   struct range *range);
uint32_t statics_section_at(struct guest *guest, struct linked_address linked, uint32_t address,
			    struct range *range);
uint32_t statics_register_at(struct guest *guest, uint32_t physical, struct range *range);

#endif
