#include "tools/analysis/common/text.h"

#include <errno.h>
#include <string.h>

static void put_quoted(void *out, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (text[i] == '"')
			fputc('"', out);
		fputc(text[i], out);
	}
}

void text_put_csv(FILE *out, const char *text)
{
	bool formula = *text && strchr("=+-@\t\r", *text);
	bool quoted = formula || strpbrk(text, ",\"\r\n");

	if (quoted)
		fputs(formula ? "\"'" : "\"", out);
	text_write_plain(put_quoted, out, text, strlen(text), TEXT_LINES);
	if (quoted)
		fputc('"', out);
}

bool text_flush(FILE *out, struct error *err)
{
	return (fflush(out) == 0 && !ferror(out)) ||
	       fail(err, "cannot write the report: %s", strerror(errno));
}
