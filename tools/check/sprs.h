/* unknown-spr: the part of --check that reports the use of an SPR that the processor lacks. */
#ifndef TOOLS_CHECK_SPRS_H
#define TOOLS_CHECK_SPRS_H

#include "cpu/core/observer.h"
#include "support/base/intern.h"
#include "tools/check/memory/check.h"

/* Zero-initialised checks nothing. */
struct spr_check {
	struct findings *findings;
	struct checker *checker;
	struct cpu_observer observer;
	struct intern_table seen; /* instructions, with their callers */
};

/* The memory checker supplies backtraces. The check must stay where it is until it is stopped. */
void spr_check_start(struct spr_check *check, struct findings *findings, struct checker *checker);
void spr_check_stop(struct spr_check *check);

#endif
