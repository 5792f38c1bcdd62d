/* The table of mprofiler --stacks. */
#include "tools/analysis/guest/internal.h"
#include "tools/analysis/reports/guest_tables.h"

static void add_stack(struct guest *guest, struct table *table, const struct guest_stack *stack)
{
	uint64_t size = stack->container.end - stack->container.start;
	uint32_t depth = stack->high - stack->low;
	const char *task = stack->task_name;

	if (stack->thread)
		task = guest_name(guest, ENTITY_TASK, thread_task(stack->thread));
	table_add(table, cell_text(guest_name(guest, ENTITY_OBJECT, stack->object)));
	table_add(table, cell_text(task));
	table_add(table, cell_text(stack->thread && stack->thread->number
					   ? guest_function_name(guest, stack->thread->entry)
					   : NULL));
	table_add(table, cell_address(stack->high));
	table_add(table, cell_count(depth));
	table_add(table, cell_if(size, cell_count(size)));
	table_add(table, cell_if(size, cell_change((int64_t)stack->low -
						   (int64_t)stack->container.start)));
	guest_report_code(guest, table, stack->peak_pc, stack->peak_pc);
	table_add(table, cell_if(stack->peak_pc,
				 cell_text(guest_name(guest, ENTITY_TASK, stack->peak_task))));
	guest_report_code(guest, table, stack->interrupted_pc, stack->interrupted_pc);
}

void guest_report_stacks(struct guest *guest, struct table *table)
{
	TABLE_ADD_COLUMNS(table, 0, "stack", "task", "entry", "top", "depth", "size", "spare",
			  "function", "line");
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "peak_task");
	TABLE_ADD_COLUMNS(table, 0, "interrupted");
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "interrupted_line");
	for (const struct guest_stack *stack = guest->stacks.first; stack; stack = stack->next)
		if (stack->object &&
		    (stack->low != stack->high || (stack->thread && stack->thread->stack == stack)))
			add_stack(guest, table, stack);
	if (guest->stacks.count == MAX_STACKS)
		table_add_note(table,
			       "there were too many stacks; the later ones were not followed");
	else if (!recording_has_symbols(guest->replay->recording))
		table_add_note(table,
			       "the program has no symbols, so sizes and functions are unknown");
}
