/*
 * Budgets as the user writes them. A budget is a limit on one measure of a run's cost:
 * MEASURE[:NAME]=LIMIT. libsim links this file, so nothing here may exit.
 */
#ifndef TOOLS_ANALYSIS_COMMON_BUDGET_H
#define TOOLS_ANALYSIS_COMMON_BUDGET_H

#include "support/base/command_line.h"

enum budget_measure {
	BUDGET_CYCLES,
	BUDGET_CALL,  /* the mean cycles of a function's calls */
	BUDGET_WORST, /* the cycles of its longest call */
	BUDGET_INSTRUCTIONS,
	BUDGET_STACK,
	BUDGET_LATENCY,
	BUDGET_MASKED,
	BUDGET_WAIT,
	BUDGET_GROWTH, /* of cycles, since the baseline */
};

struct budget {
	const char *text;
	enum budget_measure measure;
	char name[256];	  /* of a function, stack, interrupt or task; empty for the whole run */
	const char *unit; /* of the measure */
	double limit;
	bool is_time; /* the limit is in picoseconds, not in `unit` */
};

enum { MAX_BUDGETS = 256, MAX_BASELINES = 16 };

/* Earlier recordings to compare with. The strings are not copied. */
struct baselines {
	const char *paths[MAX_BASELINES];
	size_t count;
};

/* Adds an option's value, unless it is there already. */
bool baselines_add(struct baselines *baselines, const struct argument *argument);

/* The strings are not copied. */
struct budget_request {
	const char *texts[MAX_BUDGETS];
	size_t count;
	uint32_t measures; /* a bit for each enum budget_measure among them */
	struct baselines baselines;
};

bool budget_parse(struct budget *budget, const char *text, struct error *err);

/* Refuses growth without a baseline, and a baseline without growth. */
bool budget_request_check(const struct budget_request *request, struct error *err);

option_reader budget_request_add, budget_request_add_baseline;

/* The option rows for a program whose struct `settings` has a budget_request named `budgets`. */
/* clang-format off */
#define BUDGET_OPTIONS(settings, in_group) \
	{ "budget", 0, "MEASURE[:NAME]=LIMIT", "status 122 if it is exceeded; may be repeated, " \
	  "as in cycles[:FUNCTION]=2e6 (with callees), stack[:STACK]=512, call:FUNCTION=50us " \
	  "(the mean), instructions[:FUNCTION]=N, worst:FUNCTION=80us (the longest call), " \
	  "latency[:INTERRUPT]=900, masked[:KIND]=20us, wait:TASK=2ms, " \
	  "growth[:FUNCTION]=2% (of cycles)", \
	  OPTION_STORES(budget_request_add, struct budget_request, settings, budgets), \
	  .flags = OPTION_REPEATS, .group = (in_group) }, \
	{ "baseline", 0, "FILE", "a recording against which growth is measured; may be repeated", \
	  OPTION_STORES(budget_request_add_baseline, struct baselines, settings, budgets.baselines), \
	  .flags = OPTION_REPEATS, .group = (in_group) }
/* clang-format on */

#endif
