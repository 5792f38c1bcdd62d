/* The objects that the image and the machine give: symbols, sections and device registers. */
#ifndef TOOLS_ANALYSIS_GUEST_STATICS_H
#define TOOLS_ANALYSIS_GUEST_STATICS_H

#include "support/base/range.h"
#include "tools/analysis/common/list.h"
#include "tools/analysis/guest/objects.h"

enum { RECENT_SYMBOLS = 1 << 13 };

struct statics {
	const struct symbol *symbols;
	size_t symbol_count;
	uint32_t *objects;     /* of each symbol and then of each register; 0 until it is met */
	struct bytes sections; /* struct image_section, by number less 1 */

	struct recent_symbol {
		struct range range;
		uint32_t object;
	} recent[RECENT_SYMBOLS];
};

/* False without memory. */
bool statics_open(struct guest *guest);
void statics_free(struct statics *statics);

/* Each gives a number or 0, and narrows the range to that answer. */
uint32_t statics_symbol_at(struct guest *guest, uint32_t address, struct range *range);
uint32_t statics_register_at(struct guest *guest, uint32_t physical, struct range *range);
uint32_t statics_section_at(const struct statics *statics, uint32_t address, struct range *range);

#endif
