/* The objects that the image and the machine give: symbols, sections and device registers. */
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

/* Each returns the number of an object or section, or 0, and narrows the range to that answer. */
uint32_t statics_symbol_at(struct guest *guest, uint32_t address, struct range *range);
uint32_t statics_register_at(struct guest *guest, uint32_t physical, struct range *range);
uint32_t statics_section_at(const struct statics *statics, uint32_t address, struct range *range);

#endif
