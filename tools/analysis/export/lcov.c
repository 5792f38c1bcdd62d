/*
 * The tracefile format is described in geninfo(1). genhtml from 2.2 on also refuses counts of
 * lines, branches and functions that do not agree as they would in a program without optimisation.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "support/base/text.h"
#include "support/image/debug_files.h"
#include "support/image/source_text.h"
#include "tools/analysis/calls/coverage.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/export/exports.h"

/* An instruction that has a source line, with its counts. */
struct line_insn {
	uint32_t file, line;
	const struct function *function;
	struct code_origin origin;
	bool branches;
	bool is_entry; /* the function's first instruction that is not inlined code */
	uint64_t executions, outcomes[2];
};

/* A function's FN record. To genhtml the function has all lines up to the next record's. */
struct fn_record {
	const struct function *function; /* NULL once it is left out */
	uint32_t line;
	uint64_t calls;
};

struct tracefile {
	struct names *names;
	const char *source_folder;
	FILE *out;
	struct intern_table paths;
	VECTOR(enum source_state) states; /* for each path */
	VECTOR(struct fn_record) entries; /* of the current file, last first */
	struct source_line latest;
	uint32_t latest_file;
	const struct function *entered; /* the latest function whose entry was found */
	VECTOR(struct line_insn) insns;
	uint64_t *calls; /* by the functions' numbers */
};

static uint32_t number_file(struct tracefile *trace, const struct program *program,
			    const struct source_line *line)
{
	char *path = allocated(source_text_path(line, trace->source_folder));
	uint32_t number = must_intern(&trace->paths, path, strlen(path) + 1);

	if (number == trace->states.count) {
		struct source_search search =
			names_source_search(trace->names, program, trace->source_folder);
		struct source_text text = { 0 };

		check_allocation(source_text_read(&text, &search, line));
		must_push(&trace->states, text.state);
		source_text_free(&text);
	}
	free(path);
	return number;
}

static void add_insn(void *self, const struct instruction *insn)
{
	struct tracefile *trace = self;
	const struct function *inlined[MAX_INLINE_DEPTH];
	struct source_line line;
	struct line_insn counted = { .function = insn->function,
				     .origin = insn->origin,
				     .branches = word_is_branch(insn->word),
				     .executions = insn->executions,
				     .outcomes = { insn->taken, insn->not_taken } };

	if (!names_line(insn->origin, &line))
		return;
	if (line.file != trace->latest.file || line.folder != trace->latest.folder) {
		trace->latest = line;
		trace->latest_file = number_file(trace, insn->origin.program, &line);
	}
	counted.is_entry = insn->function != trace->entered &&
			   !names_inlined(trace->names, insn->origin, inlined);
	if (counted.is_entry)
		trace->entered = insn->function;
	counted.file = trace->latest_file;
	counted.line = line.line;
	must_push(&trace->insns, counted);
}

static int compare_insns(const void *left, const void *right)
{
	const struct line_insn *a = left, *b = right;

	if (a->file != b->file)
		return a->file < b->file ? -1 : 1;
	if (a->line != b->line)
		return a->line < b->line ? -1 : 1;
	if (a->function != b->function)
		return a->function->number < b->function->number ? -1 : 1;
	return (a->origin.address > b->origin.address) - (a->origin.address < b->origin.address);
}

static void put_summary(FILE *out, const char *of, size_t found, size_t hit)
{
	fprintf(out, "%sF:%zu\n%sH:%zu\n", of, found, of, hit);
}

/* As from gcov, C++ is left to `genhtml --demangle-cpp`: a name here cannot hold a comma. */
static const char *fn_name(const struct function *function)
{
	return function->symbol ? function->symbol->linkage_name : function->name;
}

