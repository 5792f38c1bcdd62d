#include "tools/analysis/whatif/notes.h"

#include "tools/analysis/common/alloc.h"
#include "tools/analysis/common/text.h"

void notes_add(struct notes *notes, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = must_vasprintf(format, arguments);
	va_end(arguments);
	must_intern_text(&notes->texts, text);
	free(text);
}

void notes_free(struct notes *notes)
{
	intern_clear(&notes->texts);
}

void notes_add_to_table(const struct notes *notes, struct table *table)
{
	char *all = NULL;

	for (uint32_t i = 0; i < notes->texts.count; i++) {
		char *longer = must_asprintf("%s%sNote that %s.", all ? all : "", all ? " " : "",
					     notes_text(notes, i));

		free(all);
		all = longer;
	}
	if (all)
		table_add_note(table, all);
	free(all);
}

bool notes_print(const struct notes *notes, enum table_format format, FILE *out,
		 const struct reporter *reporter, struct error *err)
{
	for (uint32_t i = 0; i < notes->texts.count; i++) {
		if (format == FORMAT_CSV)
			report_warning(reporter, "%s", notes_text(notes, i));
		if (format != FORMAT_TABLE)
			continue;
		fputs(i ? "Note that " : "\nNote that ", out);
		text_put_plain(out, notes_text(notes, i));
		fputs(".\n", out);
	}
	return text_flush(out, err);
}
