#include "tools/analysis/calls/names.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "cpu/isa/decode.h"
#include "support/base/number.h"
#include "tools/analysis/calls/matcher.h"
#include "tools/analysis/common/keyed_vector.h"

struct names {
	struct matcher matcher;
	const struct recording *recording;
	bool has_recorded_image, recorded_image_is_dated;
	KEYED_VECTOR(struct function *) functions; /* by symbol, or by program and inlined name */
	struct bytes key;			   /* a buffer for an inlined function's key */
};

bool function_is_named(const struct function *function, const char *name)
{
	size_t length = strlen(name);

	return strncmp(function->name, name, length) == 0 &&
	       (!function->name[length] ||
		(function->inlined && strcmp(function->name + length, INLINED_SUFFIX) == 0));
}

uint32_t names_function_count(const struct names *names)
{
	return names->functions.count;
}

const struct function *names_function_numbered(const struct names *names, uint32_t number)
{
	return names->functions.items[number];
}

const struct program *names_program(const struct names *names, uint32_t number)
{
	return number < names->matcher.program_count ? &names->matcher.programs[number] : NULL;
}

static void close_tracker(void *self)
{
	struct names *names = self;

	for (uint32_t i = 0; i < names->matcher.program_count; i++) {
		free(names->matcher.programs[i].name);
		if (i || !names->has_recorded_image)
			image_close(names->matcher.programs[i].image);
	}
	for (uint32_t i = 0; i < names_function_count(names); i++) {
		free((char *)names->functions.items[i]->name);
		free(names->functions.items[i]);
	}
	matcher_free(&names->matcher);
	keyed_free(&names->functions);
	bytes_free(&names->key);
}

static struct program *add_program(struct names *names, struct image *image, const char *path,
				   uint32_t offset)
{
	struct program *program = &names->matcher.programs[names->matcher.program_count];
	const char *slash = strrchr(path, '/');

	*program = (struct program){ .name = must_strdup(slash ? slash + 1 : path),
				     .image = image,
				     .offset = offset,
				     .built_by = DATE_UNKNOWN,
				     .number = names->matcher.program_count++ };
	program->sections = image_code_sections(image, &program->section_count);
	return program;
}

/* Opens FILE or FILE@OFFSET, whose code ran OFFSET bytes above where it was linked. */
static bool add_image(struct names *names, const char *argument, struct error *err)
{
	const char *at = access(argument, F_OK) == 0 ? NULL : strrchr(argument, '@');
	struct image *image;
	int64_t offset = 0;
	char *path;

	if (names->matcher.program_count == MAX_PROGRAMS)
		return fail(err, "at most %d images can be named", MAX_PROGRAMS - 1);
	if (at &&
	    !number_parse_integer(at + 1, NUMBER_SIZE, -(int64_t)UINT32_MAX, UINT32_MAX, &offset))
		return fail(err, "'%s' is no offset; name an image as FILE or FILE@0x10000%s",
			    at + 1, number_advice(at + 1, NUMBER_SIZE));
	path = allocated(strndup(argument, at ? (size_t)(at - argument) : strlen(argument)));
	image = image_open(path, IMAGE_ELF, 0, err);
	if (image)
		build_time_see_file(&add_program(names, image, path, (uint32_t)offset)->built_by,
				    image, path);
	free(path);
	return image != NULL;
}

static void begin_chunk(void *self, const struct chunk *chunk)
{
	struct names *names = self;

	matcher_see_chunk(&names->matcher, chunk);
}

static bool open_tracker(void *self, struct replay *replay, struct error *err)
{
	struct names *names = self;
	struct recording *recording = replay->recording;

	if (!recording_load_image(recording, err))
		return false;
	names->recording = recording;
	names->has_recorded_image = recording->image != NULL;
	if (recording->image)
		add_program(names, recording->image, replay->context->image_name, 0);
	for (size_t i = 0; i < recording->further_image_count; i++)
		if (!add_image(names, recording->further_images[i], err))
			return false;
	return true;
}

const struct tracker_type names_tracker = {
	sizeof(struct names),
	open_tracker,
	close_tracker,
	{ .begin_chunk = begin_chunk },
};

