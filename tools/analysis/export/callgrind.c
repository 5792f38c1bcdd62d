/* Exports a profile for KCachegrind. See "Callgrind Format Specification" in Valgrind's manual. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "cpu/isa/decode.h"
#include "support/base/text.h"
#include "support/image/source_text.h"
#include "tools/analysis/common/keyed_vector.h"
#include "tools/analysis/export/exports.h"

#define UNKNOWN "???"

enum name_kind { NAME_OBJECT, NAME_FILE, NAME_FUNCTION, NAME_KINDS };

/* The calls of one instruction to one function, in all contexts. */
struct call_record {
	const struct function *caller, *callee; /* `caller` is NULL for the root */
	struct code_origin site;
	uint64_t count;
	struct totals cost;
};

struct exporter {
	const struct profile *profile;
	const char *source_folder;
	FILE *out;
	char *here; /* the current folder, or NULL */
	struct intern_table names[NAME_KINDS];
	KEYED_VECTOR(struct call_record) calls;
	const char *file; /* of the lines being written */
};

/* Writes "(N) name" the first time and "(N)" later. With N first, even "(1)" can be a name. */
static void put_name(struct exporter *exporter, const char *key, enum name_kind kind,
		     const char *name)
{
	uint32_t known = exporter->names[kind].count;
	uint32_t number = must_intern(&exporter->names[kind], name, strlen(name) + 1);

	fprintf(exporter->out, "%s=(%" PRIu32 ")%s", key, number + 1, number == known ? " " : "");
	if (number == known)
		text_put_field(exporter->out, name, '\n');
	fputc('\n', exporter->out);
}

static struct source_line line_of(struct code_origin origin)
{
	struct source_line line = { .file = UNKNOWN };

	names_line(origin, &line);
	return line;
}

/*
 * Writes paths relative to the current folder. callgrind_annotate strips that folder from a
 * caller's file but not from a callee's, and would otherwise list each function twice.
 */
static void put_file(struct exporter *exporter, const char *key, const struct source_line *line)
{
	char *path = line->line ? source_text_path(line, exporter->source_folder) : NULL;
	const char *name = path ? path : line->file;
	size_t length = exporter->here ? strlen(exporter->here) : 0;

	if (length && strncmp(name, exporter->here, length) == 0 && name[length] == '/')
		name += length + 1;
	put_name(exporter, key, NAME_FILE, name);
	free(path);
}

static struct code_origin entry_of(const struct function *function)
{
	if (!function || !function->symbol)
		return (struct code_origin){ 0 };
	return (struct code_origin){ function->program, function->symbol->address,
				     function->section };
}

/* Names a function as the current one or as a callee. Returns the line of its entry. */
static struct source_line put_function(struct exporter *exporter, const struct function *function,
				       bool called)
{
	struct code_origin entry = entry_of(function);
	struct source_line line = line_of(entry);

	put_name(exporter, called ? "cob" : "ob", NAME_OBJECT,
		 entry.program ? entry.program->name : UNKNOWN);
	put_file(exporter, called ? "cfi" : "fl", &line);
	put_name(exporter, called ? "cfn" : "fn", NAME_FUNCTION,
		 function ? function->name : ROOT_NAME);
	if (!called)
		exporter->file = line.file;
	return line;
}

static void put_counts(FILE *out, const struct totals *cost)
{
	fprintf(out, " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, totals_cycles(cost),
		cost->instructions, cost->reads, cost->writes);
	for (uint32_t i = 0; i < EVENT_COUNTER_COUNT; i++)
		fprintf(out, " %" PRIu64, cost->event_counts[i]);
	for (uint32_t i = CAUSE_ISSUE + 1; i < CAUSE_COUNT; i++)
		fprintf(out, " %" PRIu64, cost->cycles[i]);
	fputc('\n', out);
}

static void put_header(const struct exporter *exporter)
{
	FILE *out = exporter->out;

	fputs("# callgrind format\nversion: 1\ncreator: Orrery " ORRERY_VERSION "\ncmd: ", out);
	text_put_field(out, exporter->profile->replay->context->image_name, '\n');
	fputs("\npositions: instr line\nevents: cycles instructions reads writes", out);
	for (uint32_t i = 0; i < EVENT_COUNTER_COUNT; i++)
		fprintf(out, " %s", event_counter_name(i));
	for (uint32_t i = CAUSE_ISSUE + 1; i < CAUSE_COUNT; i++)
		fprintf(out, " %s", cause_name(i));
	fputs("\nsummary:", out);
	put_counts(out, &exporter->profile->totals);
	fputc('\n', out);
}

