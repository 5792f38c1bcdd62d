/* A scenario's machine, built from the processor, a bus, one device and maybe a recorder. */
#ifndef TESTSUITE_UNIT_RANDOM_RIG_H
#define TESTSUITE_UNIT_RANDOM_RIG_H

#include "cpu/core/debug.h"
#include "cpu/core/observer.h"
#include "support/trace/context.h"
#include "testsuite/unit/random_scenario.h"

enum { RECORDING_COUNT = 3, RIG_PATH_SIZE = 512 };

struct rig {
	const struct scenario *scenario;
	struct bus bus;
	struct clock clock;
	struct cpu *cpu;
	struct cpu_observer observer, switch_observer;
	struct patches patches;
	struct event alarm; /* the device's: it interrupts, and rewrites code by DMA */
	struct seeded random;
	uint64_t trail;	   /* a checksum of all that hooks and the device saw, and when */
	uint64_t stops;	   /* a checksum of the stops at breakpoints and watchpoints */
	uint64_t branches; /* a checksum of the branches, if the scenario observes them */
	bool observes_branches, finished;

	struct recorder *recorder;
	struct recording_context context;
	char folder[RIG_PATH_SIZE / 2], paths[RECORDING_COUNT][RIG_PATH_SIZE];

	/* Called after each instruction while tracing is on. */
	void (*traced)(void *self, const struct rig *rig, const struct step_report *step);
	void *self;
};

/* These fail the test if the host lets them down. */
struct rig *rig_create(const struct scenario *scenario, enum engine engine, bool recorded);
void rig_destroy(struct rig *rig);

/* Gives a new processor its engine and the rig's observer. */
void rig_connect(struct rig *rig, enum engine engine);
void rig_set_tracing(struct rig *rig, bool on);

/* As cpu_run, but goes on after a hook that only pauses. False if the guest cannot go on. */
bool rig_run(struct rig *rig, uint64_t cycle_limit, uint64_t instruction_limit);

/* Completes the files, if there are any. The rig cannot run afterwards. */
void rig_end_recording(struct rig *rig);

/* The processor's part of a snapshot. The caller frees it. */
struct bytes rig_save(struct rig *rig);

/* Compares all that can be seen, the files too if both have them. Prints what differs if asked. */
bool rigs_agree(struct rig *expected, struct rig *actual, bool explain);

#endif
