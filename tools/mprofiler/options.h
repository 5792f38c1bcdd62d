/* mprofiler's command line. */
#ifndef TOOLS_MPROFILER_OPTIONS_H
#define TOOLS_MPROFILER_OPTIONS_H

#include "tools/analysis/query/query.h"
#include "tools/analysis/reports/classic_views.h"

enum { MAX_FILES = 64 };

struct options;

/* A report that is chosen by a long option of its own. */
struct report {
	const char *option;
	int has_argument; /* as for getopt_long */
	uint32_t takes;	  /* enum option_group: any other option is refused */
	bool (*make)(const struct options *options, struct recording *recording, struct error *err);
};

enum option_group {
	TAKES_RANGE = 1 << 0,  /* FROM and TO */
	TAKES_FILTER = 1 << 1, /* --where, --object */
	TAKES_GROUPS = 1 << 2, /* --by, --metrics */
	TAKES_TOP = 1 << 3,
	TAKES_FORMAT = 1 << 4,
	TAKES_FILES = 1 << 5, /* more than one -f; `make` gets a closed source to open them in */
	TAKES_SORT = 1 << 6,
	TAKES_KEY_SETTINGS = 1 << 7, /* -g, --interval, --phases */
	TAKES_IMAGES = 1 << 8,
	TAKES_ALL = (1 << 9) - 1, /* of the above, as a query does */
	TAKES_SOURCE = 1 << 9,
};

struct options {
	const char *text; /* to show instead of a report */
	const char *paths[MAX_FILES], *images[MAX_FILES];
	size_t path_count, image_count;
	const char *source_folder; /* or NULL */

	const struct report *report; /* NULL for a classic view or a query */
	const char *argument;	     /* of its option, or NULL */
	struct view view;
	struct query_request request; /* with the range, -g and --top, whatever the report */
	enum table_format format;
	uint32_t given; /* enum option_group */
	bool has_view;
};

/* `reports` ends with a zeroed one. The options must be zeroed, and then stay where they are. */
bool options_read(struct options *options, const struct report *reports, int argc, char **argv,
		  struct error *err);

#endif
