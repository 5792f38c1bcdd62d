#include "tools/analysis/whatif/fragment.h"

#include <inttypes.h>

#include "support/base/text.h"

enum { PATTERN_WIDTH = 56 };

/* A local label, which names nothing in reports. */
#define MARK ".Lmark"

void fragment_put_saving(FILE *out, const struct rebuild *rebuild, uint64_t saving)
{
	char *text = rebuild_saving_text(rebuild, saving);

	fprintf(out, " * %s\n", text);
	free(text);
}

void fragment_end_heading(FILE *out, const struct notes *notes)
{
	for (uint32_t i = 0; i < notes->texts.count; i++) {
		fputs(" * Note that ", out);
		text_put_field(out, notes_text(notes, i), '*');
		fputs(".\n", out);
	}
	fputs(" */\n", out);
}

void fragment_begin_units(FILE *out, const struct link_layout *layout)
{
	if (!layout->is_from_map)
		fputs("HIDDEN(" MARK " = .);\n", out);
}

void fragment_put_unit(FILE *out, const struct link_layout *layout, uint32_t unit,
		       const char *remark)
{
	const struct unit *moved = &layout->units.items[unit];

	fprintf(out, "%-*s /* %5" PRIu32 " bytes, %s */\n", PATTERN_WIDTH, moved->pattern,
		moved->size, remark);
	if (layout->is_from_map)
		return;
	fputs("\tASSERT(. > " MARK ", \"", out);
	text_put_field(out, moved->name, '"');
	fputs(" is elsewhere; try mprofiler --link-map\"); HIDDEN(" MARK " = .);\n", out);
}