/* A name can have only one FN record, so a function's copies in several units share it. */
static void add_entry(struct tracefile *trace, struct fn_record entry)
{
	struct fn_record *entries = trace->entries.items;

	for (size_t i = 0; i < trace->entries.count; i++) {
		if (!entries[i].function ||
		    strcmp(fn_name(entries[i].function), fn_name(entry.function)) != 0)
			continue;
		if (!entry.calls && entries[i].calls)
			return;
		entry.calls += entries[i].calls;
		entries[i].function = NULL;
	}
	must_push(&trace->entries, entry);
}

/*
 * genhtml refuses a function that was never called but has the executed line `hit`. If that line is
 * of an inlined copy of the function, it counts as a call; if of another inlined function, that one
 * gets a record. Otherwise returns false: the entry is a part that the compiler split off, and has
 * no lines of its own.
 */
static bool account_for(struct tracefile *trace, struct fn_record *entry,
			const struct line_insn *hit)
{
	const struct function *inlined[MAX_INLINE_DEPTH];
	size_t depth = names_inlined(trace->names, hit->origin, inlined);

	if (!depth)
		return false;
	if (entry->function->symbol && !entry->function->symbol->is_part &&
	    function_is_named(inlined[depth - 1], entry->function->symbol->source_name))
		entry->calls = hit->executions;
	else if (hit->line == entry->line)
		return false;
	else
		add_entry(trace,
			  (struct fn_record){ inlined[depth - 1], hit->line, hit->executions });
	return true;
}

static void find_entries(struct tracefile *trace, const struct line_insn *first,
			 const struct line_insn *end)
{
	const struct line_insn *hit = NULL; /* the first executed, from `at` to the next entry */

	trace->entries.count = 0;
	for (const struct line_insn *at = end; at-- != first;) {
		struct fn_record entry = { at->function, at->line,
					   max_u64(trace->calls[at->function->number],
						   !!at->executions) };

		if (at->executions)
			hit = at;
		if (!at->is_entry)
			continue;
		for (const struct line_insn *beside = at;
		     beside-- != first && beside->line == at->line;)
			if (beside->executions)
				hit = beside;
		if (entry.calls ? !hit : hit && !account_for(trace, &entry, hit))
			continue;
		add_entry(trace, entry);
		hit = NULL;
	}
}

static void put_functions(const struct tracefile *trace)
{
	size_t found = 0, hit = 0;

	for (size_t i = trace->entries.count; i--;) {
		const struct fn_record *entry = &trace->entries.items[i];

		if (!entry->function)
			continue;
		fprintf(trace->out, "FN:%" PRIu32 ",", entry->line);
		text_put_field(trace->out, fn_name(entry->function), ',');
		fprintf(trace->out, "\nFNDA:%" PRIu64 ",", entry->calls);
		text_put_field(trace->out, fn_name(entry->function), ',');
		fputc('\n', trace->out);
		found++;
		hit += entry->calls != 0;
	}
	put_summary(trace->out, "FN", found, hit);
}

/* Whether the line at `at` ran but none of its branches did, as when the compiler moves code. */
static bool ran_past_branches(const struct line_insn *at, const struct line_insn *end)
{
	bool ran = false;

	for (uint32_t line = at->line; at < end && at->line == line; at++) {
		if (at->branches && (at->outcomes[0] || at->outcomes[1]))
			return false;
		ran |= at->executions != 0;
	}
	return ran;
}

static void put_branches(FILE *out, const struct line_insn *at, const struct line_insn *end)
{
	size_t found = 0, hit = 0;
	bool is_left_out = false;

	for (uint32_t line = 0, block = 0; at < end; at++) {
		if (at->line != line) {
			line = at->line;
			block = 0;
			is_left_out = ran_past_branches(at, end);
		}
		if (!at->branches || is_left_out)
			continue;
		for (int way = 0; way < 2; way++) {
			fprintf(out, "BRDA:%" PRIu32 ",%" PRIu32 ",%d,", line, block, way);
			if (at->executions)
				fprintf(out, "%" PRIu64 "\n", at->outcomes[way]);
			else
				fputs("-\n", out);
			found++;
			hit += at->outcomes[way] != 0;
		}
		block++;
	}
	put_summary(out, "BR", found, hit);
}

