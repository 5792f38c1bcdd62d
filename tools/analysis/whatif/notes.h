/* What a prediction leaves out or cannot promise, and why. */
#ifndef TOOLS_ANALYSIS_WHATIF_NOTES_H
#define TOOLS_ANALYSIS_WHATIF_NOTES_H

#include "tools/analysis/common/table.h"

/* Zero-initialised is empty. */
struct notes {
	struct intern_table texts;
};

/* Adds a clause that can follow "Note that", unless it is there already. */
void notes_add(struct notes *notes, const char *format, ...) PRINTF_LIKE(2);
void notes_free(struct notes *notes);

static inline const char *notes_text(const struct notes *notes, uint32_t number)
{
	return intern_data(&notes->texts, number);
}

/* Makes them the table's one note, as JSON has room for no more. */
void notes_add_to_table(const struct notes *notes, struct table *table);

/* Ends a report in the table format with them, and gives them as warnings with CSV. */
bool notes_print(const struct notes *notes, enum table_format format, FILE *out,
		 const struct reporter *reporter, struct error *err);

#endif
