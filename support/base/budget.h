/* A limit on a run's cost, as the user writes it: MEASURE[:NAME]=LIMIT. */
#ifndef SUPPORT_BASE_BUDGET_H
#define SUPPORT_BASE_BUDGET_H

#include <stddef.h>

#include "support/base/error.h"

enum budget_measure {
	BUDGET_CYCLES,
	BUDGET_CALL,
	BUDGET_WORST,
	BUDGET_INSTRUCTIONS,
	BUDGET_STACK,
	BUDGET_LATENCY,
	BUDGET_GROWTH,
};

struct budget {
	const char *text;
	enum budget_measure measure;
	char name[256]; /* of a function, stack or interrupt; empty for the whole run */
	double limit;	/* in cycles, instructions, bytes or percent */
	bool is_time;	/* in picoseconds instead */
};

enum { MAX_BUDGETS = 256, STATUS_OVER_BUDGET = 122 };

/* The strings are not copied. */
struct budget_request {
	const char *texts[MAX_BUDGETS];
	size_t count;
	const char *baseline; /* a recording, or NULL */
};

bool budget_parse(struct budget *budget, const char *text, struct error *err);

/* Refuses what cannot be parsed. */
bool budget_request_add(struct budget_request *request, const char *text, struct error *err);

/* Refuses growth without a baseline, and a baseline without growth. */
bool budget_request_check(const struct budget_request *request, struct error *err);

/* For --help. */
#define BUDGET_USAGE                                                                         \
	"      --budget=MEASURE[:NAME]=LIMIT\n"                                              \
	"                       status 122 if it is exceeded; may be repeated, as in\n"      \
	"                       cycles[:FUNCTION]=2e6 (with callees), stack[:STACK]=512,\n"  \
	"                       call:FUNCTION=50us (the mean), instructions[:FUNCTION]=N,\n" \
	"                       worst:FUNCTION=80us (the longest call),\n"                   \
	"                       latency[:INTERRUPT]=900, growth[:FUNCTION]=2% (of cycles)\n" \
	"      --baseline=FILE  the recording against which growth is measured\n"

#endif
