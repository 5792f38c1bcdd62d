/*
 * A survey sees the tick strike at only a few of a loop's instructions. For its proof to hold at
 * the others too, no branch may depend on where the tick strikes. So values that do are followed,
 * by whole words:
 *
 * - to an interrupt's handler, EPCR, ESR and whatever the interrupted code changes;
 * - to that code, any variable that changes, apart from those on its own stack.
 *
 * A handler may save and restore the former. It is trusted not to depend on r1.
 */
#ifndef TOOLS_CHECK_HANGS_RACES_H
#define TOOLS_CHECK_HANGS_RACES_H

#include "tools/check/hangs/flow.h"

/* Once the flow has met the cells. */
void races_start(struct flow *flow);

/* After flow_follow. False if the instruction's effect depends on where the tick strikes. */
bool races_follow(struct flow *flow, const struct step_report *step);

/* After flow_follow_exception. */
void races_follow_exception(struct flow *flow, bool is_interrupt);

#endif
