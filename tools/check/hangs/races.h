/*
 * The prover (prover.h) sees the tick strike at only a few of a loop's instructions. For a proof to
 * hold at the others too, no branch may depend on where the tick strikes. So the values that depend
 * on it, which "race" with the tick, are tracked by whole words:
 *
 * - for an interrupt's handler: EPCR, ESR and whatever the interrupted code changes;
 * - for the interrupted code: any variable that changes, apart from those on its own stack.
 *
 * A handler may save and restore the former, and is trusted not to depend on r1.
 */
#ifndef TOOLS_CHECK_HANGS_RACES_H
#define TOOLS_CHECK_HANGS_RACES_H

#include "tools/check/hangs/flow.h"

/* Call this once the flow (flow.h) has found its cells. */
void races_start(struct flow *flow);

/* Call after flow_track. False if the instruction's effect depends on where the tick strikes. */
bool races_track(struct flow *flow, const struct step_report *step);

/* Call this after flow_track_exception. */
void races_track_exception(struct flow *flow, bool is_interrupt);

#endif
