/* profiler --blocks: the basic blocks that ran, found by splitting recorded blocks at targets. */
#include <inttypes.h>
#include <stdlib.h>

#include "cpu/isa/decode.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/reports/profile_tables.h"

enum mark { UNMARKED, LEADER, IN_BLOCK };

struct basic_block {
	const struct instruction *first;
	uint32_t length;
	bool branches;
	uint64_t taken, not_taken, cost;
};

struct splitter {
	const struct instructions *instructions;
	const struct instruction *all;
	size_t count;
	uint8_t *marks; /* enum mark, for each instruction */
};

/* Marks the targets of branches that were never taken. The replay has marked the others. */
static void mark_targets(struct splitter *splitter)
{
	for (size_t i = 0; i < splitter->count; i++) {
		struct insn insn = decode(splitter->all[i].word);
		struct code_origin origin = splitter->all[i].origin;
		const struct instruction *target;
		size_t count;

		if (insn_info(&insn)->opclass != OPCLASS_BRANCH)
			continue;
		origin.address += insn.immediate;
		target = instructions_at(splitter->instructions, origin, &count);
		if (count == 1)
			splitter->marks[target - splitter->all] = LEADER;
	}
}

/*
 * The next instruction of the basic block, or NULL. A block also ends where the execution counts
 * differ, as they do where code was changed or left by an exception.
 */
static const struct instruction *successor(const struct splitter *splitter,
					   const struct instruction *insn)
{
	size_t count;
	const struct instruction *next =
		instructions_at(splitter->instructions, origin_plus(insn->origin, 1), &count);

	for (; count > 1 && next->word != insn->next_word; count--)
		next++;
	if (!next || insn->ends_block || next->is_target ||
	    splitter->marks[next - splitter->all] != UNMARKED || next->function != insn->function ||
	    next->executions != insn->executions)
		return NULL;
	return next;
}

static struct basic_block take_block(struct splitter *splitter, const struct instruction *first,
				     struct measure measure)
{
	struct basic_block block = { .first = first };

	for (const struct instruction *insn = first; insn; insn = successor(splitter, insn)) {
		splitter->marks[insn - splitter->all] = IN_BLOCK;
		block.length++;
		block.branches |= word_is_branch(insn->word);
		block.taken += insn->taken;
		block.not_taken += insn->not_taken;
		block.cost += measure_of(measure, &insn->cost);
	}
	return block;
}

static int compare_blocks(const void *left, const void *right)
{
	const struct basic_block *a = left, *b = right;

	if (a->cost != b->cost)
		return a->cost < b->cost ? 1 : -1;
	return (a->first > b->first) - (a->first < b->first);
}

static uint32_t lowest_address(const struct program *program)
{
	uint32_t lowest = UINT32_MAX;

	for (uint32_t i = 0; i < program->section_count; i++)
		lowest = (uint32_t)min_u64(lowest, program->sections[i].address);
	return lowest;
}

static void add_row(struct table *table, const struct basic_block *block)
{
	const struct instruction *first = block->first;
	const struct program *program = first->origin.program;
	const struct symbol *symbol = first->function->symbol;

	table_add(table, cell_text(program ? program->name : NULL));
	table_add(table, program ? cell_address(first->origin.address - lowest_address(program))
				 : cell_none());
	table_add(table, cell_address(first->pc));
	table_add(table, cell_count(block->length));
	table_add(table, cell_count(first->executions));
	table_add(table, block->branches ? cell_count(block->taken) : cell_none());
	table_add(table, block->branches ? cell_count(block->not_taken) : cell_none());
	table_add(table, cell_count(block->cost));
	if (symbol)
		table_add_format(table, "%s+0x%" PRIx32, symbol->name,
				 first->origin.address - symbol->address);
	else
		table_add(table, cell_address(first->origin.address));
}

static void fill_table(struct splitter *splitter, struct basic_block *blocks,
		       const struct report_request *request, struct table *table)
{
	size_t count = 0;

	TABLE_ADD_COLUMNS(table, 0, "image", "offset", "address", "length", "executions", "taken",
			  "not_taken", request->measure.name, "block");
	mark_targets(splitter);
	for (size_t i = 0; i < splitter->count; i++)
		if (splitter->marks[i] != IN_BLOCK &&
		    request_selects(request, splitter->all[i].function))
			blocks[count++] = take_block(splitter, &splitter->all[i], request->measure);
	qsort(blocks, count, sizeof(*blocks), compare_blocks);
	for (size_t i = 0; i < count; i++)
		add_row(table, &blocks[i]);
	table_keep(table, request->top);
}

static bool tabulate(const struct profile *profile, const struct report_request *request,
		     struct table *table, struct error *err)
{
	struct splitter splitter = { .instructions = profile->instructions };
	struct basic_block *blocks;

	if (!request_check_function(profile, request, err))
		return false;
	splitter.all = instructions_all(profile->instructions, &splitter.count);
	splitter.marks = must_calloc(splitter.count, sizeof(*splitter.marks));
	blocks = must_calloc(splitter.count, sizeof(*blocks));
	fill_table(&splitter, blocks, request, table);
	free(splitter.marks);
	free(blocks);
	return true;
}

bool blocks_report(struct report_request *request, struct recording *recording, struct error *err)
{
	return profile_print_table(request, recording, NEEDS_INSTRUCTIONS, tabulate, err);
}
