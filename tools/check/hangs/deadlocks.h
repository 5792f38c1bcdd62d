/*
 * Finds deadlocks: cycles of tasks, each of which waits without a timeout for a lock that the next
 * one holds. The kernel's memory shows them at any moment, so they need no recording.
 */
#ifndef TOOLS_CHECK_HANGS_DEADLOCKS_H
#define TOOLS_CHECK_HANGS_DEADLOCKS_H

#include "tools/check/hangs/explanation.h"

/*
 * Explains the deadlock whose first task, the one with the lowest control block, is the first above
 * `after`. Returns that control block, or 0 if there is no such deadlock.
 */
uint32_t explain_deadlock(struct explanation *out, struct machine *machine, uint32_t after);

/*
 * Warns if no deadlock could be seen. Unless the check `was_named`, a program that shows no sign of
 * a kernel passes in silence, as do Linux and a description that leaves locks out.
 */
void warn_if_deadlocks_are_hidden(const struct machine *machine, bool was_named);

/* Whether every task waits without a timeout or is suspended, but for those named idle. */
bool only_idle_task_can_run(const struct machine *machine);

/* Prints each task with its state, if the kernel is known and is not Linux. */
void print_tasks(FILE *out, const struct machine *machine);

#endif
