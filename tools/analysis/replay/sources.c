#include "tools/analysis/replay/sources.h"

#define UNSET UINT32_MAX

/* A duplicate of a code or of a variant. */
struct copy_key {
	uint32_t original, source;
};

void sources_open(struct sources *sources, struct guest_files *files)
{
	sources->files = files;
	sources->matcher.files = files;
	sources->mapped.images.files = files;
}

void sources_free(struct sources *sources)
{
	intern_clear(&sources->table);
	vector_free(&sources->aliases);
	matcher_free(&sources->matcher);
	mapped_code_free(&sources->mapped);
	overlay_tracker_free(&sources->overlays);
	vector_free(&sources->changes);
	vector_free(&sources->overlay_changes);
	vector_free(&sources->matched);
	vector_free(&sources->code_sources);
	vector_free(&sources->shown_as);
	intern_clear(&sources->variant_copies);
	vector_free(&sources->codes);
	vector_free(&sources->variants);
}

static uint32_t number_source(struct sources *sources, struct code_source source)
{
	struct program *program =
		source.program ? sources->files->programs.items[source.program - 1] : NULL;

	if (program && !source.file && source.bias == program->offset)
		program->ran_in_place = true;
	return must_intern(&sources->table, &source, sizeof(source));
}

static uint32_t code_of(const struct chunk *chunk, uint32_t variant)
{
	return (uint32_t)(chunk->variants[variant].code - chunk->codes);
}

static void set_source(struct trace_block *block, uint32_t number)
{
	block->flags = block->flags % (1U << SOURCE_SHIFT) | number << SOURCE_SHIFT;
}

/* Matches the words of the codes that have not run in a mapping. */
static void match_codes(struct sources *sources, const struct chunk *chunk)
{
	struct code_source *matched;

	sources->matched.count = 0;
	must_extend(&sources->matched, chunk->code_count);
	matched = sources->matched.items;
	for (size_t i = 0; i < sources->changes.count; i++)
		matched[code_of(chunk, sources->changes.items[i].variant)].file = UNSET;
	matcher_begin_chunk(&sources->matcher);
	for (uint32_t i = 0; i < chunk->code_count; i++)
		if (!matched[i].file)
			matcher_look_ahead(&sources->matcher, &chunk->codes[i].block);
	for (uint32_t i = 0; i < chunk->code_count; i++)
		matched[i] = matched[i].file
				     ? (struct code_source){ 0 }
				     : matcher_source(&sources->matcher, &chunk->codes[i].block);
}

static int by_step(const void *left, const void *right)
{
	const struct source_change *a = left, *b = right;

	return (a->step > b->step) - (a->step < b->step);
}

/* A code keeps its first source. For any other, the variant is shown as a duplicate. */
static void apply_change(struct sources *sources, const struct chunk *chunk,
			 const struct source_change *change)
{
	struct copy_key key = { change->variant, number_source(sources, change->source) };
	uint32_t *own = &sources->code_sources.items[code_of(chunk, change->variant)];
	uint32_t *shown_as = &sources->shown_as.items[change->variant], alias = change->variant;

	if (*own == UNSET)
		*own = key.source;
	if (*own != key.source)
		alias = chunk->variant_count +
			must_intern(&sources->variant_copies, &key, sizeof(key));
	if (alias != *shown_as)
		must_push(&sources->aliases,
			  (struct variant_alias){ change->step, change->variant, alias });
	*shown_as = alias;
}

static void apply_changes(struct sources *sources, struct chunk *chunk)
{
	must_reserve(&sources->code_sources, chunk->code_count);
	must_reserve(&sources->shown_as, chunk->variant_count);
	for (uint32_t i = 0; i < chunk->code_count; i++)
		sources->code_sources.items[i] = UNSET;
	for (uint32_t i = 0; i < chunk->variant_count; i++)
		sources->shown_as.items[i] = i;
	for (size_t i = 0; i < sources->changes.count; i++)
		apply_change(sources, chunk, &sources->changes.items[i]);
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		uint32_t own = sources->code_sources.items[i];

		set_source(&chunk->codes[i].block,
			   own == UNSET ? number_source(sources, sources->matched.items[i]) : own);
	}
}

/* A duplicate's executions are still read from the table of its original. */
static void add_duplicates(struct sources *sources, struct chunk *chunk)
{
	uint32_t count = sources->variant_copies.count;
	struct intern_table code_copies = { 0 };
	struct chunk_variant *variants;
	struct chunk_code *codes;

	must_reserve(&sources->codes, (size_t)chunk->code_count + count);
	must_reserve(&sources->variants, (size_t)chunk->variant_count + count);
	codes = memcpy(sources->codes.items, chunk->codes, chunk->code_count * sizeof(*codes));
	variants = sources->variants.items;
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		variants[i] = chunk->variants[i];
		variants[i].code = &codes[code_of(chunk, i)];
	}
	for (uint32_t i = 0; i < count; i++) {
		const struct copy_key *copy = intern_data(&sources->variant_copies, i);
		struct copy_key key = { code_of(chunk, copy->original), copy->source };
		struct chunk_code *code =
			&codes[chunk->code_count + must_intern(&code_copies, &key, sizeof(key))];

		*code = codes[key.original];
		set_source(&code->block, key.source);
		variants[chunk->variant_count + i] = variants[copy->original];
		variants[chunk->variant_count + i].code = code;
	}
	chunk->codes = codes;
	chunk->variants = variants;
	chunk->code_count += code_copies.count;
	chunk->variant_count += count;
	intern_clear(&code_copies);
}

bool sources_find(struct sources *sources, struct chunk *chunk, bool in_mappings, struct error *err)
{
	intern_clear(&sources->table);
	intern_clear(&sources->variant_copies);
	sources->aliases.count = sources->changes.count = sources->overlay_changes.count = 0;
	number_source(sources, (struct code_source){ 0 });
	if (in_mappings)
		mapped_code_find(&sources->mapped, chunk, &sources->changes);
	match_codes(sources, chunk);
	overlays_find(&sources->overlays, sources->files, chunk, sources->matched.items,
		      &sources->overlay_changes);
	for (size_t i = 0; i < sources->overlay_changes.count; i++)
		must_push(&sources->changes, sources->overlay_changes.items[i]);
	if (sources->overlay_changes.count)
		vector_sort(&sources->changes, by_step);
	apply_changes(sources, chunk);
	if (sources->variant_copies.count)
		add_duplicates(sources, chunk);
	if (sources->table.count > MAX_SOURCES)
		return fail(err, "code runs from more than %d places within one chunk",
			    MAX_SOURCES);
	return files_check(sources->files, err);
}
