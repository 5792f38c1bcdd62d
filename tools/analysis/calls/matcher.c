/*
 * In order of trust, a block comes from: a place where an image is expected to run, or was found
 * before, and has the same words; the only place in any image with those words; an expected
 * place with most of the words, since programs patch themselves. Between equals, the other code
 * on the same page decides.
 */
#include "tools/analysis/calls/matcher.h"

#include <stdlib.h>

enum {
	NOP = 0x15000000,
	TELLING_WORDS = 6, /* fewer may be anybody's, unless a function starts with them */
	PLACE_FLAGS = BLOCK_SUPERVISOR | BLOCK_IMMU,
};

enum likeness { UNLIKE, PATCHED, SAME };

struct verdict {
	const struct trace_block *block;
	struct placement favourite, best;
	enum likeness likeness;
	bool tied;
};

struct page_owner {
	struct placement placement;
	uint64_t chunk; /* in which it was last seen */
};

struct decision {
	bool is_made;
	struct origin origin;
};

struct index_entry {
	uint32_t hash;
	uint16_t program, section;
	uint32_t offset;
};

void matcher_free(struct matcher *matcher)
{
	keyed_list_clear(&matcher->page_owners);
	keyed_list_clear(&matcher->decisions);
	bytes_free(&matcher->index);
}

static uint32_t fetched_words(const struct trace_block *block)
{
	return block->insn_count - !!(block->flags & BLOCK_FETCH_FAULT);
}

/* A process runs where it was linked, and shares library routines with its kernel. */
static bool is_process(const struct trace_block *block)
{
	return (block->flags & PLACE_FLAGS) == BLOCK_IMMU;
}

static enum likeness compare(const struct trace_block *block, struct placement placement)
{
	const struct code_section *section = &placement.program->sections[placement.section];
	uint32_t offset = block->pc - placement.shift - section->address;
	uint32_t equal = 0, different = 0;

	if (offset > section->size - 4)
		return UNLIKE;
	if (!fetched_words(block))
		return section->executable ? PATCHED : UNLIKE;
	/* A block may run on into the next section. */
	for (uint32_t i = 0; i < fetched_words(block) && offset <= section->size - 4; i++) {
		if (load_be32(section->bytes + offset) != block->words[i])
			different++;
		else if (block->words[i] != NOP)
			equal++;
		offset += 4;
	}
	if (!different)
		return SAME;
	return equal >= different ? PATCHED : UNLIKE;
}

static bool same_placement(struct placement a, struct placement b)
{
	return a.program == b.program && a.section == b.section && a.shift == b.shift;
}

static bool is_code(struct placement placement)
{
	return placement.program->sections[placement.section].executable;
}

/* A loader may hold its payload as data, and then the payload's own image knows it better. */
static void consider(struct verdict *verdict, struct placement placement, enum likeness least)
{
	enum likeness likeness = compare(verdict->block, placement);

	if (likeness < least || likeness < verdict->likeness ||
	    same_placement(placement, verdict->best))
		return;
	if (likeness == verdict->likeness && is_code(verdict->best) && !is_code(placement))
		return;
	verdict->tied =
		likeness == verdict->likeness && is_code(verdict->best) == is_code(placement);
	if (!verdict->tied || same_placement(placement, verdict->favourite))
		verdict->best = placement;
	verdict->likeness = likeness;
}

static void consider_program(struct verdict *verdict, const struct program *program)
{
	const struct trace_block *block = verdict->block;

	for (uint32_t i = 0; i < program->section_count; i++) {
		const struct code_section *section = &program->sections[i];
		uint32_t loaded = section->load_address - section->address;

		consider(verdict, (struct placement){ program, i, program->offset }, PATCHED);
		if (loaded && !(block->flags & BLOCK_IMMU))
			consider(verdict,
				 (struct placement){ program, i, program->offset + loaded },
				 PATCHED);
		if (block->pc != block->physical_pc)
			consider(verdict,
				 (struct placement){ program, i, block->pc - block->physical_pc },
				 SAME);
	}
}

static struct verdict judge(const struct matcher *matcher, const struct trace_block *block,
			    struct placement favourite)
{
	struct verdict verdict = { .block = block, .favourite = favourite };

	for (uint32_t i = 0; i < matcher->program_count; i++)
		consider_program(&verdict, &matcher->programs[i]);
	if (verdict.likeness == SAME || is_process(block))
		return verdict;
	for (uint32_t i = 0; i < min_u64(matcher->copies_found, MAX_COPIES); i++)
		consider(&verdict, matcher->copies[i], fetched_words(block) ? SAME : PATCHED);
	return verdict;
}

static uint32_t hash_words(uint32_t first, uint32_t second)
{
	return first * 0x9e3779b1U + second;
}

static int by_hash(const void *left, const void *right)
{
	const struct index_entry *a = left, *b = right;

	return (a->hash > b->hash) - (a->hash < b->hash);
}

