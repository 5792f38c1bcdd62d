/*
 * The tracefile format is described in geninfo(1). genhtml from 2.2 on also refuses counts of
 * lines, branches and functions that do not agree as they would in a program without optimisation.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "support/base/text.h"
#include "support/host/source_text.h"
#include "tools/analysis/calls/coverage.h"
#include "tools/analysis/common/list.h"
#include "tools/analysis/export/exports.h"

/* An instruction that has a line. */
struct mark {
	uint32_t file, line;
	const struct function *function;
	struct code_origin origin;
	bool branches;
	bool is_entry; /* the function's first that was not inlined in it */
	uint64_t executions, outcomes[2];
};

/* A function's record. To genhtml it has all lines up to the next one's. */
struct entry {
	const struct function *function; /* NULL once it is left out */
	uint32_t line;
	uint64_t calls;
};

struct tracefile {
	struct names *names;
	const char *source_folder;
	FILE *out;
	struct intern_table paths;
	struct bytes states;  /* an enum source_state for each path */
	struct bytes entries; /* of the current file, last first */
	struct source_line latest;
	uint32_t latest_file;
	const struct function *entered; /* the latest that has its entry */
	struct bytes marks;
	uint64_t *calls; /* by the functions' numbers */
	bool failed;
};

static uint32_t number_file(struct tracefile *trace, const struct program *program,
			    const struct source_line *place)
{
	char *path = source_text_path(place, trace->source_folder);
	uint32_t number = path ? intern(&trace->paths, path, strlen(path) + 1) : INTERN_FAILED;

	if (number == LIST_COUNT(enum source_state, trace->states)) {
		struct source_search search =
			names_source_search(trace->names, program, trace->source_folder);
		struct source_text text = { 0 };

		trace->failed |= !source_text_read(&text, &search, place);
		bytes_append(&trace->states, &text.state, sizeof(text.state));
		source_text_free(&text);
	}
	trace->failed |= number == INTERN_FAILED || trace->states.failed;
	free(path);
	return number;
}

