/*
 * Finds the statically placed object (objects.h) at an address: an ELF symbol or a device register.
 * Also finds sections. Objects are numbered from 1 as they are first met.
 */
#ifndef TOOLS_ANALYSIS_GUEST_STATICS_H
#define TOOLS_ANALYSIS_GUEST_STATICS_H

#include "support/base/range.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/guest/objects.h"

enum { RECENT_SYMBOLS = 1 << 13 };

struct statics {
	const struct symbol *symbols;
	size_t symbol_count;
	uint32_t *objects; /* of each symbol, then each register, then each region; 0 until met */
	VECTOR(struct image_section) sections; /* by number less 1 */

	struct recent_symbol {
		struct range range;
		uint32_t object;
	} recent[RECENT_SYMBOLS];
};

void statics_open(struct guest *guest);
void statics_free(struct statics *statics);

/*
 * Each function returns the number of the object or section at the address, or 0, and narrows
 * `range` to addresses that give the same answer, so that callers can cache it.
 */
uint32_t statics_symbol_at(struct guest *guest, uint32_t address, struct range *range);
uint32_t statics_register_at(struct guest *guest, uint32_t physical, struct range *range);
uint32_t statics_section_at(const struct statics *statics, uint32_t address, struct range *range);

#endif