static void index_program(struct bytes *index, const struct program *program)
{
	for (uint32_t i = 0; i < min_u64(program->section_count, UINT16_MAX); i++) {
		const struct code_section *section = &program->sections[i];

		for (uint32_t at = 0; section->executable && section->size - at >= 8; at += 4) {
			const uint8_t *words = section->bytes + at;
			struct index_entry entry = { hash_words(load_be32(words),
								load_be32(words + 4)),
						     (uint16_t)program->number, (uint16_t)i, at };

			bytes_append(index, &entry, sizeof(entry));
		}
	}
}

static const struct index_entry *index_of(struct matcher *matcher, size_t *count)
{
	struct bytes *index = &matcher->index;
	bool is_new = !index->size;

	for (uint32_t i = 0; is_new && i < matcher->program_count; i++)
		index_program(index, &matcher->programs[i]);
	*count = index->size / sizeof(struct index_entry);
	if (is_new && *count)
		qsort(index->data, *count, sizeof(struct index_entry), by_hash);
	matcher->failed |= index->failed;
	return (const void *)index->data;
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

static bool is_telling(const struct trace_block *block, struct placement placement)
{
	uint32_t address = block->pc - placement.shift;
	const struct symbol *symbol = image_symbol_at(placement.program->image, address);

	return fetched_words(block) >= TELLING_WORDS || (symbol && symbol->address == address);
}

static void search(struct matcher *matcher, const struct trace_block *block)
{
	struct verdict verdict = { .block = block };
	uint32_t hash = hash_words(block->words[0], block->words[1]);
	size_t count;
	const struct index_entry *index = index_of(matcher, &count);

	for (size_t i = first_with_hash(index, count, hash);
	     i < count && index[i].hash == hash && !verdict.tied; i++) {
		const struct program *program = &matcher->programs[index[i].program];
		uint32_t address = program->sections[index[i].section].address + index[i].offset;
		struct placement placement = { program, index[i].section, block->pc - address };

		if (is_telling(block, placement))
			consider(&verdict, placement, SAME);
	}
	if (verdict.likeness == SAME && !verdict.tied)
		matcher->copies[matcher->copies_found++ % MAX_COPIES] = verdict.best;
}

/* A fetch that faulted has only its virtual page to go by. NULL without memory. */
static struct page_owner *owner_of(struct matcher *matcher, const struct trace_block *block,
				   bool physical)
{
	uint32_t key[] = { block->pc >> PAGE_BITS, block->flags & PLACE_FLAGS,
			   physical ? block->physical_pc >> PAGE_BITS : UINT32_MAX };
	struct page_owner *owner =
		keyed_item(&matcher->page_owners, key, sizeof(key), sizeof(*owner));

	matcher->failed |= !owner;
	return owner;
}

static void claim_page(struct matcher *matcher, const struct verdict *verdict, bool even_if_seen)
{
	if (verdict->likeness != SAME || verdict->tied)
		return;
	for (int physical = 0; physical < 2; physical++) {
		struct page_owner *owner = owner_of(matcher, verdict->block, physical);

		if (owner && (even_if_seen || owner->chunk != matcher->chunks))
			*owner = (struct page_owner){ verdict->best, matcher->chunks };
	}
}

/* What later code tells about a page or a copy holds for the first code there too. */
static void look_ahead(struct matcher *matcher, const struct trace_block *block)
{
	struct verdict verdict = judge(matcher, block, (struct placement){ 0 });

	if (verdict.likeness != SAME && fetched_words(block) >= 2 && !is_process(block)) {
		search(matcher, block);
		verdict = judge(matcher, block, (struct placement){ 0 });
	}
	claim_page(matcher, &verdict, false);
}

static struct origin decide(struct matcher *matcher, const struct trace_block *block)
{
	const struct page_owner *owner = owner_of(matcher, block, fetched_words(block) != 0);
	struct verdict verdict =
		judge(matcher, block, owner ? owner->placement : (struct placement){ 0 });

	claim_page(matcher, &verdict, true);
	return (struct origin){ verdict.best.program, block->pc - verdict.best.shift,
				verdict.best.section };
}

/* Remembered for the chunk, so that all who ask get one answer. */
struct origin matcher_origin(struct matcher *matcher, const struct trace_block *block)
{
	enum { HEAD = 3 };
	uint32_t key[HEAD + BLOCK_MAX_INSNS];
	struct decision *decision;

	key[0] = block->pc;
	key[1] = block->physical_pc;
	key[2] = block->flags;
	memcpy(key + HEAD, block->words, block->insn_count * sizeof(*key));
	decision = keyed_item(&matcher->decisions, key, (HEAD + block->insn_count) * sizeof(*key),
			      sizeof(*decision));
	matcher->failed |= !decision;
	if (!decision)
		return (struct origin){ .address = block->pc };
	if (!decision->is_made)
		*decision = (struct decision){ true, decide(matcher, block) };
	return decision->origin;
}

void matcher_see_chunk(struct matcher *matcher, const struct chunk *chunk)
{
	matcher->chunks++;
	keyed_list_clear(&matcher->decisions);
	for (uint32_t i = 0; i < chunk->code_count; i++)
		look_ahead(matcher, &chunk->codes[i].block);
	for (uint32_t i = 0; i < chunk->code_count; i++)
		matcher_origin(matcher, &chunk->codes[i].block);
}
