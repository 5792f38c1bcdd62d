/* The reports --caches and --place, whose work is done in whatif/. */
#include "tools/analysis/reports/report.h"
#include "tools/analysis/whatif/caches.h"
#include "tools/analysis/whatif/place.h"

bool cache_studies_report(struct report_request *request, struct recording *recording,
			  struct error *err)
{
	struct caches_request wanted = { .format = request->format,
					 .top = request->top ? request->top
							     : request->query.ranked_top };

	return caches_parse_studies(request->argument, &wanted.studies, err) &&
	       caches_report(recording, &wanted, request->out, err);
}

bool placement_report(struct report_request *request, struct recording *recording,
		      struct error *err)
{
	const struct place_request wanted = { request->argument, request->format, request->top };

	return place_report(recording, &wanted, request->out, err);
}
