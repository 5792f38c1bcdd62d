/* A machine with debugger_guest.S in it, handed to a test as to a front. */
#ifndef TESTSUITE_UNIT_DEBUGGER_RIG_H
#define TESTSUITE_UNIT_DEBUGGER_RIG_H

#include "testsuite/unit/debugger_guest.h"
#include "testsuite/unit/seeded.h"
#include "tools/check/findings.h"
#include "tools/debug/debugger.h"

struct debugger_rig {
	/* Set by the test. */
	void (*body)(struct debugger_rig *rig);
	uint64_t seed;		       /* also picks the engine and the timing model */
	const char *more_sections;     /* or NULL */
	const uint64_t *history_bytes; /* as --history, or NULL */
	bool recorded;
	finding_set checks;
	void *context;

	/* For the body. */
	struct debugger *debugger;
	struct machine *machine;
	struct seeded random;
	int keyboard; /* the UART receives what is written here */
	int screen;

	/* Afterwards. */
	struct outcome outcome;
	char output[4096];
	uint64_t recording_digest;
};

/* For cmocka_run_group_tests: the guest is built in a new folder, in which the tests then run. */
int debugger_rig_set_up(void **state);
int debugger_rig_tear_down(void **state);

void debugger_rig_run(struct debugger_rig *rig);

/* Of the state and all memory. */
uint64_t debugger_rig_digest(const struct debugger_rig *rig);
const char *debugger_rig_output(struct debugger_rig *rig); /* so far */
uint64_t debugger_rig_count(const struct debugger_rig *rig);

/* By instructions, in either direction, which must succeed. */
void debugger_rig_go_to(const struct debugger_rig *rig, uint64_t count);

#endif
