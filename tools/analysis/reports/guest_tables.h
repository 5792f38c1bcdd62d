/* The tables of --stacks, --heap, --tasks and --interrupts, for the HTML page and budgets too. */
#ifndef TOOLS_ANALYSIS_REPORTS_GUEST_TABLES_H
#define TOOLS_ANALYSIS_REPORTS_GUEST_TABLES_H

#include "tools/analysis/calls/masks.h"
#include "tools/analysis/common/table.h"
#include "tools/analysis/guest/schedule.h"
#include "tools/analysis/guest/stack_writes.h"

/* As guest_of, but fails for GUEST_OBJECTS if the recording has no data addresses. */
struct guest *guest_for_tables(struct replay *replay, uint32_t trackers, struct error *err);

/* Fills an empty table, after the replay. */
typedef void guest_table_filler(struct guest *guest, struct table *table);

/* Both tables need GUEST_OBJECTS. */
guest_table_filler guest_report_stacks, guest_report_heap;

/* As guest_report_stacks, and unless `writes` is NULL, with how much of each was written. */
void guest_report_written_stacks(struct guest *guest, const struct stack_writes *writes,
				 struct table *table);

/* With GUEST_INTERRUPTS: a row for each source, and a row for each bucket of its latencies. */
guest_table_filler guest_report_interrupts, guest_report_latencies;

/* A row for each task, and a row for each task's waits for a lock while it had one holder. */
void guest_report_tasks(const struct schedule *schedule, struct table *table);
void guest_report_locks(struct schedule *schedule, struct table *table);

/* The longest stretches with interrupts masked. `masks` is NULL if the recording does not tell. */
void guest_report_masks(struct guest *guest, struct masks *masks, struct table *table);

/* For the fillers: adds two cells, the function and the line of `pc`, empty unless it is known. */
void guest_report_linked(struct guest *guest, struct table *table, bool known,
			 struct linked_address code);

#endif
