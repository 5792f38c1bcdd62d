/*
 * The part of --check that watches what happens to code while it is interrupted: to its registers
 * (registers.h) and to the variables that it is updating (races.h). It works at exceptions and at
 * l.rfe, and so adds nothing to the cost of a block.
 */
#ifndef TOOLS_CHECK_HANDLERS_CHECK_H
#define TOOLS_CHECK_HANDLERS_CHECK_H

#include "tools/check/memory/check.h"

#define HANDLER_FINDINGS (FINDING_BIT(FINDING_REGISTER_CLOBBERED) | FINDING_BIT(FINDING_DATA_RACE))

struct handler_checks;

/* The memory checker supplies backtraces and the names of tasks, and must outlive the result. */
struct handler_checks *handler_checks_create(struct findings *findings, struct checker *checker,
					     finding_set wanted, struct error *err);

/* The functions below do nothing for NULL. */
void handler_checks_destroy(struct handler_checks *checks);

/* True once memory has run out, from when on nothing is checked. */
bool handler_checks_failed(const struct handler_checks *checks);

#endif
