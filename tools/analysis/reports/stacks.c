/* The table of mprofiler --stacks. */
#include "tools/analysis/guest/internal.h"
#include "tools/analysis/guest/stack_writes.h"
#include "tools/analysis/reports/guest_tables.h"

static void add_written(struct table *table, const struct model_stack *stack,
			const struct stack_writes *writes)
{
	const uint32_t lowest = stack_writes_lowest(writes, stack);
	const bool is_known = stack_writes_are_known(writes);

	table_add(table, cell_if(is_known, cell_count(model_stack_top(stack) - lowest)));
	table_add(table, cell_if(is_known && range_size(stack->container),
				 cell_change((int64_t)lowest - (int64_t)stack->container.start)));
}

static void add_stack(struct guest *guest, struct table *table, const struct model_stack *stack)
{
	const struct model_task *task = model_stack_task(stack);
	uint64_t size = range_size(stack->container);
	uint32_t top = model_stack_top(stack);

	table_add(table, cell_text(model_stack_name(&guest->model, stack)));
	table_add(table, cell_text(task ? task->name : NULL));
	table_add(table,
		  cell_text(stack->has_entry ? model_function_name(&guest->model, stack->entry)
					     : NULL));
	table_add(table, cell_address(top));
	table_add(table, cell_count(top - stack->low));
	table_add(table, cell_if(size, cell_count(size)));
	table_add(table, cell_if(size, cell_change((int64_t)stack->low -
						   (int64_t)stack->container.start)));
	guest_report_linked(guest, table, stack->peak_task, stack->peak);
	table_add(table, cell_text(stack->peak_task ? stack->peak_task->name : NULL));
	guest_report_linked(guest, table, stack->peaked_in_handler, stack->interrupted);
}

void guest_report_stacks(struct guest *guest, struct table *table)
{
	guest_report_written_stacks(guest, NULL, table);
}

void guest_report_written_stacks(struct guest *guest, const struct stack_writes *writes,
				 struct table *table)
{
	TABLE_ADD_COLUMNS(table, 0, "stack", "task", "entry", "top", "depth", "size", "spare",
			  "function", "line");
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "peak_task");
	TABLE_ADD_COLUMNS(table, 0, "interrupted");
	TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "interrupted_line");
	if (writes) {
		TABLE_ADD_COLUMNS(table, COLUMN_FOR_PROGRAMS, "written");
		TABLE_ADD_COLUMNS(table, 0, "unwritten");
	}
	for (size_t i = 0; i < guest->model.stacks.count; i++) {
		const struct model_stack *stack = guest->model.stacks.items[i];

		if (stack->is_used)
			add_stack(guest, table, stack);
		if (stack->is_used && writes)
			add_written(table, stack, writes);
	}
	if (writes && !stack_writes_are_known(writes))
		table_add_note(table,
			       "what was written is unknown: the recording lacks the run's start");
	if (reader_missed_alloca(guest->replay->recording->reader))
		table_add_note(table, "a stack may be deeper: this older recording lacks the size "
				      "of an alloca or variable-length array");
	if (!recording_has_symbols(guest->replay->recording))
		table_add_note(table,
			       "the program has no symbols, so sizes and functions are unknown");
}
