/* The tracefile format is described in geninfo(1). */
#include <inttypes.h>
#include <stdlib.h>

#include "support/text.h"
#include "tools/analysis/calls/coverage.h"
#include "tools/analysis/calls/exports.h"
#include "tools/analysis/calls/source_text.h"

/* An instruction that has a line. */
struct mark {
	uint32_t file, line;
	const struct function *function;
	uint32_t address;
	bool branches;
	uint64_t executions, outcomes[2];
};

struct tracefile {
	const char *source_folder;
	FILE *out;
	struct intern_table paths;
	struct source_line latest;
	uint32_t latest_file;
	struct bytes marks;
	uint64_t *calls; /* by the functions' numbers */
	bool failed;
};

static void mark_insn(void *self, const struct instruction *insn)
{
	struct tracefile *trace = self;
	struct source_line line;
	struct mark mark = { .function = insn->function,
			     .address = insn->origin.address,
			     .branches = word_is_branch(insn->word),
			     .executions = insn->executions,
			     .outcomes = { insn->taken, insn->not_taken } };

	if (!names_line(insn->origin, &line))
		return;
	if (line.file != trace->latest.file || line.folder != trace->latest.folder) {
		char *path = source_text_path(&line, trace->source_folder);

		trace->latest = line;
		trace->latest_file =
			path ? intern(&trace->paths, path, strlen(path) + 1) : INTERN_FAILED;
		trace->failed |= trace->latest_file == INTERN_FAILED;
		free(path);
	}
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
	return (a->address > b->address) - (a->address < b->address);
}

static void put_summary(FILE *out, const char *of, size_t found, size_t hit)
{
	fprintf(out, "%sF:%zu\n%sH:%zu\n", of, found, of, hit);
}

static void put_functions(const struct tracefile *trace, const struct mark *mark,
			  const struct mark *end)
{
	size_t found = 0, hit = 0;

	for (; mark < end; mark++) {
		uint64_t calls = max_u64(trace->calls[mark->function->number], !!mark->executions);

		if (mark->address != mark->function->symbol->address)
			continue;
		fprintf(trace->out, "FN:%" PRIu32 ",", mark->line);
		text_put_field(trace->out, mark->function->name, ',');
		fprintf(trace->out, "\nFNDA:%" PRIu64 ",", calls);
		text_put_field(trace->out, mark->function->name, ',');
		fputc('\n', trace->out);
		found++;
		hit += calls != 0;
	}
	put_summary(trace->out, "FN", found, hit);
}

static void put_branches(FILE *out, const struct mark *mark, const struct mark *end)
{
	size_t found = 0, hit = 0;

	for (uint32_t line = 0, block = 0; mark < end; mark++) {
		if (!mark->branches)
			continue;
		block = mark->line == line ? block + 1 : 0;
		line = mark->line;
		for (int way = 0; way < 2; way++) {
			fprintf(out, "BRDA:%" PRIu32 ",%" PRIu32 ",%d,", line, block, way);
			if (mark->executions)
				fprintf(out, "%" PRIu64 "\n", mark->outcomes[way]);
			else
				fputs("-\n", out);
			found++;
			hit += mark->outcomes[way] != 0;
		}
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

static void put_file(const struct tracefile *trace, const struct mark *first,
		     const struct mark *end)
{
	fputs("TN:\nSF:", trace->out);
	text_put_field(trace->out, intern_data(&trace->paths, first->file), '\n');
	fputc('\n', trace->out);
	put_functions(trace, first, end);
	put_branches(trace->out, first, end);
	put_lines(trace->out, first, end);
	fputs("end_of_record\n", trace->out);
}

/* genhtml stops at a missing source, and a toolchain's libraries come without theirs. */
static void put_files(const struct tracefile *trace, const struct reporter *reporter)
{
	struct mark *marks = (void *)trace->marks.data;
	size_t count = trace->marks.size / sizeof(*marks);
	const char *example = NULL;
	uint32_t missing = 0;

	for (uint32_t i = trace->paths.count; i--;) {
		if (!source_text_is_readable(intern_data(&trace->paths, i))) {
			example = intern_data(&trace->paths, i);
			missing++;
		}
	}
	if (missing)
		report_warning(reporter, "%s %" PRIu32 " source file%s, such as %s; %s",
			       missing < trace->paths.count ? "left out" : "cannot read", missing,
			       missing == 1 ? "" : "s", example,
			       "--source names a folder to find them in");
	qsort(marks, count, sizeof(*marks), compare_marks);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && marks[end].file == marks[first].file)
			end++;
		if (missing == trace->paths.count ||
		    source_text_is_readable(intern_data(&trace->paths, marks[first].file)))
			put_file(trace, marks + first, marks + end);
	}
}

bool export_lcov(struct profile *profile, const struct view_request *request, FILE *out,
		 struct error *err)
{
	struct tracefile trace = { .source_folder = request->source_folder, .out = out };
	bool done = true;

	coverage_visit(profile, mark_insn, &trace);
	trace.calls = calloc(names_function_count(profile->names) + 1, sizeof(*trace.calls));
	if (!trace.calls || trace.failed || trace.marks.failed || names_failed(profile->names))
		done = fail_no_memory(err);
	else if (!trace.marks.size)
		done = fail(err, "the program has no source lines; compile it with -g, "
				 "or see its functions with --coverage");
	for (size_t i = 0; done && i < profile->row_count; i++)
		trace.calls[profile->rows[i].function->number] = profile->rows[i].calls;
	if (done)
		put_files(&trace, &profile->replay->source->reporter);
	intern_clear(&trace.paths);
	bytes_free(&trace.marks);
	free(trace.calls);
	return done;
}
