#include "tools/analysis/calls/coverage.h"

static void visit_section(const struct profile *profile, struct code_origin origin,
			  coverage_visitor *visit, void *self)
{
	for (struct instruction insn = { .origin = origin }; origin_word(insn.origin, &insn.word);
	     insn = (struct instruction){ .origin = origin_plus(insn.origin, 1) }) {
		size_t count;
		const struct instruction *ran =
			instructions_at(profile->instructions, insn.origin, &count);

		for (size_t i = 0; i < count; i++) {
			insn.executions += max_u64(ran[i].executions, 1);
			insn.taken += ran[i].taken;
			insn.not_taken += ran[i].not_taken;
		}
		insn.function = names_function(profile->names, insn.origin);
		if (insn.function->symbol && !insn.function->symbol->stub &&
		    (count || !word_is_padding(insn.word)))
			visit(self, &insn);
	}
}

void coverage_visit(const struct profile *profile, coverage_visitor *visit, void *self)
{
	const struct guest_files *files = profile->replay->images.files;
	const struct program *program;

	for (uint32_t i = 0; (program = names_program(profile->names, i)); i++)
		for (uint32_t j = 0; j < program->section_count && !files_refuse(files, program);
		     j++)
			visit_section(
				profile,
				(struct code_origin){ program, program->sections[j].address, j },
				visit, self);
}
