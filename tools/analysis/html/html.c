#include "tools/analysis/html/html.h"

#include "tools/analysis/common/command.h"
#include "tools/analysis/common/text.h"
#include "tools/analysis/html/document.h"
#include "tools/analysis/html/survey.h"

static bool write_findings(const void *findings, FILE *out, struct error *err)
{
	return document_write(findings, out, err);
}

bool html_report(struct recording *recording, const char *path, struct error *err)
{
	struct findings findings = { 0 };
	bool piped = strcmp(path, "-") == 0;
	bool done = survey(recording, &findings, err) &&
		    (piped ? document_write(&findings, stdout, err) && text_flush(stdout, err)
			   : command_replace_file(path, write_findings, &findings, err));

	findings_free_tables(&findings);
	return done;
}
