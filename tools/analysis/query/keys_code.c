/* The keys that name the code which made an access. The names stay the same across rebuilds. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/analysis/common/alloc.h"
#include "tools/analysis/query/key_env.h"
#include "tools/analysis/replay/linked.h"

int64_t image_value(struct key_env *env, struct access *access)
{
	const char *name = replay_image_name(env->replay, access->block->flags);

	return dictionary_add(&env->dictionaries[KEY_IMAGE], name ? name : "(none)");
}

static int64_t value_of_function(struct key_env *env, const struct function *function)
{
	return dictionary_add_symbol(&env->dictionaries[KEY_FUNCTION], function->name,
				     function->symbol);
}

int64_t function_value(struct key_env *env, struct access *access)
{
	const struct function *function = names_function(env->names, access->origin);

	return env->names_by_entry && !function->symbol ? NO_VALUE
							: value_of_function(env, function);
}

int64_t entered_function_value(struct key_env *env, const struct access *access)
{
	const struct function *function =
		tree_context(calls_tree(env->calls), access->state.context)->function;

	return value_of_function(
		env, function ? function : names_function(env->names, (struct code_origin){ 0 }));
}

int64_t block_value(struct key_env *env, struct access *access)
{
	struct dictionary *blocks = &env->dictionaries[KEY_BLOCK];
	struct code_origin start = access->origin;
	const struct function *function;
	int64_t number;
	char *name;

	/* Without an image, the block as it ran is all that is known. */
	if (start.program)
		start = names_block(start);
	else
		start.address -= 4 * access->insn;
	function = names_function(env->names, start);
	if (!function || !function->symbol)
		return dictionary_add_format(blocks, "0x%08" PRIx32, start.address);
	name = must_asprintf("%s+0x%" PRIx32, function->name,
			     start.address - function->symbol->address);
	number = dictionary_add_symbol(blocks, name, NULL);
	free(name);
	return number;
}

/* The provisional value has the file's number in its upper half, and the line in its lower. */
int64_t line_value(struct key_env *env, struct access *access)
{
	struct source_line line;
	uint32_t file;

	if (!names_line(access->origin, &line))
		return NO_VALUE;
	file = must_intern(&env->files, line.file, strlen(line.file) + 1);
	return (int64_t)file << 32 | line.line;
}

/* The file's name with as few of its folders as tell it from the other files. */
static const char *shorten(const struct intern_table *files, uint32_t file)
{
	const char *path = intern_data(files, file);
	size_t length = intern_size(files, file) - 1;
	size_t start = length;

	for (uint32_t i = 0; i < files->count; i++) {
		const char *other = intern_data(files, i);
		size_t at = length, other_at = intern_size(files, i) - 1;

		while (i != file && at && other_at && path[at - 1] == other[other_at - 1])
			at--, other_at--;
		if (at && (at == length || !other_at || memchr(path + at, '/', length - at)))
			start = min_u64(start, at - 1);
	}
	while (start && path[start - 1] != '/')
		start--;
	return path + start;
}

int64_t line_finalize(struct key_env *env, enum key_id id, int64_t value)
{
	const char **file;

	if (value == NO_VALUE)
		return dictionary_add(&env->dictionaries[id], "(no line)");
	if (!env->short_files)
		env->short_files = must_calloc(env->files.count, sizeof(*env->short_files));
	file = &env->short_files[value >> 32];
	if (!*file)
		*file = shorten(&env->files, (uint32_t)(value >> 32));
	return dictionary_add_format(&env->dictionaries[id], "%s:%" PRIu32, *file, (uint32_t)value);
}

int64_t context_value(struct key_env *env, struct access *access)
{
	(void)env;
	return access->state.context;
}

int64_t context_finalize(struct key_env *env, enum key_id id, int64_t value)
{
	char *path = tree_path(calls_tree(env->calls), (uint32_t)value);
	int64_t name = dictionary_add(&env->dictionaries[id], path);

	free(path);
	return name;
}

static int64_t inside_bits_of(struct dictionary *names, const struct function *function)
{
	int64_t bits = 0;

	if (!function || function->inlined)
		return 0;
	for (uint32_t i = 0; i < min_u64(names->known.count, MAX_INSIDE_NAMES); i++)
		if (function_is_named(function, dictionary_name(names, i))) {
			names->known.items[i] = true;
			bits |= INT64_C(1) << i;
		}
	return bits;
}

/* A context has a higher number than its parent, so the values can be made in order. */
int64_t inside_value(struct key_env *env, struct access *access)
{
	while (env->inside.count <= access->state.context) {
		const struct context *context =
			tree_context(calls_tree(env->calls), (uint32_t)env->inside.count);
		int64_t bits = inside_bits_of(&env->dictionaries[KEY_INSIDE], context->function);

		if (env->inside.count != CONTEXT_ROOT)
			bits |= env->inside.items[context->parent];
		must_push(&env->inside, bits);
	}
	return env->inside.items[access->state.context];
}
