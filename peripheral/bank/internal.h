/* Private to the banks: bank.c serves accesses, and sections.c reads the configuration. */
#ifndef PERIPHERAL_BANK_INTERNAL_H
#define PERIPHERAL_BANK_INTERNAL_H

#include "peripheral/bank/bank.h"
#include "support/base/intern.h"
#include "support/base/vector.h"

/* One `section register`. The masks count from the register's own lowest bit. */
struct bank_register {
	struct section *section;
	uint32_t offset;
	enum width width;
	uint32_t reset, always_set, read_only, self_clearing, write_one_clears, read_clears;
	bool has_source;
	uint32_t source; /* the offset whose value a read gives */
	uint64_t hertz;	 /* at which it counts up; or 0 */
	/* One allocation: the list, then the names. NULL if the register has no fields. */
	struct bit_field *fields;
};

enum { BANK_PAGE_BYTES = 256 };

/* A part of a bank that has been written. Both members are in the guest's byte order. */
struct bank_page {
	uint8_t number[4];
	uint8_t changes[BANK_PAGE_BYTES]; /* what is stored, XOR the reset value */
};

struct bank {
	struct device dev;
	uint32_t csr_bytes;
	VECTOR(struct bank_register) described; /* by offset */
	VECTOR(struct device_register) names;	/* parallel to `described`, then the end */
	VECTOR(struct bank_page) pages;
	struct intern_table page_numbers; /* gives a page's index in `pages` */
	uint64_t digest;	    /* of the pages, by which a hang's diagnosis sees a change */
	struct event count_changes; /* is due when a counter that was read next counts */
};

/* The register that covers the offset, or NULL. */
const struct bank_register *bank_register_at(const struct bank *bank, uint32_t offset);

#endif
