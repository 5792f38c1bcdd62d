/*
 * Looks for one task that is stuck while the tick goes on. A time-out, a watchdog or another task
 * may yet end that, so all that comes of it is a suspicion.
 */
#ifndef TOOLS_CHECK_HANGS_TASK_SAMPLES_H
#define TOOLS_CHECK_HANGS_TASK_SAMPLES_H

#include "cpu/core/observer.h"

struct diagnosis;

/* For a survey that has reached SURVEY_TASK_PROVED. */
void sample_looping_task(struct diagnosis *diagnosis);

/* On entry to the tick's handler. */
void sample_interrupted_task(struct diagnosis *diagnosis, const struct exception_entry *entry,
			     const uint32_t *gpr);

/* The cycles until the next survey, given the usual interval. */
uint64_t cycles_to_next_sample(struct diagnosis *diagnosis, uint64_t interval);

#endif