/* Switches files where inlined code has its own. Returns the line's number. */
static uint32_t move_to(struct exporter *exporter, struct code_origin origin)
{
	struct source_line line = line_of(origin);

	if (line.line && strcmp(line.file, exporter->file) != 0) {
		put_file(exporter, "fi", &line);
		exporter->file = line.file;
	}
	return line.line;
}

static void put_position(FILE *out, uint32_t address, uint32_t line)
{
	fprintf(out, "0x%" PRIx32 " %" PRIu32, address, line);
}

static void put_insn(struct exporter *exporter, const struct instruction *insn)
{
	uint32_t line = move_to(exporter, insn->origin);
	struct code_origin target = insn->origin;
	FILE *out = exporter->out;

	put_position(out, insn->origin.address, line);
	put_counts(out, &insn->cost);
	if (!insn->taken)
		return;
	target.address += decode(insn->word).immediate;
	fprintf(out, "jcnd=%" PRIu64 "/%" PRIu64 " ", insn->taken, insn->taken + insn->not_taken);
	put_position(out, target.address, line_of(target).line);
	fputc('\n', out);
	put_position(out, insn->origin.address, line);
	fputc('\n', out);
}

/* A mere jump counts as one call, as viewers charge the cost after "calls=0" to the caller. */
static void put_call(struct exporter *exporter, const struct call_record *call)
{
	uint32_t line = move_to(exporter, call->site);
	uint32_t entry_line = put_function(exporter, call->callee, true).line;
	FILE *out = exporter->out;

	fprintf(out, "calls=%" PRIu64 " ", max_u64(call->count, 1));
	put_position(out, entry_of(call->callee).address, entry_line);
	fputc('\n', out);
	put_position(out, call->site.address, line);
	put_counts(out, &call->cost);
}

/* A recursive call adds no cost, since viewers sum the costs of all calls to a function. */
static void add_arc(struct exporter *exporter, const struct arc *arc)
{
	const struct call_tree *tree = exporter->profile->tree;
	const struct function *caller = tree_context(tree, arc->from)->function;
	const struct function *callee = tree_context(tree, arc->to)->function;
	uint32_t key[] = { caller ? caller->number : UINT32_MAX, callee->number,
			   arc->site.address };
	struct call_record *call = keyed_at(&exporter->calls, key, sizeof(key));

	if (!call->callee)
		*call = (struct call_record){ .caller = caller,
					      .callee = callee,
					      .site = arc->site };
	call->count += arc->calls;
	totals_add(&call->cost, &exporter->profile->inclusive[arc->to], !arc->recursive);
}

static void put_body(struct exporter *exporter)
{
	size_t count;
	const struct instruction *all = instructions_all(exporter->profile->instructions, &count);
	const struct function *function = NULL;

	for (size_t i = 0; i < count; i++) {
		if (!profile_has_cost(exporter->profile, &all[i].cost))
			continue;
		if (all[i].function != function)
			put_function(exporter, all[i].function, false);
		function = all[i].function;
		put_insn(exporter, &all[i]);
	}
	for (size_t i = 0; i < exporter->calls.count; i++) {
		const struct call_record *calls = exporter->calls.items;

		if (!i || calls[i].caller != calls[i - 1].caller)
			put_function(exporter, calls[i].caller, false);
		put_call(exporter, &calls[i]);
	}
}

bool export_callgrind(struct profile *profile, const struct export_request *request, FILE *out,
		      struct error *err)
{
	struct exporter exporter = { profile, request->source_folder, out, getcwd(NULL, 0),
				     .file = UNKNOWN };

	for (uint32_t i = 0; i < tree_arc_count(profile->tree); i++)
		if (profile_has_arc(profile, tree_arc(profile->tree, i)))
			add_arc(&exporter, tree_arc(profile->tree, i));
	put_header(&exporter);
	put_body(&exporter);
	for (size_t i = 0; i < NAME_KINDS; i++)
		intern_clear(&exporter.names[i]);
	keyed_free(&exporter.calls);
	free(exporter.here);
	(void)err;
	return true;
}
