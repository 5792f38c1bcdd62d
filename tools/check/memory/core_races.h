/*
 * data-race between cores: an update (../handlers/update.h) of a variable that another core writes,
 * with nothing to order the two. README.md has the method.
 */
#ifndef TOOLS_CHECK_MEMORY_CORE_RACES_H
#define TOOLS_CHECK_MEMORY_CORE_RACES_H

#include "support/trace/raw.h"

struct checker;
struct core_races;

/* NULL without memory. */
struct core_races *core_races_create(void);

/* These three do nothing for NULL. */
void core_races_destroy(struct core_races *races);
void core_races_forget(struct core_races *races);
void core_races_see_event(struct core_races *races, uint32_t core, const struct trace_event *event);

/*
 * Follows the current core's blocks from `raw` on. Returns the first that completes a race, which
 * has been followed too; or else the first event, or the first block that starts at `end` or later.
 */
const uint32_t *core_races_follow(struct checker *checker, const struct raw_trace *trace,
				  const uint32_t *raw, const uint32_t *end);

/* Reports the races of that block, once the checker has arrived at it. */
void core_races_report(struct checker *checker);

#endif
