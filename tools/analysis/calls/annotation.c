#include "tools/analysis/calls/annotation.h"

#include <stdio.h>
#include <stdlib.h>

#include "cpu/isa/disassemble.h"
#include "tools/analysis/common/alloc.h"

/* Source lines without code are shown between lines with code, if there are no more than this. */
enum { MAX_GAP = 12, TAB_STOP = 8 };

struct placed_insn {
	const struct program *program;
	struct source_line place;
	bool is_own; /* not part of a function that was inlined in this one */
	struct annotated_insn insn;
};

struct annotation_builder {
	const struct function *function;
	struct annotation_sources *sources;
	struct names *names;
	const struct source_text *source; /* of the latest line */
	VECTOR(struct placed_insn) placed;
	VECTOR(struct annotated_line) lines;
};

static void add_insn(struct annotation_builder *builder, const struct instruction *counted)
{
	const struct function *inlined[MAX_INLINE_DEPTH];
	struct insn insn = decode(counted->word);
	struct placed_insn placed = { .program = counted->origin.program,
				      .insn = { .address = counted->origin.address,
						.word = counted->word,
						.executions = counted->executions,
						.cost = counted->cost } };
	struct operand_text operands =
		disassemble_operands(&insn, counted->origin.address, SYNTAX_GNU);

	snprintf(placed.insn.text, sizeof(placed.insn.text), "%s%s%s", insn_info(&insn)->mnemonic,
		 *operands.text ? " " : "", operands.text);
	if (names_line(counted->origin, &placed.place)) {
		size_t depth = names_inlined(builder->names, counted->origin, inlined);

		placed.is_own = !depth || inlined[depth - 1] == builder->function;
	}
	must_push(&builder->placed, placed);
}

static bool belongs(const struct annotation_builder *builder, const struct instruction *insn)
{
	const struct function *inlined[MAX_INLINE_DEPTH];

	if (!builder->function->inlined)
		return insn->function == builder->function;
	for (size_t i = names_inlined(builder->names, insn->origin, inlined); i--;)
		if (inlined[i] == builder->function)
			return true;
	return false;
}

static void find_insns(struct annotation_builder *builder, const struct instructions *instructions)
{
	const struct function *function = builder->function;
	size_t count;
	const struct instruction *all = instructions_all(instructions, &count);
	struct instruction unrun = { .origin = { function->program, 0, function->section } };

	for (uint32_t at = 0; function->symbol && at < function->symbol->size; at += 4) {
		size_t versions;

		unrun.origin.address = function->symbol->address + at;
		if (!origin_word(unrun.origin, &unrun.word))
			break;
		if (names_function(builder->names, unrun.origin) != function)
			continue;
		all = instructions_at(instructions, unrun.origin, &versions);
		for (size_t i = 0; i < versions; i++)
			add_insn(builder, &all[i]);
		if (!versions && !word_is_padding(unrun.word))
			add_insn(builder, &unrun);
	}
	for (size_t i = 0; !function->symbol && i < count; i++)
		if (belongs(builder, &all[i]))
			add_insn(builder, &all[i]);
}

int compare_source_files(const struct source_line *a, const struct source_line *b)
{
	return a->file && b->file ? strcmp(a->file, b->file) : !a->file - !b->file;
}

static int compare_placed(const void *left, const void *right)
{
	const struct placed_insn *a = left, *b = right;

	if (a->is_own != b->is_own)
		return a->is_own ? -1 : 1;
	if (compare_source_files(&a->place, &b->place))
		return compare_source_files(&a->place, &b->place);
	if (a->place.line != b->place.line)
		return a->place.line < b->place.line ? -1 : 1;
	if (a->insn.address != b->insn.address)
		return a->insn.address < b->insn.address ? -1 : 1;
	return (a->insn.word > b->insn.word) - (a->insn.word < b->insn.word);
}