/* Dates the program: by its file, if that is here or beside the recording, or by the recording. */
static void date_recorded_program(const struct recording *recording, struct program *program)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s", recording->name);
	program->built_by = date_of_file(fileno(recording->stream));
	build_time_search(&program->built_by, program->image, ".", program->name);
	build_time_search(&program->built_by, program->image, dirname(path), program->name);
}

struct source_search names_source_search(struct names *names, const struct program *program,
					 const char *folder)
{
	if (names->has_recorded_image && !names->recorded_image_is_dated)
		date_recorded_program(names->recording, &names->matcher.programs[0]);
	names->recorded_image_is_dated = true;
	return (struct source_search){ program->image, program->name, program->built_by, folder,
				       false };
}

struct code_origin names_origin(struct names *names, const struct trace_block *block)
{
	return matcher_origin(&names->matcher, block);
}

static const struct code_section *section_of(struct code_origin origin)
{
	return &origin.program->sections[origin.section];
}

static struct image *image_of(struct code_origin origin)
{
	return image_overlay(origin.program->image, section_of(origin));
}

static const struct symbol *symbol_of(struct code_origin origin)
{
	return origin.program ? image_function_at(image_of(origin), origin.address) : NULL;
}

/* The function with this key, which is a copy of `model` if it is new. */
static const struct function *function_for(struct names *names, const void *key, size_t size,
					   struct function model)
{
	struct function **function = keyed_at(&names->functions, key, size);

	if (!*function) {
		model.name = must_asprintf("%s%s", model.name, model.inlined ? INLINED_SUFFIX : "");
		model.number = names->functions.latest;
		*function = must_calloc(1, sizeof(model));
		**function = model;
	}
	return *function;
}

const struct function *names_function(struct names *names, struct code_origin origin)
{
	const struct symbol *symbol = symbol_of(origin);
	struct function model = { .name = "(no symbol)" };

	if (symbol)
		model = (struct function){ .name = symbol->name,
					   .program = origin.program,
					   .symbol = symbol,
					   .section = origin.section };
	return function_for(names, &symbol, sizeof(const struct symbol *), model);
}

static const struct function *inlined_function(struct names *names, const struct program *program,
					       const char *name)
{
	struct function model = { .name = name, .program = program, .inlined = true };

	/* This key is longer than a symbol's, so the two kinds never collide. */
	names->key.size = 0;
	bytes_append(&names->key, &program, sizeof(const struct program *));
	bytes_append(&names->key, name, strlen(name) + 1);
	check_allocation(!names->key.failed);
	return function_for(names, names->key.data, names->key.size, model);
}

size_t names_inlined(struct names *names, struct code_origin origin,
		     const struct function *inlined[MAX_INLINE_DEPTH])
{
	const char *found[MAX_INLINE_DEPTH];
	size_t count = 0;

	if (origin.program)
		count = image_inlined_at(image_of(origin), origin.address, found, MAX_INLINE_DEPTH);
	for (size_t i = 0; i < count; i++)
		inlined[i] = inlined_function(names, origin.program, found[i]);
	return count;
}

bool names_line(struct code_origin origin, struct source_line *line)
{
	return origin.program && image_line_at(image_of(origin), origin.address, line);
}

bool origin_word(struct code_origin origin, uint32_t *word)
{
	uint32_t offset;

	if (!origin.program)
		return false;
	offset = origin.address - section_of(origin)->address;
	if (offset > section_of(origin)->size - 4)
		return false;
	*word = load_be32(section_of(origin)->bytes + offset);
	return true;
}

struct code_origin names_block(struct code_origin origin)
{
	const struct symbol *symbol = symbol_of(origin);
	struct code_origin at = origin;
	uint32_t start, word;

	if (!symbol)
		return origin;
	start = symbol->address;
	for (at.address = start;
	     at.address - symbol->address < symbol->size && origin_word(at, &word);
	     at.address += 4) {
		struct insn insn = decode(word);
		uint32_t target = at.address + insn.immediate;

		if (!insn_is_jump(&insn))
			continue;
		if (at.address + 8 > start && at.address + 8 <= origin.address)
			start = at.address + 8;
		if (insn_info(&insn)->format == FORMAT_N && target > start &&
		    target <= origin.address)
			start = target;
	}
	origin.address = start;
	return origin;
}
