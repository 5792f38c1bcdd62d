#include "peripheral/litex/csr.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "support/base/number.h"

struct csr_entry {
	const char *name;
	size_t name_length;
	uint32_t word_count;
};

static uint32_t find_kind(const struct csr_model *model, struct csr_entry entry)
{
	for (uint32_t kind = 0; model->kinds[kind].name; kind++)
		if (strlen(model->kinds[kind].name) == entry.name_length &&
		    strncasecmp(model->kinds[kind].name, entry.name, entry.name_length) == 0)
			return kind;
	return CSR_MAX_KINDS;
}

/* As in LiteX's own SVD file, the words of a wide CSR are numbered from its lowest bits. */
static void name_word(struct csr_word *word, struct csr_entry entry, uint32_t part)
{
	snprintf(word->name, sizeof(word->name), entry.word_count > 1 ? "%.*s%u" : "%.*s",
		 (int)min_u64(entry.name_length, CSR_NAME_BYTES - 4), entry.name, part);
	for (char *at = word->name; *at; at++)
		*at = (char)toupper((unsigned char)*at);
}

/* Appends a CSR's words to the block, whose size is that of the region. False if they do not fit.
 */
static bool add_csr(struct csr_block *block, struct csr_entry entry, struct region *region)
{
	const uint32_t width = section_u32(block->dev.section, "csr_width");
	const bool is_little = section_flag(block->dev.section, "csr_ordering");
	const uint32_t kind = find_kind(block->model, entry);

	if (entry.word_count > CSR_BLOCK_WORDS - region->size / WIDTH_32)
		return false;
	for (uint32_t i = 0; i < entry.word_count; i++, region->size += WIDTH_32) {
		const uint32_t part = is_little ? i : entry.word_count - 1 - i;
		struct csr_word *word = &block->words[region->size / WIDTH_32];

		*word = (struct csr_word){ .kind = (uint8_t)(part * width < 64 ? kind
									       : CSR_MAX_KINDS),
					   .shift = (uint8_t)(part * width),
					   .is_last = i == entry.word_count - 1 };
		name_word(word, entry, part);
		block->registers[region->size / WIDTH_32] = (struct device_register){
			.name = word->name,
			.offset = (uint32_t)region->size,
			.fields = kind < CSR_MAX_KINDS && !part ? block->model->kinds[kind].fields
								: NULL,
		};
	}
	return true;
}

/* Reads "NAME" or "NAME:WORDS". Returns what follows, or NULL. */
static const char *scan_entry(const char *text, struct csr_entry *entry)
{
	struct number count = { .whole = 1 };
	const char *end = text;

	while (isalnum((unsigned char)*end) || *end == '_')
		end++;
	*entry = (struct csr_entry){ text, (size_t)(end - text), 0 };
	if (*end == ':')
		end = number_scan(end + 1, NUMBER_DIGITS, &count);
	entry->word_count = (uint32_t)min_u64(count.whole, UINT32_MAX);
	return entry->name_length && count.whole ? end : NULL;
}

static bool add_listed(struct csr_block *block, const struct setting *list, struct region *region,
		       struct error *err)
{
	const char *at = list->text;
	struct csr_entry entry;

	while (at && *(at += strspn(at, " \t,"))) {
		at = scan_entry(at, &entry);
		if (at && !add_csr(block, entry, region))
			return fail(err, "%s: %s.csrs lists more than %d words", list->origin,
				    region->name, CSR_BLOCK_WORDS);
	}
	return (at && region->size) || fail(err,
					    "%s: %s.csrs must be like \"load:4 en\": names, each "
					    "with its words unless it has one",
					    list->origin, region->name);
}

bool csr_describe(struct csr_block *block, const struct csr_model *model, struct region *region,
		  struct error *err)
{
	const struct setting *list = section_setting(block->dev.section, "csrs");
	const uint32_t width = section_u32(block->dev.section, "csr_width");

	block->model = model;
	block->word_bytes = width / 8;
	block->word_mask = width_mask(block->word_bytes);
	block->dev.registers = block->registers;
	region->size = 0;
	for (const struct csr_kind *kind = model->kinds; kind->name; kind++) {
		block->stored[kind - model->kinds] = kind->initial;
		if (!list->text && !kind->is_optional)
			add_csr(block,
				(struct csr_entry){ kind->name, strlen(kind->name),
						    (kind->bits + width - 1) / width },
				region);
	}
	return !list->text || add_listed(block, list, region, err);
}

uint32_t csr_peek(const void *self, uint32_t offset, enum width width)
{
	const struct csr_block *block = self;
	const struct csr_word *word = &block->words[offset / WIDTH_32];
	uint32_t value = word->kind == CSR_MAX_KINDS
				 ? block->others[offset / WIDTH_32]
				 : (uint32_t)(block->model->value(self, word->kind) >> word->shift);

	offset = csr_lane(offset, width, block->word_bytes);
	return (value & block->word_mask) >> 8 * (WIDTH_32 - width - offset % WIDTH_32) &
	       width_mask(width);
}

uint32_t csr_read(void *self, uint32_t offset, enum width width)
{
	return csr_peek(self, offset, width);
}

/* The CSR bus has no byte selects, and the processor repeats a narrow value in every lane. */
void csr_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	struct csr_block *block = self;
	const struct csr_word *word = &block->words[offset / WIDTH_32];
	uint64_t *stored = &block->stored[word->kind % CSR_MAX_KINDS];

	value = (value & width_mask(width)) * (UINT32_MAX / width_mask(width)) & block->word_mask;
	if (word->kind == CSR_MAX_KINDS) {
		block->others[offset / WIDTH_32] = value;
		return;
	}
	*stored = (*stored & ~((uint64_t)block->word_mask << word->shift)) | (uint64_t)value
										     << word->shift;
	*stored &= UINT64_MAX >> (64 - block->model->kinds[word->kind].bits);
	if (word->is_last)
		block->model->written(self, word->kind);
}
