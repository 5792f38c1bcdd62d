/*
 * What a report of mprofiler or profiler is given, and what it may call. A report is one function
 * and one row of reports.def.
 */
#ifndef TOOLS_ANALYSIS_REPORTS_REPORT_H
#define TOOLS_ANALYSIS_REPORTS_REPORT_H

#include "tools/analysis/common/budget.h"
#include "tools/analysis/common/measure.h"
#include "tools/analysis/query/query.h"
#include "tools/analysis/reports/classic_views.h"

/* Groups of options. A report names those that it takes, and any other is refused. */
enum report_takes {
	TAKES_FORMAT = 1 << 0,
	TAKES_TOP = 1 << 1,
	TAKES_SOURCE = 1 << 2,
	TAKES_IMAGES = 1 << 3, /* --image, --sysroot; every report of profiler takes this */

	/* mprofiler's */
	TAKES_RANGE = 1 << 4,  /* FROM and TO */
	TAKES_FILTER = 1 << 5, /* --where, --object */
	TAKES_GROUPS = 1 << 6, /* --by, --metrics */
	TAKES_SORT = 1 << 7,
	TAKES_KEY_SETTINGS = 1 << 8, /* -g, --interval, --phases */
	TAKES_FILES = 1 << 9,	     /* more than one -f */
	TAKES_VIEW = 1 << 10,	     /* -d, -p, -a, -w, -m */
	TAKES_SITES = 1 << 24,	     /* --wrappers, --site-depth */
	TAKES_GEOMETRY = 1 << 27,
	TAKES_LINK_MAP = 1 << 28,
	TAKES_TABLE = TAKES_SORT | TAKES_TOP | TAKES_FORMAT, /* which report_print_table applies */
	TAKES_QUERY = TAKES_TABLE | TAKES_IMAGES | TAKES_RANGE | TAKES_FILTER | TAKES_GROUPS |
		      TAKES_KEY_SETTINGS | TAKES_FILES | TAKES_SITES,

	/* profiler's */
	TAKES_METRIC = 1 << 11,
	TAKES_FUNCTION = 1 << 12,
	TAKES_DEPTH = 1 << 13, /* and --recursion */
	TAKES_INLINES = 1 << 14,
	TAKES_CUMULATIVE = 1 << 15,
	TAKES_OUTPUT = 1 << 16, /* every report of profiler takes this */
	TAKES_COSTS = TAKES_FORMAT | TAKES_TOP | TAKES_METRIC | TAKES_FUNCTION,

	TAKES_BASELINES = 1 << 20, /* the report's own option names one, and may be repeated */
	TAKES_COMPARE = 1 << 21,   /* such a report's option, to name a baseline for this one */
};

/* Where a program's input and output are: the standard streams, or sim's console. */
struct report_host {
	FILE *out, *messages;
	FILE *(*open)(void *self, const char *path); /* opens recordings; NULL for the usual way */
	void *self;
};

enum { MAX_RECORDINGS = 64, MAX_IMAGES = 255 };

/* All that the command line asks for. Strings point into it, and are NULL if not given. */
struct report_request {
	struct command_line line;
	const struct report_host *host;
	struct reporter reporter;
	FILE *out; /* takes the report */

	const struct report *report;
	const char *argument; /* the value of the report's own option */
	struct baselines compared;
	const char *recordings[MAX_RECORDINGS], *images[MAX_IMAGES];
	size_t recording_count, image_count;
	const char *source_folder, *sysroot, *output_path;
	enum table_format format;
	uint32_t top; /* 0 is all */

	/* mprofiler's */
	struct query_request query;
	struct classic_view view;
	const char *geometries, *link_map;

	/* profiler's */
	struct measure measure;
	const char *function;
	uint32_t depth, recursion; /* the callers and the levels that tell contexts apart */
	bool has_metric, inlines, cumulative, quiet;

	struct budget_request budgets;
	bool over_budget; /* set by budgets_report */
};

/* Reads `recording`, which is the first recording, and prints to `request->out`. */
typedef bool report_maker(struct report_request *request, struct recording *recording,
			  struct error *err);

struct report {
	const char *name; /* for messages */
	report_maker *make;
	uint32_t takes; /* enum report_takes */
};

#define MPROFILER_REPORT(option, value, flags, function, takes, help) report_maker function;
#define PROFILER_REPORT(option, value, flags, function, takes, help) report_maker function;
#define PROFILER_EXPORT(kind, function, takes) report_maker function;
#include "tools/analysis/reports/reports.def"

/* The reports that no option of their own chooses. */
report_maker accesses_report, flat_report, budgets_report;

/* Opens a recording with the request's further images. Call recording_close even if this fails. */
bool report_open(const struct report_request *request, const char *path,
		 struct recording *recording, struct error *err);

/* Prints a table in the order, length and format that were asked for. */
bool report_print_table(const struct report_request *request, struct table *table,
			struct error *err);

/* Writes a report to a file, replaced only on success. NULL and "-" mean `request->out`. */
bool report_make_into(const char *path, report_maker *make, struct report_request *request,
		      struct recording *recording, struct error *err);

#endif
