/*
 * A block is matched by its instruction words. In order of preference: an exact match where an
 * image is expected to run or was found before; the only exact match in any image; a partial match
 * at an expected address, since programs patch themselves. Ties are broken by the other code on the
 * same page.
 */
#include "tools/analysis/replay/matcher.h"

#include "cpu/isa/decode.h"

enum {
	DISTINCTIVE_WORDS = 6, /* fewer match by chance, unless a function starts with them */
	MODE_FLAGS = BLOCK_SUPERVISOR | BLOCK_IMMU,
};

enum similarity { UNLIKE, PATCHED, SAME };

struct code_match {
	const struct trace_block *block;
	struct code_mapping preferred, best;
	enum similarity similarity;
	bool tied;
};

/* The mapping that last matched code on a page beyond doubt. */
struct page_owner {
	struct code_mapping mapping;
	uint64_t chunk; /* the number of the chunk in which the mapping last matched */
};

/* Where a pair of words occurs. */
struct index_entry {
	uint32_t hash;
	uint16_t program, section;
	uint32_t offset;
};

void matcher_free(struct matcher *matcher)
{
	keyed_free(&matcher->page_owners);
	vector_free(&matcher->index);
}

static bool is_searched(const struct program *program)
{
	return program->source != PROGRAM_SYSROOT && !program->was_refused && !program->only_lends;
}

/* A user process is not searched for: it runs where linked, and may share a kernel's routines. */
static bool is_process(const struct trace_block *block)
{
	return (block->flags & MODE_FLAGS) == BLOCK_IMMU;
}

static enum similarity compare(const struct trace_block *block, struct code_mapping mapping)
{
	const struct code_section *section = &mapping.program->sections[mapping.section];
	uint32_t offset = block->pc - mapping.shift - section->address;
	uint32_t equal = 0, different = 0;

	if (offset > section->size - 4)
		return UNLIKE;
	if (!fetched_words(block))
		return section->executable ? PATCHED : UNLIKE;
	/* A block may run on into the next section. */
	for (uint32_t i = 0; i < fetched_words(block) && offset <= section->size - 4; i++) {
		if (load_be32(section->bytes + offset) != block->words[i])
			different++;
		else if (block->words[i] != NOP_WORD)
			equal++;
		offset += 4;
	}
	if (!different)
		return SAME;
	return equal >= different ? PATCHED : UNLIKE;
}

bool matcher_fits(const struct trace_block *block, struct code_mapping mapping)
{
	return compare(block, mapping) >= (fetched_words(block) ? SAME : PATCHED);
}

static bool same_mapping(struct code_mapping a, struct code_mapping b)
{
	return a.program == b.program && a.section == b.section && a.shift == b.shift;
}

static bool is_code(struct code_mapping mapping)
{
	return mapping.program->sections[mapping.section].executable;
}

/* Keeps the better mapping. Code beats data, since a loader may hold its payload as data. */
static void consider(struct code_match *match, struct code_mapping mapping, enum similarity least)
{
	enum similarity similarity = compare(match->block, mapping);

	if (similarity < least || similarity < match->similarity ||
	    same_mapping(mapping, match->best))
		return;
	if (similarity == match->similarity && is_code(match->best) && !is_code(mapping))
		return;
	match->tied = similarity == match->similarity && is_code(match->best) == is_code(mapping);
	if (!match->tied || same_mapping(mapping, match->preferred))
		match->best = mapping;
	match->similarity = similarity;
}

static void consider_program(struct code_match *match, const struct program *program)
{
	const struct trace_block *block = match->block;

	for (uint32_t i = 0; i < program->section_count; i++) {
		const struct code_section *section = &program->sections[i];
		uint32_t loaded = section->load_address - section->address;

		consider(match, (struct code_mapping){ program, i, program->offset }, PATCHED);
		if (loaded && !(block->flags & BLOCK_IMMU))
			consider(match,
				 (struct code_mapping){ program, i, program->offset + loaded },
				 PATCHED);
		if (block->pc != block->physical_pc)
			consider(
				match,
				(struct code_mapping){ program, i, block->pc - block->physical_pc },
				SAME);
	}
}

static struct code_match best_match(const struct matcher *matcher, const struct trace_block *block,
				    struct code_mapping preferred)
{
	struct code_match match = { .block = block, .preferred = preferred };

	for (size_t i = 0; i < matcher->files->programs.count; i++)
		if (is_searched(matcher->files->programs.items[i]))
			consider_program(&match, matcher->files->programs.items[i]);
	if (match.similarity == SAME || is_process(block))
		return match;
	for (uint32_t i = 0; i < min_u64(matcher->copies_found, MAX_COPIES); i++)
		consider(&match, matcher->copies[i], fetched_words(block) ? SAME : PATCHED);
	return match;
}

static uint32_t hash_words(uint32_t first, uint32_t second)
{
	return first * 0x9e3779b1U + second;
}

