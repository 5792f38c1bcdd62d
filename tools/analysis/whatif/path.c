#include "tools/analysis/whatif/path.h"

#include "tools/analysis/common/alloc.h"

enum { PAGE_WORDS = PAGE_BYTES / 4 };

uint32_t path_code_access(const struct path_code *code, uint32_t operand)
{
	for (uint32_t i = 0; i < code->insn_count; i++)
		if (code->insns[i].access && !operand--)
			return code->insns[i].access;
	return 0;
}

uint32_t path_codes_add(struct path_codes *codes, const struct path_code *code)
{
	uint32_t number = must_intern(&codes->table, code, path_code_size(code));

	if (number == codes->all.count)
		must_push(&codes->all, intern_data(&codes->table, number));
	return number;
}

void path_codes_free(struct path_codes *codes)
{
	for (size_t i = 0; i < codes->pages.count; i++)
		free(codes->pages.items[i]);
	vector_free(&codes->pages);
	intern_clear(&codes->page_numbers);
	vector_free(&codes->all);
	intern_clear(&codes->table);
}

static uint32_t *page_to_write(struct path_codes *codes, uint32_t page)
{
	uint32_t number = must_intern(&codes->page_numbers, &page, sizeof(page));

	if (number == codes->pages.count) {
		uint32_t *words = must_calloc(PAGE_WORDS, sizeof(*words));

		for (uint32_t i = 0; i < PAGE_WORDS; i++)
			words[i] = NOP_WORD;
		must_push(&codes->pages, words);
	}
	return codes->pages.items[number];
}

void path_codes_set_words(struct path_codes *codes, uint32_t physical, const uint32_t *words,
			  uint32_t count)
{
	while (count) {
		uint32_t first = physical / 4 % PAGE_WORDS;
		uint32_t part = (uint32_t)min_u64(count, PAGE_WORDS - first);
		uint32_t *to = page_to_write(codes, physical >> PAGE_BITS) + first;

		codes->word_changes += memcmp(to, words, part * sizeof(*words)) != 0;
		memcpy(to, words, part * sizeof(*words));
		physical += 4 * part;
		words += part;
		count -= part;
	}
}

void path_codes_mirror(struct path_codes *copy, const struct path_codes *codes)
{
	for (size_t i = copy->all.count; i < codes->all.count; i++)
		must_push(&copy->all, codes->all.items[i]);
	for (uint32_t i = 0; copy->word_changes != codes->word_changes && i < codes->pages.count;
	     i++)
		memcpy(page_to_write(copy, *(const uint32_t *)intern_data(&codes->page_numbers, i)),
		       codes->pages.items[i], PAGE_BYTES);
	copy->word_changes = codes->word_changes;
}

uint32_t path_codes_word(const struct path_codes *codes, uint32_t physical)
{
	uint32_t page = physical >> PAGE_BITS;
	uint32_t number = intern_find(&codes->page_numbers, &page, sizeof(page));

	return number == INTERN_FAILED ? NOP_WORD
				       : codes->pages.items[number][physical / 4 % PAGE_WORDS];
}
