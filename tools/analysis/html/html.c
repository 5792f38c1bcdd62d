#include "tools/analysis/html/html.h"

#include <sys/stat.h>

#include "support/host_file.h"
#include "support/replace.h"
#include "tools/analysis/html/document.h"
#include "tools/analysis/html/survey.h"
#include "tools/analysis/text.h"

static bool is_the_recording(const struct source *source, const char *path)
{
	struct stat input, output;

	return fstat(fileno(source->stream), &input) == 0 && stat(path, &output) == 0 &&
	       is_same_inode(&input, &output);
}

/* A long replay should not end in a mistake that was there to see at the start. */
static bool check_path(const struct source *source, const char *path, struct error *err)
{
	if (is_the_recording(source, path))
		return fail(err, "%s is the recording; --html takes the name of the page to write",
			    path);
	return replace_is_possible(path, err);
}

static bool write_findings(const void *findings, FILE *out, struct error *err)
{
	return document_write(findings, out, err);
}

bool html_report(struct source *source, const char *path, struct error *err)
{
	struct findings findings = { 0 };
	bool piped = strcmp(path, "-") == 0;
	bool done = (piped || check_path(source, path, err)) && survey(source, &findings, err) &&
		    (piped ? document_write(&findings, stdout, err) && text_flush(stdout, err)
			   : replace_file(path, write_findings, &findings, err));

	findings_free_tables(&findings);
	return done;
}
