#include "tools/analysis/calls/names.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>

#include "cpu/isa/decode.h"
#include "tools/analysis/common/keyed_vector.h"

enum { RECENT_CALLS = 1 << 14 };

/* Saves finding an inlined call's function by its names. */
struct recent_call {
	uint32_t identity;
	const struct function *function;
};

struct names {
	const struct replay *replay;
	KEYED_VECTOR(host_date) dates;		       /* by program, for names_source_search */
	KEYED_VECTOR(struct function *) functions;     /* by symbol, or program, name and file */
	KEYED_VECTOR(struct function *) first_inlined; /* by program and source name */
	struct intern_table texts;
	struct bytes key; /* a buffer for an inlined function's key */
	struct recent_call recent_calls[RECENT_CALLS];
};

bool function_is_named(const struct function *function, const char *name)
{
	if (strcmp(function->name, name) == 0)
		return true;
	if (function->symbol)
		return symbol_is_named(function->symbol, name);
	return function->inlined && image_name_matches(function->program->image,
						       function->source_name, function->file, name);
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
	return files_program(names->replay->images.files, number);
}

static void close_tracker(void *self)
{
	struct names *names = self;

	for (uint32_t i = 0; i < names_function_count(names); i++)
		free(names->functions.items[i]);
	keyed_free(&names->first_inlined);
	intern_clear(&names->texts);
	keyed_free(&names->dates);
	keyed_free(&names->functions);
	bytes_free(&names->key);
}

static bool open_tracker(void *self, struct replay *replay, struct error *err)
{
	struct names *names = self;

	names->replay = replay;
	return replay_need_sources(replay, SOURCES_OF_CODE, err);
}

const struct tracker_type names_tracker = {
	.size = sizeof(struct names),
	.open = open_tracker,
	.close = close_tracker,
};

/* The recorded program is dated by its file, here or beside the recording, or by the recording. */
static host_date date_of_program(const struct recording *recording, const struct program *program)
{
	host_date date = DATE_UNKNOWN;
	char path[PATH_MAX];

	if (program->source != PROGRAM_LOADED) {
		build_time_see_file(&date, program->image, program->path);
		return date;
	}
	snprintf(path, sizeof(path), "%s", recording->name);
	date = date_of_file(fileno(recording->stream));
	build_time_search(&date, program->image, ".", program->name);
	build_time_search(&date, program->image, dirname(path), program->name);
	return date;
}

struct source_search names_source_search(struct names *names, const struct program *program,
					 const char *folder)
{
	size_t dated = names->dates.count;
	host_date *date = keyed_at(&names->dates, &program->number, sizeof(program->number));

	if (names->dates.count != dated)
		*date = date_of_program(names->replay->recording, program);
	return (struct source_search){ program->image, program->name, *date, folder, false };
}

struct code_origin names_origin(struct names *names, const struct trace_block *block)
{
	struct code_source source = source_of(names->replay->sources, block->flags);

	return (struct code_origin){ source.program ? names_program(names, source.program - 1)
						    : NULL,
				     block->pc - source.bias, source.section };
}

struct code_origin names_origin_in(struct names *names, uint32_t process, uint32_t address)
{
	struct linked_address linked = images_at(&names->replay->images, process, address, NULL);
	const struct program *program = linked.program;

	for (uint32_t i = 0; program && i < program->section_count; i++)
		if (linked.address - program->sections[i].address < program->sections[i].size &&
		    !program->sections[i].overlaid)
			return (struct code_origin){ program, linked.address, i };
	return (struct code_origin){ .address = address };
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
static struct function *function_for(struct names *names, const void *key, size_t size,
				     struct function model)
{
	struct function **function = keyed_at(&names->functions, key, size);

	if (!*function) {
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

/* The other keys of functions start with a pointer, and a null one is the whole key. */
struct entry_key {
	uint32_t zeros[2];
	uint32_t program, section, address;
};

static struct entry_key entry_key_of(struct code_origin origin)
{
	return (struct entry_key){ { 0 },
				   origin.program ? origin.program->number : UINT32_MAX,
				   origin.section,
				   origin.address };
}

const struct function *names_function_entered_at(struct names *names, struct code_origin origin)
{
	struct entry_key key = entry_key_of(origin);
	char name[sizeof("0x12345678")];

	snprintf(name, sizeof(name), "0x%08" PRIx32, origin.address);
	return function_for(names, &key, sizeof(key),
			    (struct function){ .name = must_intern_text(&names->texts, name),
					       .program = origin.program,
					       .section = origin.section });
}

const struct function *names_find_entered(const struct names *names, struct code_origin origin)
{
	struct entry_key key = entry_key_of(origin);
	uint32_t number = intern_find(&names->functions.keys, &key, sizeof(key));

	return number == INTERN_FAILED ? NULL : names->functions.items[number];
}

static void name_inlined(struct names *names, struct function *function, bool with_file)
{
	const char *file = with_file && function->file ? function->file : "";
	char *name = must_asprintf("%s%s%s" INLINED_SUFFIX, file, *file ? ":" : "",
				   function->source_name);

	function->name = must_intern_text(&names->texts, name);
	free(name);
}

/* Inlined functions of one name get their files' names as soon as a second one is met. */
static const struct function *inlined_function(struct names *names, const struct program *program,
					       const struct inlined_call *call)
{
	struct function model = { .program = program,
				  .source_name = call->function,
				  .file = call->file,
				  .inlined = true };
	struct function *function, **first;
	size_t without_file;

	/* This key is longer than a symbol's, so the two kinds never collide. */
	names->key.size = 0;
	bytes_append(&names->key, &program, sizeof(const struct program *));
	bytes_append(&names->key, call->function, strlen(call->function) + 1);
	without_file = names->key.size;
	if (call->file)
		bytes_append(&names->key, call->file, strlen(call->file));
	check_allocation(!names->key.failed);
	function = function_for(names, names->key.data, names->key.size, model);
	if (function->name)
		return function;
	first = keyed_at(&names->first_inlined, names->key.data, without_file);
	name_inlined(names, function, *first);
	if (*first)
		name_inlined(names, *first, true);
	else
		*first = function;
	return function;
}

size_t names_inlined(struct names *names, struct code_origin origin,
		     const struct function *inlined[MAX_INLINE_DEPTH])
{
	struct inlined_call calls[MAX_INLINE_DEPTH];
	size_t count = 0;

	if (origin.program)
		count = image_inlined_calls(image_of(origin), origin.address, calls,
					    MAX_INLINE_DEPTH);
	for (size_t i = 0; i < count; i++) {
		struct recent_call *recent = &names->recent_calls[calls[i].identity % RECENT_CALLS];

		if (recent->identity != calls[i].identity ||
		    recent->function->program != origin.program)
			*recent = (struct recent_call){ calls[i].identity,
							inlined_function(names, origin.program,
									 &calls[i]) };
		inlined[i] = recent->function;
	}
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
