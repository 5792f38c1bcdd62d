/*
 * dwarf_getscopes walks a unit for every address, which takes 0.4 ms in Linux. One walk here
 * notes the innermost scope of each of the unit's instructions.
 */
#include "support/image/inlines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

#include "support/base/bytes.h"
#include "support/base/intern.h"

enum {
	SHEET_BYTES = 1 << 16, /* of code */
	SHEET_COUNT = 1 << 16,
	MAX_RANGE_BYTES = 1 << 20, /* anything longer, or deeper, is damage */
	MAX_NESTING = 200,
};

struct scope {
	struct inlined_call call;
	uint32_t outer, depth;
};

struct inline_table {
	struct line_table *lines;
	bool failed;
	struct intern_table units_read;
	struct bytes scopes;	       /* numbered from 1 */
	uint32_t *sheets[SHEET_COUNT]; /* each instruction's scope, or 0 */
};

struct inline_table *inline_table_open(struct line_table *lines)
{
	struct inline_table *table = calloc(1, sizeof(*table));

	if (table)
		table->lines = lines;
	return table;
}

void inline_table_close(struct inline_table *table)
{
	if (!table)
		return;
	for (size_t i = 0; i < SHEET_COUNT; i++)
		free(table->sheets[i]);
	intern_clear(&table->units_read);
	bytes_free(&table->scopes);
	free(table);
}

bool inline_table_failed(const struct inline_table *table)
{
	return table && (table->failed || table->scopes.failed);
}

static const struct scope *scope_numbered(const struct inline_table *table, uint32_t number)
{
	return (const struct scope *)(void *)table->scopes.data + number - 1;
}

static void mark(struct inline_table *table, uint32_t address, uint32_t scope)
{
	uint32_t **sheet = &table->sheets[address / SHEET_BYTES];

	if (!*sheet)
		*sheet = calloc(SHEET_BYTES / 4, sizeof(**sheet));
	if (*sheet)
		(*sheet)[address % SHEET_BYTES / 4] = scope;
	else
		table->failed = true;
}

static struct source_line call_site(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr(die, DW_AT_call_file, &attribute), &file) != 0 ||
	    dwarf_formudata(dwarf_attr(die, DW_AT_call_line, &attribute), &line) != 0 ||
	    !dwarf_diecu(die, &unit, NULL, NULL) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return (struct source_line){ 0 };
	return line_in_unit(&unit, dwarf_filesrc(files, file, NULL, NULL), (uint32_t)line);
}

/* GCC's own entry point may lie in a range that is empty. */
uint32_t inlined_entry(Dwarf_Die *call)
{
	Dwarf_Addr base, start = 0, end;

	if (dwarf_entrypc(call, &start) == 0 && dwarf_haspc(call, start) == 1)
		return (uint32_t)start;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(call, next, &base, &start, &end)) > 0;)
		if (start < end)
			return (uint32_t)start;
	return 0;
}

static uint32_t add_scope(struct inline_table *table, Dwarf_Die *die, uint32_t outer)
{
	struct scope scope = { { dwarf_diename(die), call_site(die), (uint32_t)dwarf_dieoffset(die),
				 inlined_entry(die) },
			       outer,
			       outer ? scope_numbered(table, outer)->depth + 1 : 0 };
	Dwarf_Addr base, start, end;
	uint32_t number;

	if (!scope.call.function)
		return outer;
	bytes_append(&table->scopes, &scope, sizeof(scope));
	if (table->scopes.failed)
		return outer;
	number = (uint32_t)(table->scopes.size / sizeof(scope));
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		for (; start < end && end - start <= MAX_RANGE_BYTES; start += 4)
			mark(table, (uint32_t)start, number);
	return number;
}

/* The linker leaves the functions that it discards at address 0. */
static bool was_discarded(Dwarf_Die *function)
{
	Dwarf_Addr start;

	return dwarf_lowpc(function, &start) == 0 && start == 0;
}

static void walk(struct inline_table *table, Dwarf_Die *parent, uint32_t scope, uint32_t nesting)
{
	Dwarf_Die die;

	if (nesting == MAX_NESTING || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine)
			walk(table, &die, add_scope(table, &die, scope), nesting + 1);
		else if (tag == DW_TAG_lexical_block || tag == DW_TAG_namespace)
			walk(table, &die, scope, nesting + 1);
		else if (tag == DW_TAG_subprogram && !was_discarded(&die))
			walk(table, &die, 0, nesting + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static void read_unit_at(struct inline_table *table, uint32_t address)
{
	uint32_t known = table->units_read.count, number;
	uint64_t offset;
	Dwarf_Die unit;

	if (!line_table_unit(table->lines, address, &offset))
		return;
	number = intern(&table->units_read, &offset, sizeof(offset));
	table->failed |= number == INTERN_FAILED;
	if (number == known && dwarf_offdie(line_table_dwarf(table->lines), offset, &unit))
		walk(table, &unit, 0, 0);
}

size_t inline_table_at(struct inline_table *table, uint32_t address, struct inlined_call *calls,
		       size_t room)
{
	const uint32_t *sheet;
	size_t count = 0;

	read_unit_at(table, address);
	sheet = table->sheets[address / SHEET_BYTES];
	for (uint32_t number = sheet ? sheet[address % SHEET_BYTES / 4] : 0; number;) {
		const struct scope *scope = scope_numbered(table, number);

		if (scope->depth < room) {
			calls[scope->depth] = scope->call;
			count++;
		}
		number = scope->outer;
	}
	return count;
}
