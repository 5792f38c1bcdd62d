/* The kinds of profiler --export, whose formats are written in export/. */
#include "tools/analysis/export/exports.h"
#include "tools/analysis/common/text.h"
#include "tools/analysis/reports/profile_tables.h"

static bool write_export(const struct report_request *request, struct recording *recording,
			 uint32_t needs, profile_export *write, struct error *err)
{
	const struct export_request wanted = { request->measure, request->source_folder };
	struct profile profile;
	bool done = profile_for_report(&profile, request, recording, needs, err) &&
		    write(&profile, &wanted, request->out, err) && text_flush(request->out, err);

	profile_free(&profile);
	return done;
}

bool callgrind_report(struct report_request *request, struct recording *recording,
		      struct error *err)
{
	return write_export(request, recording, NEEDS_INSTRUCTIONS | NEEDS_SITES, export_callgrind,
			    err);
}

bool folded_report(struct report_request *request, struct recording *recording, struct error *err)
{
	return write_export(request, recording, 0, export_folded, err);
}

bool lcov_report(struct report_request *request, struct recording *recording, struct error *err)
{
	return write_export(request, recording, NEEDS_INSTRUCTIONS, export_lcov, err);
}

bool perfetto_report(struct report_request *request, struct recording *recording, struct error *err)
{
	return write_export(request, recording, NEEDS_TIMELINE, export_perfetto, err);
}
