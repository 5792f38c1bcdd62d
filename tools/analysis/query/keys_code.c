/* The keys that name the code which made an access. The names hold across rebuilds. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/analysis/query/scene.h"

int64_t function_value(struct scene *scene, struct access *access)
{
	const struct function *function = names_function(scene->names, access->origin);

	return vocabulary_learn(&scene->vocabularies[KEY_FUNCTION],
				function ? function->name : NULL);
}

int64_t block_value(struct scene *scene, struct access *access)
{
	struct vocabulary *blocks = &scene->vocabularies[KEY_BLOCK];
	struct origin start = access->origin;
	const struct function *function;

	/* Without an image, the block as it ran is all that is known. */
	if (start.program)
		start = names_block(start);
	else
		start.address -= 4 * access->insn;
	function = names_function(scene->names, start);
	if (!function || !function->symbol)
		return vocabulary_learn_format(blocks, "0x%08" PRIx32, start.address);
	return vocabulary_learn_format(blocks, "%s+0x%" PRIx32, function->name,
				       start.address - function->symbol->address);
}

/* The file's number above the line's. */
int64_t line_value(struct scene *scene, struct access *access)
{
	struct source_line line;
	uint32_t file;

	if (!names_line(access->origin, &line))
		return NO_VALUE;
	file = intern(&scene->files, line.file, strlen(line.file) + 1);
	scene->out_of_memory |= file == INTERN_FAILED;
	return file == INTERN_FAILED ? NO_VALUE : (int64_t)file << 32 | line.line;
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

int64_t line_settle(struct scene *scene, enum key_id id, int64_t value)
{
	const char **file;

	if (value == NO_VALUE)
		return vocabulary_learn(&scene->vocabularies[id], "(no line)");
	if (!scene->short_files)
		scene->short_files = calloc(scene->files.count, sizeof(*scene->short_files));
	if (!scene->short_files) {
		scene->out_of_memory = true;
		return NO_VALUE;
	}
	file = &scene->short_files[value >> 32];
	if (!*file)
		*file = shorten(&scene->files, (uint32_t)(value >> 32));
	return vocabulary_learn_format(&scene->vocabularies[id], "%s:%" PRIu32, *file,
				       (uint32_t)value);
}

int64_t context_value(struct scene *scene, struct access *access)
{
	(void)scene;
	return access->state.context;
}

int64_t context_settle(struct scene *scene, enum key_id id, int64_t value)
{
	char *path = tree_path(calls_tree(scene->calls), (uint32_t)value);
	int64_t name = vocabulary_learn(&scene->vocabularies[id], path);

	scene->out_of_memory |= !path;
	free(path);
	return name;
}
