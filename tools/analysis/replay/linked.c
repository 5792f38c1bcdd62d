#include "tools/analysis/replay/linked.h"

static const struct program *program_of(const struct replay *replay, struct code_source source)
{
	return source.program ? files_program(replay->images.files, source.program - 1) : NULL;
}

static struct linked_address in_section(const struct program *program, struct code_source source,
					uint32_t address)
{
	return (struct linked_address){
		program, image_overlay(program->image, &program->sections[source.section]),
		address - source.bias
	};
}

/* A program of --image that no mapping places is where its code has been seen to run. */
static bool find_payload(const struct replay *replay, const struct program *own, uint32_t address,
			 struct range *range, struct linked_address *found)
{
	const struct program *program = own;

	if (!own || !program_spans(own, own->offset, address, range)) {
		for (uint32_t i = 0; (program = files_program(replay->images.files, i)); i++)
			if ((program->source == PROGRAM_LOADED || program->ran_in_place) &&
			    program_spans(program, program->offset, address, range))
				break;
	}
	if (!program || program->source == PROGRAM_LOADED)
		return false;
	*found = (struct linked_address){ program, program->image, address - program->offset };
	return true;
}

static struct linked_address find_among_images(const struct replay *replay, uint32_t address,
					       uint32_t flags, struct range *range)
{
	struct code_source source = source_of(replay->sources, flags);
	const struct program *own = source.file ? NULL : program_of(replay, source);
	const struct code_section *section = own ? &own->sections[source.section] : NULL;
	struct range unwanted = ALL_ADDRESSES;
	struct linked_address found;

	range = range ? range : &unwanted;
	if (section && section->overlaid &&
	    range_narrow(range, range_at(section->address + source.bias, section->size), address))
		return in_section(own, source, address);
	found = images_at(&replay->images, replay->images.process, address, range);
	if (replay->images.files->named_count &&
	    found.program == files_loaded(replay->images.files))
		find_payload(replay, own && own->ran_in_place ? own : NULL, address, range, &found);
	return found;
}

struct linked_address replay_linked(const struct replay *replay, uint32_t address, uint32_t flags,
				    struct range *range)
{
	const struct guest_images *images = &replay->images;
	const struct program *only =
		images->files->programs.count == 1 ? images->files->programs.items[0] : NULL;

	if (LIKELY(only && only->source == PROGRAM_LOADED && !only->has_overlays &&
		   !images->changes))
		return (struct linked_address){ only, only->image, address };
	return find_among_images(replay, address, flags, range);
}

struct linked_address replay_linked_code(const struct replay *replay, uint32_t pc, uint32_t flags)
{
	struct code_source source = source_of(replay->sources, flags);
	const struct program *program = program_of(replay, source);

	if (program)
		return in_section(program, source, pc);
	program = source.file ? NULL : files_loaded(replay->images.files);
	return (struct linked_address){ program, program ? program->image : NULL, pc };
}

const char *replay_image_name(const struct replay *replay, uint32_t flags)
{
	struct code_source source = source_of(replay->sources, flags);

	if (source.program)
		return program_of(replay, source)->name;
	return source.file ? replay->images.files->mapped.items[source.file - 1]->name : NULL;
}
