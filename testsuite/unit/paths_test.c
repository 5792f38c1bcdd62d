/* The memory checker's shortcuts for allocators, against what they stand for. */
#include "testsuite/unit/harness.h"

#include "tools/check/memory/summary.h"

enum { NOP = 0x15000000, RETURN = 0x44004800 };
enum { ENTRY = 1, EXIT = 2, TAGS };

static const uint32_t entry_words[] = { NOP }, exit_words[] = { RETURN, NOP };
static const uint8_t no_accesses[2];
static const struct trace_block blocks[TAGS] = {
	[ENTRY] = { .pc = 0x2000, .insn_count = 1, .words = entry_words, .accesses = no_accesses },
	[EXIT] = { .pc = 0x2004, .insn_count = 2, .words = exit_words, .accesses = no_accesses },
};

static void bind(struct summaries *summaries, uint32_t index)
{
	assert_non_null(summaries_bind(summaries, index, &blocks[index]));
}

/* Whether a path leads through both blocks, once there has been a chance to learn it. */
static bool passes_both(struct summaries *summaries, bool keeps_tags)
{
	const uint32_t raw[PATH_WORDS] = { ENTRY << TAG_LENGTH_BITS | 1,
					   EXIT << TAG_LENGTH_BITS | 1 };
	struct block_summary *const *by_tag = summaries->current.by_tag.items;
	const struct path *path;

	path_tree_match(&by_tag[ENTRY]->paths, by_tag, raw, keeps_tags);
	path = path_tree_match(&by_tag[ENTRY]->paths, by_tag, raw, keeps_tags);
	return path && path->words == 2;
}

/* Such a block's code has yet to be checked, after a change or against this core's I-cache. */
static void no_path_passes_an_unbound_block(void **state)
{
	(void)state;
	for (uint32_t cores = 1; cores <= 2; cores++) {
		struct summaries summaries = { 0 };

		assert_true(summaries_reserve(&summaries, TAGS));
		bind(&summaries, ENTRY);
		bind(&summaries, EXIT);
		assert_true(passes_both(&summaries, cores == 1));
		if (cores == 1)
			summaries_unbind(&summaries);
		else
			assert_true(summaries_switch_core(&summaries, 0, 1));
		bind(&summaries, ENTRY);
		assert_false(passes_both(&summaries, cores == 1));
		bind(&summaries, EXIT);
		assert_true(passes_both(&summaries, cores == 1));
		summaries_clear(&summaries);
	}
}

static void words_stored_at_once_get_the_states_of_single_stores(void **state)
{
	enum { BYTES = 4 * WORDS_AT_ONCE };
	const uint32_t addresses[WORDS_AT_ONCE] = { 8, 0, 12, 4 };

	(void)state;
	for (uint32_t i = 0; i < BYTES << 8; i++) {
		uint8_t single[BYTES], at_once[BYTES];
		bool passes = true;

		memset(single, GUARD_FREED, BYTES / 2);
		memset(single + BYTES / 2, GUARD_OWNED | SHADOW_WRITABLE, BYTES / 2);
		single[i >> 8] = (uint8_t)i;
		memcpy(at_once, single, BYTES);
		for (uint32_t word = 0; word < WORDS_AT_ONCE; word++)
			passes &= shadow_pass_access(single, addresses[word],
						     access_needs(ACCESS_WRITE | ACCESS_32), true);
		assert_int_equal(shadow_pass_allocator_words(at_once, addresses), passes);
		if (passes)
			assert_memory_equal(at_once, single, BYTES);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_path_passes_an_unbound_block),
		cmocka_unit_test(words_stored_at_once_get_the_states_of_single_stores),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
