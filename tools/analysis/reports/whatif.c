/* The reports that predict, whose work is done in whatif/. */
#include "tools/analysis/reports/report.h"
#include "tools/analysis/whatif/caches.h"
#include "tools/analysis/whatif/field_order.h"
#include "tools/analysis/whatif/function_order.h"
#include "tools/analysis/whatif/place.h"
#include "tools/analysis/whatif/savings.h"

bool cache_studies_report(struct report_request *request, struct recording *recording,
			  struct error *err)
{
	struct caches_request wanted = { .geometries = request->geometries,
					 .format = request->format,
					 .top = request->top ? request->top
							     : request->query.ranked_top };

	if (!caches_parse_studies(request->argument, &wanted.studies, err))
		return false;
	if (wanted.geometries && !(wanted.studies & 1U << STUDY_MISS_RATES))
		return fail(err, "--geometry goes only with the rates of --caches");
	return caches_report(recording, &wanted, request->out, err);
}

static struct rebuild_request rebuild_request_of(const struct report_request *request)
{
	return (struct rebuild_request){ request->argument, request->link_map, request->format,
					 request->top };
}

bool placement_report(struct report_request *request, struct recording *recording,
		      struct error *err)
{
	const struct rebuild_request wanted = rebuild_request_of(request);

	return place_report(recording, &wanted, request->out, err);
}

bool ordered_functions_report(struct report_request *request, struct recording *recording,
			      struct error *err)
{
	const struct rebuild_request wanted = rebuild_request_of(request);

	return function_order_report(recording, &wanted, request->out, err);
}

bool ordered_fields_report(struct report_request *request, struct recording *recording,
			   struct error *err)
{
	const struct rebuild_request wanted = rebuild_request_of(request);

	return field_order_report(recording, &wanted, request->out, err);
}

bool best_savings_report(struct report_request *request, struct recording *recording,
			 struct error *err)
{
	const struct rebuild_request wanted = rebuild_request_of(request);

	return savings_report(recording, &wanted, request->out, err);
}
