/*
 * What LiteX's cores share: a block of CSRs, its control and status registers. A CSR takes one or
 * more words, 4 bytes apart, each of which holds 8 or 32 of its bits. Which CSRs a block has, and
 * so where each lies, differs between builds, and the key `csrs` lists them.
 */
#ifndef PERIPHERAL_LITEX_CSR_H
#define PERIPHERAL_LITEX_CSR_H

#include "peripheral/litex/lanes.h"

enum { CSR_BLOCK_WORDS = 64, CSR_MAX_KINDS = 16, CSR_NAME_BYTES = 40 };

/* clang-format off */
#define CSR_KEYS \
	CSR_WIDTH_KEY, \
	{ WORD_KEY("csr_ordering", 0, NAMES("big", "little")) }, \
	{ TEXT_KEY("csrs") }
/* clang-format on */

/* A CSR that a model knows. Its kind is its index in the model's table. */
struct csr_kind {
	const char *name; /* NULL ends a table */
	uint32_t bits;
	bool is_optional; /* left out unless the key `csrs` lists it */
	uint64_t initial;
	const struct bit_field *fields;
};

struct csr_model {
	const struct csr_kind *kinds;
	/* What a CSR reads as. Both are called for known kinds only. */
	uint64_t (*value)(const void *self, uint32_t kind);
	/* The CSR's last word has been written, which is LiteX's write strobe. */
	void (*written)(void *self, uint32_t kind);
};

/* The start of each model's structure. */
struct csr_block {
	struct device dev;
	const struct csr_model *model;
	uint64_t stored[CSR_MAX_KINDS]; /* by kind: what was written, or what the model put there */
	uint32_t others[CSR_BLOCK_WORDS]; /* words of unknown CSRs, which read back */

	uint32_t word_bytes, word_mask;
	struct csr_word {
		uint8_t kind; /* CSR_MAX_KINDS if it is unknown */
		uint8_t shift;
		bool is_last;
		char name[CSR_NAME_BYTES];
	} words[CSR_BLOCK_WORDS];
	struct device_register registers[CSR_BLOCK_WORDS + 1];
};

/* The first rows of a model's `saved`. */
#define CSR_FIELDS ARRAY_FIELD(struct csr_block, stored), ARRAY_FIELD(struct csr_block, others)

/* For a model's `describe`. */
bool csr_describe(struct csr_block *block, const struct csr_model *model, struct region *region,
		  struct error *err);

/* A device_type's `read` or `peek`, and `write`. */
uint32_t csr_peek(const void *self, uint32_t offset, enum width width);
uint32_t csr_read(void *self, uint32_t offset, enum width width);
void csr_write(void *self, uint32_t offset, enum width width, uint32_t value);

static inline uint32_t csr_kind_at(const struct csr_block *block, uint32_t offset)
{
	return block->words[offset / WIDTH_32].kind;
}

/* clang-format off */
/* The members of a device_type that all models share. */
#define CSR_DEVICE \
	.widths = WIDTH_8 | WIDTH_16 | WIDTH_32, .needs_baseaddr = true, \
	.peek = csr_peek, .write = csr_write
/* clang-format on */

#endif
