#include "tools/analysis/text.h"

#include <errno.h>
#include <string.h>

char *text_format(const char *format, va_list arguments)
{
	char *text;

	return vasprintf(&text, format, arguments) < 0 ? NULL : text;
}

void text_put_csv(FILE *out, const char *text)
{
	bool formula = *text && strchr("=+-@\t\r", *text);

	if (!formula && !strpbrk(text, ",\"\r\n")) {
		fputs(text, out);
		return;
	}
	fputs(formula ? "\"'" : "\"", out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	fputc('"', out);
}

bool text_flush(FILE *out, struct error *err)
{
	return (fflush(out) == 0 && !ferror(out)) ||
	       fail(err, "cannot write the report: %s", strerror(errno));
}
