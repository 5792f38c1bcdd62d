#include "tools/analysis/calls/annotation.h"

#include <stdio.h>
#include <stdlib.h>

#include "cpu/isa/disassemble.h"
#include "tools/analysis/common/list.h"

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
	const char *source_folder;
	bool is_confined;
	struct names *names;
	struct bytes placed, lines;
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
	bytes_append(&builder->placed, &placed, sizeof(placed));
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
	struct instruction idle = { .origin = { function->program, 0, function->section } };

	for (uint32_t at = 0; function->symbol && at < function->symbol->size; at += 4) {
		size_t versions;

		idle.origin.address = function->symbol->address + at;
		if (!origin_word(idle.origin, &idle.word))
			break;
		if (names_function(builder->names, idle.origin) != function)
			continue;
		all = instructions_at(instructions, idle.origin, &versions);
		for (size_t i = 0; i < versions; i++)
			add_insn(builder, &all[i]);
		if (!versions && !word_is_padding(idle.word))
			add_insn(builder, &idle);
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

/* The caller frees it. NULL without memory. */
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
	if (!line.failed)
		return (char *)line.data;
	bytes_free(&line);
	return NULL;
}

static bool add_line(struct annotation_builder *builder, struct annotated_line line,
		     const struct source_text *source)
{
	const char *text = source_text_line(source, line.place.line);

	line.state = source->state;
	line.text = text ? expand_tabs(text) : NULL;
	bytes_append(&builder->lines, &line, sizeof(line));
	if (builder->lines.failed)
		free(line.text);
	return !builder->lines.failed && (line.text || !text);
}

static bool read_source(const struct annotation_builder *builder, const struct placed_insn *placed,
			struct source_text *source)
{
	struct source_search search;

	source_text_free(source);
	if (!placed->place.file)
		return true;
	search = names_source_search(builder->names, placed->program, builder->source_folder);
	search.is_confined = builder->is_confined;
	return source_text_read(source, &search, &placed->place);
}

/* Readies the source for the instruction's line, and adds the lines that lead up to it. */
static bool lead_up(struct annotation_builder *builder, const struct source_line *before,
		    const struct placed_insn *placed, struct source_text *source)
{
	struct source_line place = placed->place;
	uint32_t end = place.line;

	if (!before || compare_source_files(before, &place)) {
		if (!read_source(builder, placed, source))
			return false;
		/* A function's first code is often at its brace, below its name. */
		place.line -= !before && place.line > 1;
	} else if (end > before->line && end - before->line <= MAX_GAP + 1) {
		place.line = before->line + 1;
	}
	for (; place.line < end && source_text_line(source, place.line); place.line++)
		if (!add_line(builder, (struct annotated_line){ .place = place }, source))
			return false;
	return true;
}

static bool group_lines(struct annotation_builder *builder, struct annotation *annotation,
			size_t count)
{
	const struct placed_insn *placed = (const void *)builder->placed.data;
	struct source_text source = { 0 };
	bool done = true;

	for (size_t i = 0; done && i < count;) {
		struct annotated_line line = { placed[i].place, .insns = &annotation->insns[i] };

		done = lead_up(builder, i ? &placed[i - 1].place : NULL, &placed[i], &source);
		for (; i < count && placed[i].place.line == line.place.line &&
		       !compare_source_files(&placed[i].place, &line.place);
		     i++) {
			annotation->insns[i] = placed[i].insn;
			line.insn_count++;
			line.executions = max_u64(line.executions, placed[i].insn.executions);
			totals_add(&line.cost, &placed[i].insn.cost, 1);
		}
		totals_add(&annotation->cost, &line.cost, 1);
		done = done && add_line(builder, line, &source);
	}
	source_text_free(&source);
	return done;
}

bool annotation_build(struct annotation *annotation, const struct instructions *instructions,
		      const struct function *function, const char *source_folder, bool is_confined)
{
	struct annotation_builder builder = { function, source_folder, is_confined,
					      .names = instructions_names(instructions) };
	size_t count;
	bool done;

	find_insns(&builder, instructions);
	count = LIST_COUNT(struct placed_insn, builder.placed);
	if (count)
		qsort(builder.placed.data, count, sizeof(struct placed_insn), compare_placed);
	*annotation = (struct annotation){ .insns = calloc(count + 1, sizeof(*annotation->insns)) };
	done = annotation->insns && !builder.placed.failed && !names_failed(builder.names) &&
	       group_lines(&builder, annotation, count);
	annotation->lines = (void *)builder.lines.data;
	annotation->line_count = builder.lines.size / sizeof(*annotation->lines);
	bytes_free(&builder.placed);
	return done;
}

void annotation_free(struct annotation *annotation)
{
	for (size_t i = 0; i < annotation->line_count; i++)
		free(annotation->lines[i].text);
	free(annotation->lines);
	free(annotation->insns);
	*annotation = (struct annotation){ 0 };
}
