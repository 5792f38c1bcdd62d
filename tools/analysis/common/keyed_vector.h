/* A vector with one item for each distinct key. An item's index is its key's number in `keys`. */
#ifndef TOOLS_ANALYSIS_COMMON_KEYED_VECTOR_H
#define TOOLS_ANALYSIS_COMMON_KEYED_VECTOR_H

#include "tools/analysis/common/alloc.h"

/* Zero-initialised is empty. */
#define KEYED_VECTOR(type)                                           \
	struct {                                                     \
		VECTOR_MEMBERS(type);                                \
		struct intern_table keys;                            \
		uint32_t latest; /* the index that keyed_at found */ \
	}

/* A pointer to the key's item, which starts as zeros and may move at the next call. */
#define keyed_at(vector, key, key_size)                                  \
	((vector)->latest = must_intern(&(vector)->keys, key, key_size), \
	 must_at(vector, (vector)->latest))

#define keyed_free(vector) (intern_clear(&(vector)->keys), vector_free(vector))

#endif
