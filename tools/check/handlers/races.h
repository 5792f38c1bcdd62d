/*
 * data-race: finds updates (update.h) that overwrite what other code wrote while they were
 * interrupted. README.md has the method. Whoever pairs exceptions with their returns keeps a
 * struct race_context for each, and calls the functions here.
 */
#ifndef TOOLS_CHECK_HANDLERS_RACES_H
#define TOOLS_CHECK_HANDLERS_RACES_H

#include "tools/check/handlers/race_report.h"
#include "tools/check/handlers/watches.h"

/* What is known of the running code, or of code that is interrupted. Zero-initialised is empty. */
struct race_context {
	struct trace_history history;
	VECTOR(struct suspect) suspects;
	uint32_t steps_left; /* for following the suspects */

	/* For code that is interrupted. */
	struct watches watches;
	enum vector vector;
	uint32_t mode;	      /* SR[SM], SR[TEE] and SR[IEE] */
	uint32_t local_bases; /* as in struct update */
	bool looked_far;
	bool was_moved; /* otherwise only `since` holds */
	struct race_time since;
	uint64_t tag_generation;
};

void race_context_free(struct race_context *context);

struct race_check;

struct race_check *races_create(struct findings *findings, struct checker *checker,
				struct error *err);

/* Both do nothing for NULL. */
void races_destroy(struct race_check *races);
bool races_failed(const struct race_check *races);

/* An exception is about to be taken. Moves what is known of the running code to `context`. */
void races_suspend(struct race_check *races, struct race_context *context, enum vector vector);

/* An l.rfe is about to resume that code, with other values in the `changed` registers. */
void races_resume(struct race_check *races, struct race_context *context, uint32_t changed);

/* An l.rfe is about to go to code of which nothing is known. */
void races_start_anew(struct race_check *races);

#endif
