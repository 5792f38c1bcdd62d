#include "tools/analysis/common/keyed_list.h"

void *keyed_item(struct keyed_list *list, const void *key, size_t key_size, size_t item_size)
{
	uint32_t number = list->failed ? INTERN_FAILED : intern(&list->keys, key, key_size);
	void *item = number == INTERN_FAILED ? NULL : list_reach(&list->items, number, item_size);

	list->failed = !item;
	return item;
}

void keyed_list_clear(struct keyed_list *list)
{
	intern_clear(&list->keys);
	bytes_free(&list->items);
}
