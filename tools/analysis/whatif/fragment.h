/* Writes the lines of a linker script that move units (layout.h). */
#ifndef TOOLS_ANALYSIS_WHATIF_FRAGMENT_H
#define TOOLS_ANALYSIS_WHATIF_FRAGMENT_H

#include "tools/analysis/whatif/rebuild.h"

/* These two go on with a comment that has been opened; the second closes it. */
void fragment_put_saving(FILE *out, const struct rebuild *rebuild, uint64_t saving);
void fragment_end_heading(FILE *out, const struct notes *notes);

/*
 * Writes the unit's pattern, and a comment with its size and the remark. Without a link map, an
 * attribute in the source may have put it in another section, so an assertion follows.
 */
void fragment_put_unit(FILE *out, const struct link_layout *layout, uint32_t unit,
		       const char *remark);

/* Comes before the first unit. */
void fragment_begin_units(FILE *out, const struct link_layout *layout);

#endif
