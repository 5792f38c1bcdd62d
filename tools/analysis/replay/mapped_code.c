#include "tools/analysis/replay/mapped_code.h"

#include "support/image/mapped.h"
#include "tools/analysis/replay/matcher.h"

/* Where a variant came from when it last ran. */
struct variant_mapping {
	uint64_t seen;	       /* 1 more than the images' `changes` then, or 0 if it has not run */
	uint32_t file, offset; /* as in struct code_source, and of the first word in that file */
};

void mapped_code_free(struct mapped_code *mapped)
{
	images_free(&mapped->images);
	flow_walk_free(&mapped->walk);
	vector_free(&mapped->variants);
}

static bool maps_a_file(const struct chunk *chunk)
{
	struct chunk copy = *chunk;
	struct trace_event event;

	while (chunk_next_event(&copy, &event))
		if (event.kind == TRACE_IMAGE)
			return true;
	return false;
}

/* Until the chunk's code has all been checked, a change has the file offset in place of a bias. */
static void see_step(struct mapped_code *mapped, const struct chunk_step *step, uint32_t number,
		     struct source_changes *changes)
{
	const struct guest_images *images = &mapped->images;
	const struct trace_block *block = &step->code->block;
	struct variant_mapping *known = &mapped->variants.items[step->variant];
	struct variant_mapping now = { .seen = images->changes + 1 };
	uint32_t process = block->flags & BLOCK_SUPERVISOR ? 0 : images->process;
	const struct file_mapping *mapping =
		block->flags & BLOCK_IMMU ? images_mapping_at(images, process, block->pc) : NULL;

	if (mapping) {
		now.file = mapping->file->number + 1;
		now.offset = mapping->offset + (uint32_t)(block->pc - mapping->range.start);
	}
	if (now.file != known->file || now.offset != known->offset) {
		must_push(changes,
			  (struct source_change){ number,
						  step->variant,
						  { .file = now.file, .bias = now.offset } });
		if (mapping)
			files_check_code(images->files, mapping->file, now.offset, block->words,
					 fetched_words(block));
	}
	*known = now;
}

static void follow(struct mapped_code *mapped, struct chunk *chunk, struct source_changes *changes)
{
	struct trace_event event;
	struct chunk_step step;

	for (uint32_t number = 0;; images_see_event(&mapped->images, &event)) {
		for (; chunk_next_block(chunk, &step); number++)
			if (mapped->variants.items[step.variant].seen != mapped->images.changes + 1)
				see_step(mapped, &step, number, changes);
		if (!chunk_next_event(chunk, &event))
			return;
	}
}

static void place_in_program(struct mapped_file *file, uint32_t pc, struct code_source *source)
{
	const struct program *program = file->program;
	uint32_t offset = source->bias, shift;

	source->bias = 0;
	if (!program || !image_link_shift(program->image, range_at(offset, 4), &shift))
		return;
	for (uint32_t i = 0; i < program->section_count; i++) {
		if (offset + shift - program->sections[i].address < program->sections[i].size) {
			*source = (struct code_source){ program->number + 1, i,
							pc - (offset + shift), source->file };
			files_use(file);
			return;
		}
	}
}

void mapped_code_find(struct mapped_code *mapped, const struct chunk *chunk,
		      struct source_changes *changes)
{
	const struct guest_files *files = mapped->images.files;

	if (!mapped->images.has_mapped && !maps_a_file(chunk)) {
		struct chunk copy = *chunk;
		struct trace_event event;

		while (chunk_next_event(&copy, &event))
			images_see_event(&mapped->images, &event);
		return;
	}
	mapped->variants.count = 0;
	must_extend(&mapped->variants, chunk->variant_count);
	flow_walk_start(&mapped->walk, chunk);
	follow(mapped, &mapped->walk.chunk, changes);
	for (struct source_change *at = changes->items; at != vector_end(changes); at++)
		if (at->source.file)
			place_in_program(files->mapped.items[at->source.file - 1],
					 chunk->variants[at->variant].code->block.pc, &at->source);
}