/* A line's count is that of its busiest instruction, summed over the functions that have it. */
static void put_lines(FILE *out, const struct line_insn *at, const struct line_insn *end)
{
	size_t found = 0, hit = 0;
	uint64_t sum = 0, most = 0;

	for (; at < end; at++) {
		bool line_ends = at + 1 == end || at[1].line != at->line;

		most = max_u64(most, at->executions);
		if (line_ends || at[1].function != at->function) {
			sum += most;
			most = 0;
		}
		if (line_ends) {
			fprintf(out, "DA:%" PRIu32 ",%" PRIu64 "\n", at->line, sum);
			found++;
			hit += sum != 0;
			sum = 0;
		}
	}
	put_summary(out, "L", found, hit);
}

static void put_file(struct tracefile *trace, const struct line_insn *first,
		     const struct line_insn *end)
{
	fputs("TN:\nSF:", trace->out);
	text_put_field(trace->out, intern_data(&trace->paths, first->file), '\n');
	fputc('\n', trace->out);
	find_entries(trace, first, end);
	put_functions(trace);
	put_branches(trace->out, first, end);
	put_lines(trace->out, first, end);
	fputs("end_of_record\n", trace->out);
}

/*
 * Lists only source files that exist, since genhtml stops at a missing one and a toolchain's
 * libraries come without theirs. If none exists, the missing ones are listed, for use on another
 * host.
 */
static bool put_files(struct tracefile *trace, const struct reporter *reporter, struct error *err)
{
	const enum source_state *states = trace->states.items;
	struct line_insn *insns = trace->insns.items;
	size_t count = trace->insns.count;
	uint32_t files[SOURCE_STATES] = { 0 }, examples[SOURCE_STATES] = { 0 };
	enum source_state listed;

	for (uint32_t i = trace->paths.count; i--;) {
		files[states[i]]++;
		examples[states[i]] = i;
	}
	listed = files[SOURCE_UNREADABLE] == trace->paths.count ? SOURCE_UNREADABLE : SOURCE_READ;
	for (enum source_state state = SOURCE_READ; state--;) {
		struct error problem = source_problem(
			state, intern_data(&trace->paths, examples[state]), "--source");

		if (files[state] && !files[listed])
			return fail(err, "no source file can be listed: %.900s", problem.message);
		if (files[state])
			report_warning(reporter, "%s %" PRIu32 " source file%s: %s",
				       state == listed ? "did not find" : "left out", files[state],
				       files[state] == 1 ? "" : "s", problem.message);
	}
	vector_sort(&trace->insns, compare_insns);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && insns[end].file == insns[first].file)
			end++;
		if (states[insns[first].file] == listed)
			put_file(trace, insns + first, insns + end);
	}
	return true;
}

bool export_lcov(struct profile *profile, const struct export_request *request, FILE *out,
		 struct error *err)
{
	struct tracefile trace = { .names = profile->names,
				   .source_folder = request->source_folder,
				   .out = out };
	bool done;

	coverage_visit(profile, add_insn, &trace);
	trace.calls = must_calloc(names_function_count(profile->names), sizeof(*trace.calls));
	for (size_t i = 0; i < profile->row_count; i++)
		trace.calls[profile->rows[i].function->number] = profile->rows[i].calls;
	done = trace.insns.count ? put_files(&trace, &profile->replay->recording->reporter, err)
				 : fail(err,
					"the program has no source lines; %.700s, "
					"or see its functions with --coverage",
					image_lines_advice(profile->replay->recording->image));
	intern_clear(&trace.paths);
	vector_free(&trace.states);
	vector_free(&trace.entries);
	vector_free(&trace.insns);
	free(trace.calls);
	return done;
}