/* A stable radix sort, since qsort takes a fifth of a second for a kernel's instructions. */
static void sort_by_hash(struct index_entry *entries, size_t count)
{
	struct index_entry *other = must_calloc(count, sizeof(*other));

	for (uint32_t shift = 0; shift < 32; shift += 8) {
		const struct index_entry *from = shift % 16 ? other : entries;
		struct index_entry *to = shift % 16 ? entries : other;
		size_t starts[UINT8_MAX + 2] = { 0 };

		for (size_t i = 0; i < count; i++)
			starts[(uint8_t)(from[i].hash >> shift) + 1]++;
		for (size_t digit = 1; digit <= UINT8_MAX; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			to[starts[(uint8_t)(from[i].hash >> shift)]++] = from[i];
	}
	free(other);
}

static void index_program(struct matcher *matcher, const struct program *program)
{
	for (uint32_t i = 0; i < min_u64(program->section_count, UINT16_MAX); i++) {
		const struct code_section *section = &program->sections[i];

		for (uint32_t at = 0; section->executable && section->size - at >= 8; at += 4) {
			const uint8_t *words = section->bytes + at;
			struct index_entry entry = { hash_words(load_be32(words),
								load_be32(words + 4)),
						     (uint16_t)program->number, (uint16_t)i, at };

			must_push(&matcher->index, entry);
		}
	}
}

static void build_index(struct matcher *matcher)
{
	for (size_t i = 0; i < matcher->files->programs.count; i++)
		if (is_searched(matcher->files->programs.items[i]))
			index_program(matcher, matcher->files->programs.items[i]);
	sort_by_hash(matcher->index.items, matcher->index.count);
}

static size_t first_with_hash(const struct index_entry *index, size_t count, uint32_t hash)
{
	size_t low = 0;

	while (count) {
		size_t half = count / 2;
		bool later = index[low + half].hash < hash;

		low += later ? half + 1 : 0;
		count = later ? count - half - 1 : half;
	}
	return low;
}

static bool is_distinctive(const struct trace_block *block, struct code_mapping mapping)
{
	uint32_t address = block->pc - mapping.shift;
	const struct symbol *symbol = image_symbol_at(mapping.program->image, address);

	return fetched_words(block) >= DISTINCTIVE_WORDS || (symbol && symbol->address == address);
}

static void search(struct matcher *matcher, const struct trace_block *block)
{
	struct code_match match = { .block = block };
	uint32_t hash = hash_words(block->words[0], block->words[1]);
	const struct index_entry *index;
	size_t count;

	if (!matcher->index.count)
		build_index(matcher);
	index = matcher->index.items;
	count = matcher->index.count;
	for (size_t i = first_with_hash(index, count, hash);
	     i < count && index[i].hash == hash && !match.tied; i++) {
		const struct program *program = files_program(matcher->files, index[i].program);
		uint32_t address = program->sections[index[i].section].address + index[i].offset;
		struct code_mapping mapping = { program, index[i].section, block->pc - address };

		if (is_searched(program) && is_distinctive(block, mapping))
			consider(&match, mapping, SAME);
	}
	if (match.similarity == SAME && !match.tied)
		matcher->copies[matcher->copies_found++ % MAX_COPIES] = match.best;
}

/* The owner of the block's page. A fetch that faulted has no physical page to look up. */
static struct page_owner *owner_of(struct matcher *matcher, const struct trace_block *block,
				   bool physical)
{
	uint32_t key[] = { block->pc >> PAGE_BITS, block->flags & MODE_FLAGS,
			   physical ? block->physical_pc >> PAGE_BITS : UINT32_MAX };

	return keyed_at(&matcher->page_owners, key, sizeof(key));
}

static void claim_page(struct matcher *matcher, const struct code_match *match, bool even_if_seen)
{
	if (match->similarity != SAME || match->tied)
		return;
	for (int physical = 0; physical < 2; physical++) {
		struct page_owner *owner = owner_of(matcher, match->block, physical);

		if (even_if_seen || owner->chunk != matcher->chunks)
			*owner = (struct page_owner){ match->best, matcher->chunks };
	}
}

/* Finds copies and page owners ahead of any decision, so that earlier blocks benefit too. */
void matcher_look_ahead(struct matcher *matcher, const struct trace_block *block)
{
	struct code_match match = best_match(matcher, block, (struct code_mapping){ 0 });

	if (match.similarity != SAME && fetched_words(block) >= 2 && !is_process(block)) {
		search(matcher, block);
		match = best_match(matcher, block, (struct code_mapping){ 0 });
	}
	claim_page(matcher, &match, false);
}

struct code_source matcher_source(struct matcher *matcher, const struct trace_block *block)
{
	const struct page_owner *owner = owner_of(matcher, block, fetched_words(block) != 0);
	struct code_match match = best_match(matcher, block, owner->mapping);

	claim_page(matcher, &match, true);
	if (!match.best.program)
		return (struct code_source){ 0 };
	return (struct code_source){ .program = match.best.program->number + 1,
				     .section = match.best.section,
				     .bias = match.best.shift };
}

void matcher_begin_chunk(struct matcher *matcher)
{
	matcher->chunks++;
}