/* The caller frees the result. */
static char *expand_tabs(const char *text)
{
	struct bytes line = { 0 };

	for (; *text; text++) {
		if (*text == '\t')
			bytes_append(&line, "        ", TAB_STOP - line.size % TAB_STOP);
		else
			bytes_append(&line, text, 1);
	}
	bytes_append(&line, "", 1);
	check_allocation(!line.failed);
	return (char *)line.data;
}

static void add_line(struct annotation_builder *builder, struct annotated_line line)
{
	const char *text = source_text_line(builder->source, line.place.line);

	line.state = builder->source->state;
	line.text = text ? expand_tabs(text) : NULL;
	must_push(&builder->lines, line);
}

/* Each file is read once, since many functions may share a large one. */
static const struct source_text *read_source(const struct annotation_builder *builder,
					     const struct placed_insn *placed)
{
	static const struct source_text none = { 0 };
	struct annotation_sources *sources = builder->sources;
	const struct source_line *place = &placed->place;
	size_t known = sources->texts.count;
	struct source_search search;
	struct source_text *text;
	char *key;

	if (!place->file)
		return &none;
	key = must_asprintf("%u\n%s\n%s", (unsigned)placed->program->number,
			    place->folder ? place->folder : "", place->file);
	text = keyed_at(&sources->texts, key, strlen(key));
	free(key);
	if (sources->texts.count == known)
		return text;
	search = names_source_search(builder->names, placed->program, sources->folder);
	search.is_confined = sources->is_confined;
	check_allocation(source_text_read(text, &search, place));
	return text;
}

void annotation_sources_free(struct annotation_sources *sources)
{
	for (size_t i = 0; i < sources->texts.count; i++)
		source_text_free(&sources->texts.items[i]);
	keyed_free(&sources->texts);
}

/* Readies the source for the instruction's line, and adds the lines that lead up to it. */
static void add_leading_lines(struct annotation_builder *builder, const struct source_line *before,
			      const struct placed_insn *placed)
{
	struct source_line place = placed->place;
	uint32_t end = place.line;

	if (!before || compare_source_files(before, &place)) {
		builder->source = read_source(builder, placed);
		/* A function's first code is often at its brace, below its name. */
		place.line -= !before && place.line > 1;
	} else if (end > before->line && end - before->line <= MAX_GAP + 1) {
		place.line = before->line + 1;
	}
	for (; place.line < end && source_text_line(builder->source, place.line); place.line++)
		add_line(builder, (struct annotated_line){ .place = place });
}

static void group_lines(struct annotation_builder *builder, struct annotation *annotation)
{
	const struct placed_insn *placed = builder->placed.items;
	size_t count = builder->placed.count;

	for (size_t i = 0; i < count;) {
		struct annotated_line line = { placed[i].place, .insns = &annotation->insns[i] };

		add_leading_lines(builder, i ? &placed[i - 1].place : NULL, &placed[i]);
		for (; i < count && placed[i].place.line == line.place.line &&
		       !compare_source_files(&placed[i].place, &line.place);
		     i++) {
			annotation->insns[i] = placed[i].insn;
			line.insn_count++;
			line.executions = max_u64(line.executions, placed[i].insn.executions);
			totals_add(&line.cost, &placed[i].insn.cost, 1);
		}
		totals_add(&annotation->cost, &line.cost, 1);
		add_line(builder, line);
	}
}

void annotation_build(struct annotation *annotation, const struct instructions *instructions,
		      const struct function *function, struct annotation_sources *sources)
{
	struct annotation_builder builder = { function, sources,
					      .names = instructions_names(instructions) };

	find_insns(&builder, instructions);
	vector_sort(&builder.placed, compare_placed);
	*annotation = (struct annotation){ .insns = must_calloc(builder.placed.count,
								sizeof(*annotation->insns)) };
	group_lines(&builder, annotation);
	annotation->lines = builder.lines.items;
	annotation->line_count = builder.lines.count;
	vector_free(&builder.placed);
}

void annotation_free(struct annotation *annotation)
{
	for (size_t i = 0; i < annotation->line_count; i++)
		free(annotation->lines[i].text);
	free(annotation->lines);
	free(annotation->insns);
	*annotation = (struct annotation){ 0 };
}
