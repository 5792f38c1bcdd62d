#include "support/trace/recorder/tags.h"

#include "support/trace/block.h"
#include "support/trace/raw.h"
#include "support/trace/values.h"

enum { OVERHEAD_BYTES = 112 };

/* Only the used part of a key's array is interned. */
struct code_key {
	uint32_t pc, physical_pc, flags, insn_count;
	uint32_t words[BLOCK_MAX_INSNS + BLOCK_MAX_INSNS / 4]; /* followed by the access bytes */
};

struct variant_key {
	uint32_t code, charge_count;
	struct charge charges[BLOCK_MAX_CHARGES];
};

static uint32_t intern_code(struct tag_table *tags, const struct trace_block *block)
{
	size_t count = block->insn_count;
	struct code_key key;

	key.pc = block->pc;
	key.physical_pc = block->physical_pc;
	key.flags = block->flags;
	key.insn_count = block->insn_count;
	memcpy(key.words, block->words, count * sizeof(uint32_t));
	memcpy(key.words + count, block->accesses, count);
	return intern(&tags->codes, &key,
		      offsetof(struct code_key, words) + count * (sizeof(uint32_t) + 1));
}

static uint32_t intern_variant(struct tag_table *tags, const struct trace_block *block,
			       uint32_t code)
{
	size_t size = block->charge_count * sizeof(struct charge);
	struct variant_key key;

	key.code = code;
	key.charge_count = block->charge_count;
	if (size)
		memcpy(key.charges, block->charges, size);
	return intern(&tags->variants, &key, offsetof(struct variant_key, charges) + size);
}

/* The words that the block takes in the raw trace. They are counted once for each code. */
static uint32_t length_of(struct tag_table *tags, const struct trace_block *block, uint32_t code)
{
	uint8_t length;

	if (code < tags->lengths.count)
		return tags->lengths.items[code];
	length = (uint8_t)(1 + trace_block_access_count(block) + trace_block_value_count(block));
	if (code == tags->lengths.count)
		(void)vector_push(&tags->lengths, length);
	return length;
}

/* Leaves out the words and accesses, which the address nearly always decides. */
static uint32_t quick_hash(const struct trace_block *block)
{
	uint32_t hash = block->physical_pc + (block->insn_count << 24) + block->flags;

	for (uint32_t i = 0; i < block->charge_count; i++) {
		const struct charge *charge = &block->charges[i];

		hash = 33 * hash + (charge->amount << 12 | charge->what << 6 | charge->insn);
	}
	return hash * 0x9e3779b1U;
}

static bool is_code(const struct code_key *code, const struct trace_block *block)
{
	const uint8_t *accesses = (const uint8_t *)(code->words + code->insn_count);
	uint32_t differences = 0;

	if (code->pc != block->pc || code->physical_pc != block->physical_pc ||
	    code->flags != block->flags || code->insn_count != block->insn_count)
		return false;
	for (uint32_t i = 0; i < block->insn_count; i++)
		differences |= (code->words[i] ^ block->words[i]) |
			       (uint32_t)(accesses[i] ^ block->accesses[i]);
	return !differences;
}

static bool has_charges(const struct variant_key *variant, const struct trace_block *block)
{
	return variant->charge_count == block->charge_count &&
	       (!block->charge_count || memcmp(variant->charges, block->charges,
					       block->charge_count * sizeof(struct charge)) == 0);
}

uint32_t tags_find_recent(const struct tag_table *tags, const struct trace_block *block)
{
	uint32_t hash = quick_hash(block);
	const struct recent_tag *recent = &tags->recent[hash >> (32 - RECENT_TAG_BITS)];

	return recent->code && recent->hash == hash && is_code(recent->code, block) &&
			       has_charges(recent->variant, block)
		       ? recent->tag
		       : 0;
}

bool tags_define(struct tag_table *tags, const struct trace_block *block, uint32_t *tag)
{
	uint32_t code = intern_code(tags, block);
	uint32_t variant = code == INTERN_FAILED ? code : intern_variant(tags, block, code);
	bool defined = variant < TAG_MAX_INDEX;
	uint32_t hash = quick_hash(block);

	*tag = (defined ? variant + 1 : 1) << TAG_LENGTH_BITS | length_of(tags, block, code);
	if (defined)
		tags->recent[hash >> (32 - RECENT_TAG_BITS)] =
			(struct recent_tag){ intern_data(&tags->codes, code),
					     intern_data(&tags->variants, variant), hash, *tag };
	return defined;
}

static struct trace_block describe(const struct tag_table *tags, uint32_t number)
{
	const struct variant_key *variant = intern_data(&tags->variants, number);
	const struct code_key *code = intern_data(&tags->codes, variant->code);

	return (struct trace_block){
		.pc = code->pc,
		.physical_pc = code->physical_pc,
		.flags = code->flags,
		.insn_count = code->insn_count,
		.charge_count = variant->charge_count,
		.words = code->words,
		.accesses = (const uint8_t *)(code->words + code->insn_count),
		.charges = variant->charges,
	};
}

bool tags_export(const struct tag_table *tags, struct tag_definitions *definitions)
{
	bool has_room = vector_extend(definitions, 1); /* index 0 is for events */

	while (has_room && definitions->count <= tags->variants.count)
		has_room =
			vector_push(definitions, describe(tags, (uint32_t)definitions->count - 1));
	return has_room;
}

size_t tags_memory(const struct tag_table *tags)
{
	return tags->codes.bytes + tags->variants.bytes +
	       (size_t)tags->variants.count * OVERHEAD_BYTES;
}

void tags_clear(struct tag_table *tags)
{
	intern_clear(&tags->codes);
	intern_clear(&tags->variants);
	vector_free(&tags->lengths);
	memset(tags->recent, 0, sizeof(tags->recent));
}
