/* The tables of mprofiler --tasks. */
#include "tools/analysis/guest/schedule.h"
#include "tools/analysis/reports/guest_tables.h"
#include "tools/analysis/reports/report.h"

static struct cell task_name(const struct schedule *schedule, uint32_t task)
{
	return cell_text(task == NO_TASK ? NULL : guest_name(schedule->guest, ENTITY_TASK, task));
}

static void add_meanwhile(const struct schedule *schedule, struct table *table,
			  const struct task_wait *wait)
{
	uint64_t cycles = wait->meanwhile.cycles;

	table_add(table, task_name(schedule, cycles ? wait->meanwhile.task : NO_TASK));
	table_add(table, cell_if(cycles, cell_count(cycles)));
	table_add(table, cell_if(wait->cycles, cell_count(wait->start)));
}

static void add_task(const struct schedule *schedule, struct table *table, uint32_t number,
		     bool has_priorities)
{
	const struct model_thread *thread =
		guest_model(schedule->guest)->tasks.items[number]->thread;
	const struct task_times *times = &schedule->tasks.items[number];
	const struct task_wait *wait = &times->longest;
	bool known = times->has_states;

	table_add(table, task_name(schedule, number));
	table_add(table, cell_if(thread && thread->tid, cell_count(thread ? thread->tid : 0)));
	if (!thread || !has_priorities)
		table_add(table, cell_none());
	else
		table_add(table, (int32_t)thread->priority < 0
					 ? cell_change((int32_t)thread->priority)
					 : cell_count(thread->priority));
	if (replay_has_cores(schedule->replay))
		table_add_bit_numbers(table, task_cores(times));
	table_add(table, cell_count(times->running));
	table_add(table, cell_if(thread, cell_count(times->interrupted)));
	table_add(table, cell_if(known, cell_count(times->ready)));
	table_add(table, cell_if(known, cell_count(times->blocked)));
	table_add(table, cell_if(known, cell_count(times->suspended)));
	table_add(table, cell_if(thread, cell_count(times->unknown)));
	table_add(table, cell_if(known, cell_count(wait->cycles)));
	table_add(table, cell_if(times->longest_possible_wait > wait->cycles,
				 cell_count(times->longest_possible_wait)));
	table_add(table, cell_text(wait->object || !wait->cycles ? wait->object : "(processor)"));
	table_add(table, task_name(schedule, wait->cycles ? wait->holder : NO_TASK));
	table_add(table, task_name(schedule, wait->cycles ? wait->woken_by : NO_TASK));
	add_meanwhile(schedule, table, wait);
}

static bool has_lived(const struct task_times *times)
{
	return times->running || times->interrupted || times->unknown || times->has_states;
}

void guest_report_tasks(const struct schedule *schedule, struct table *table)
{
	const struct guest_model *model = guest_model(schedule->guest);
	const char *why = why_waits_are_unknown(schedule);
	uint32_t of_waits = why ? COLUMN_FOR_PROGRAMS : 0;
	bool has_priorities = false, has_gaps = false;

	TABLE_ADD_COLUMNS(table, 0, "task");
	TABLE_ADD_COLUMNS(table, COLUMN_SPARSE, "tid", "priority");
	if (replay_has_cores(schedule->replay))
		TABLE_ADD_COLUMNS(table, 0, "cpus");
	TABLE_ADD_COLUMNS(table, 0, "running");
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "interrupted");
	TABLE_ADD_COLUMNS(table, of_waits, "ready", "blocked");
	TABLE_ADD_COLUMNS(table, COLUMN_SPARSE, "suspended", "unknown");
	TABLE_ADD_COLUMNS(table, of_waits, "longest_wait");
	TABLE_ADD_COLUMNS(table, COLUMN_SPARSE, "at_most");
	TABLE_ADD_COLUMNS(table, of_waits, "waited_for", "holder", "woken_by", "meanwhile");
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "meanwhile_ran", "wait_cycle");
	for (size_t i = 0; i < model->threads.count; i++)
		has_priorities |= model->threads.items[i] && model->threads.items[i]->priority;
	for (uint32_t i = 0; i < schedule->tasks.count; i++) {
		if (has_lived(&schedule->tasks.items[i]))
			add_task(schedule, table, i, has_priorities);
		has_gaps |= schedule->tasks.items[i].unknown != 0;
	}
	if (why) {
		char *note = must_asprintf("Ready and blocked time are not known: %s.", why);

		table_add_note(table, note);
		free(note);
	} else if (has_gaps) {
		table_add_note(table, "Time is unknown where a state changed outside the functions "
				      "that os.state_functions lists.");
	}
}

static int by_longest(const void *left, const void *right)
{
	const struct task_wait *a = &((const struct lock_waits *)left)->longest;
	const struct task_wait *b = &((const struct lock_waits *)right)->longest;

	if (a->cycles != b->cycles)
		return a->cycles < b->cycles ? 1 : -1;
	return (a->start > b->start) - (a->start < b->start);
}

void guest_report_locks(struct schedule *schedule, struct table *table)
{
	table->name = "locks";
	TABLE_ADD_COLUMNS(table, 0, "task", "lock", "holder", "waits", "cycles", "longest_wait",
			  "holder_ran", "meanwhile", "meanwhile_ran");
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "wait_cycle");
	vector_sort(&schedule->locks, by_longest);
	for (const struct lock_waits *at = schedule->locks.items; at < vector_end(&schedule->locks);
	     at++) {
		table_add(table, task_name(schedule, at->task));
		table_add(table, cell_text(at->longest.object));
		table_add(table, task_name(schedule, at->longest.holder));
		table_add(table, cell_count(at->count));
		table_add(table, cell_count(at->cycles));
		table_add(table, cell_count(at->longest.cycles));
		table_add(table, cell_count(at->longest.holder_ran));
		add_meanwhile(schedule, table, &at->longest);
	}
}

bool tasks_report(struct report_request *request, struct recording *recording, struct error *err)
{
	struct replay *replay = replay_create(recording, err);
	struct schedule *schedule = replay ? schedule_of(replay, err) : NULL;
	struct table table = { 0 }, locks = { 0 };
	bool done = schedule && replay_run(replay, err);

	if (done) {
		guest_report_tasks(schedule, &table);
		guest_report_locks(schedule, &locks);
		if (schedule->locks.count || request->format == FORMAT_JSON)
			table.next = &locks;
		table_keep(&locks, request->top);
		done = report_print_table(request, &table, err);
	}
	replay_destroy(replay);
	table_free(&table);
	table_free(&locks);
	return done;
}
