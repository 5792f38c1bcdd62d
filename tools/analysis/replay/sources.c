#include "tools/analysis/replay/sources.h"

void sources_open(struct sources *sources, struct guest_files *files)
{
	sources->files = files;
	sources->matcher.files = files;
}

void sources_free(struct sources *sources)
{
	intern_clear(&sources->table);
	matcher_free(&sources->matcher);
}

static void set_source(struct sources *sources, struct trace_block *block,
		       struct code_source source)
{
	struct program *program =
		source.program ? sources->files->programs.items[source.program - 1] : NULL;

	if (program && !source.file && source.bias == program->offset)
		program->ran_in_place = true;
	block->flags = block->flags % (1U << SOURCE_SHIFT) |
		       must_intern(&sources->table, &source, sizeof(source)) << SOURCE_SHIFT;
}

bool sources_find(struct sources *sources, struct chunk *chunk, struct error *err)
{
	intern_clear(&sources->table);
	must_intern(&sources->table, &(struct code_source){ 0 }, sizeof(struct code_source));
	matcher_begin_chunk(&sources->matcher);
	for (uint32_t i = 0; i < chunk->code_count; i++)
		matcher_look_ahead(&sources->matcher, &chunk->codes[i].block);
	for (uint32_t i = 0; i < chunk->code_count; i++)
		set_source(sources, &chunk->codes[i].block,
			   matcher_source(&sources->matcher, &chunk->codes[i].block));
	return sources->table.count <= MAX_SOURCES ||
	       fail(err, "code runs from more than %d places within one chunk", MAX_SOURCES);
}
