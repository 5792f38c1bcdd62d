/* A list with one item for each distinct key. Items and keys have the same numbers. */
#ifndef TOOLS_ANALYSIS_COMMON_KEYED_LIST_H
#define TOOLS_ANALYSIS_COMMON_KEYED_LIST_H

#include "support/base/intern.h"
#include "tools/analysis/common/list.h"

/* Zero-initialised is empty. */
struct keyed_list {
	struct intern_table keys;
	struct bytes items;
	bool failed; /* for lack of memory */
};

/* The key's item, which starts as zeros and may move at the next call. NULL once it has failed. */
void *keyed_item(struct keyed_list *list, const void *key, size_t key_size, size_t item_size);

/* Leaves it empty, but remembers a failure. */
void keyed_list_clear(struct keyed_list *list);

#endif