static void mark_insn(void *self, const struct instruction *insn)
{
	struct tracefile *trace = self;
	const struct function *inlined[MAX_INLINE_DEPTH];
	struct source_line line;
	struct mark mark = { .function = insn->function,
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
	mark.is_entry = insn->function != trace->entered &&
			!names_inlined(trace->names, insn->origin, inlined);
	if (mark.is_entry)
		trace->entered = insn->function;
	mark.file = trace->latest_file;
	mark.line = line.line;
	bytes_append(&trace->marks, &mark, sizeof(mark));
}

static int compare_marks(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;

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

/* A name can have one record, so the copies that several units made of a function share it. */
static void add_entry(struct tracefile *trace, struct entry entry)
{
	struct entry *entries = LIST_ITEMS(struct entry, trace->entries);

	for (size_t i = 0; i < LIST_COUNT(struct entry, trace->entries); i++) {
		if (!entries[i].function ||
		    strcmp(entries[i].function->name, entry.function->name) != 0)
			continue;
		if (!entry.calls && entries[i].calls)
			return;
		entry.calls += entries[i].calls;
		entries[i].function = NULL;
	}
	bytes_append(&trace->entries, &entry, sizeof(entry));
}

/*
 * A function that was never called cannot have the line `hit`. That is of a copy of it that was
 * inlined, or of another inlined function, which then gets a record. Otherwise the entry is a part
 * that the compiler split off, and has no lines of its own: false.
 */
static bool account_for(struct tracefile *trace, struct entry *entry, const struct mark *hit)
{
	const struct function *inlined[MAX_INLINE_DEPTH];
	size_t depth = names_inlined(trace->names, hit->origin, inlined);

	if (!depth)
		return false;
	if (function_is_named(inlined[depth - 1], entry->function->name))
		entry->calls = hit->executions;
	else if (hit->line == entry->line)
		return false;
	else
		add_entry(trace, (struct entry){ inlined[depth - 1], hit->line, hit->executions });
	return true;
}

static void find_entries(struct tracefile *trace, const struct mark *first, const struct mark *end)
{
	const struct mark *hit = NULL; /* the first that ran, from here up to the next entry */

	trace->entries.size = 0;
	for (const struct mark *mark = end; mark-- != first;) {
		struct entry entry = { mark->function, mark->line,
				       max_u64(trace->calls[mark->function->number],
					       !!mark->executions) };

		if (mark->executions)
			hit = mark;
		if (!mark->is_entry)
			continue;
		for (const struct mark *beside = mark;
		     beside-- != first && beside->line == mark->line;)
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

	for (size_t i = LIST_COUNT(struct entry, trace->entries); i--;) {
		const struct entry *entry = &LIST_ITEMS(struct entry, trace->entries)[i];

		if (!entry->function)
			continue;
		fprintf(trace->out, "FN:%" PRIu32 ",", entry->line);
		text_put_field(trace->out, entry->function->name, ',');
		fprintf(trace->out, "\nFNDA:%" PRIu64 ",", entry->calls);
		text_put_field(trace->out, entry->function->name, ',');
		fputc('\n', trace->out);
		found++;
		hit += entry->calls != 0;
	}
	put_summary(trace->out, "FN", found, hit);
}

/* Whether the line that starts at `mark` ran without any of its branches, as moved code does. */
static bool ran_past_branches(const struct mark *mark, const struct mark *end)
{
	bool ran = false;

	for (uint32_t line = mark->line; mark < end && mark->line == line; mark++) {
		if (mark->branches && (mark->outcomes[0] || mark->outcomes[1]))
			return false;
		ran |= mark->executions != 0;
	}
	return ran;
}

static void put_branches(FILE *out, const struct mark *mark, const struct mark *end)
{
	size_t found = 0, hit = 0;
	bool is_left_out = false;

	for (uint32_t line = 0, block = 0; mark < end; mark++) {
		if (mark->line != line) {
			line = mark->line;
			block = 0;
			is_left_out = ran_past_branches(mark, end);
		}
		if (!mark->branches || is_left_out)
			continue;
		for (int way = 0; way < 2; way++) {
			fprintf(out, "BRDA:%" PRIu32 ",%" PRIu32 ",%d,", line, block, way);
			if (mark->executions)
				fprintf(out, "%" PRIu64 "\n", mark->outcomes[way]);
			else
				fputs("-\n", out);
			found++;
			hit += mark->outcomes[way] != 0;
		}
		block++;
	}
	put_summary(out, "BR", found, hit);
}

/* A line ran as often as its busiest instruction, in each function that has a copy of it. */
static void put_lines(FILE *out, const struct mark *mark, const struct mark *end)
{
	size_t found = 0, hit = 0;
	uint64_t sum = 0, most = 0;

	for (; mark < end; mark++) {
		bool line_ends = mark + 1 == end || mark[1].line != mark->line;

		most = max_u64(most, mark->executions);
		if (line_ends || mark[1].function != mark->function) {
			sum += most;
			most = 0;
		}
		if (line_ends) {
			fprintf(out, "DA:%" PRIu32 ",%" PRIu64 "\n", mark->line, sum);
			found++;
			hit += sum != 0;
			sum = 0;
		}
	}
	put_summary(out, "L", found, hit);
}

static void put_file(struct tracefile *trace, const struct mark *first, const struct mark *end)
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
 * genhtml stops at a missing source, and a toolchain's libraries come without theirs. It would put
 * any other file into its pages. With no source at all, the missing ones are listed for another
 * host.
 */
static bool put_files(struct tracefile *trace, const struct reporter *reporter, struct error *err)
{
	const enum source_state *states = LIST_ITEMS(enum source_state, trace->states);
	struct mark *marks = (void *)trace->marks.data;
	size_t count = trace->marks.size / sizeof(*marks);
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
	qsort(marks, count, sizeof(*marks), compare_marks);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && marks[end].file == marks[first].file)
			end++;
		if (states[marks[first].file] == listed)
			put_file(trace, marks + first, marks + end);
	}
	return !trace->entries.failed || fail_no_memory(err);
}

bool export_lcov(struct profile *profile, const struct view_request *request, FILE *out,
		 struct error *err)
{
	struct tracefile trace = { .names = profile->names,
				   .source_folder = request->source_folder,
				   .out = out };
	bool done = true;

	coverage_visit(profile, mark_insn, &trace);
	trace.calls = calloc(names_function_count(profile->names) + 1, sizeof(*trace.calls));
	if (!trace.calls || trace.failed || trace.marks.failed)
		done = fail_no_memory(err);
	else if (!trace.marks.size)
		done = fail(err, "the program has no source lines; compile it with -g, "
				 "or see its functions with --coverage");
	for (size_t i = 0; done && i < profile->row_count; i++)
		trace.calls[profile->rows[i].function->number] = profile->rows[i].calls;
	done = done && put_files(&trace, &profile->replay->recording->reporter, err);
	intern_clear(&trace.paths);
	bytes_free(&trace.states);
	bytes_free(&trace.entries);
	bytes_free(&trace.marks);
	free(trace.calls);
	return done;
}
