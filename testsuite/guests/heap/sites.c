/* Blocks that are allocated through wrappers and inlined functions, and given types in many ways.
 */
#include "chunks.h"

struct point {
	volatile int x, y;
};

struct list {
	struct point *head;
	volatile int length;
};

struct packet {
	volatile int length;
	volatile char data[];
};

struct triple {
	volatile int a, b, c;
};

struct point *origin, *table[4];
volatile int slot = 2, eight = 8;

APART void *malloc(size_t size)
{
	return take(&chunks, size);
}

static APART void *checked(size_t size)
{
	void *block = malloc(size); /* checked */

	return block ? block : arena;
}

static inline __attribute__((always_inline)) void *inlined(size_t size)
{
	return malloc(size); /* inlined */
}

static APART struct point *make(void)
{
	void *block = malloc(sizeof(struct point)); /* returned */

	return block ? block : (void *)arena;
}

static APART void touch(void *block, uint32_t offset)
{
	*(volatile int *)((char *)block + offset) = 1;
}

static APART void through_wrappers(void)
{
	struct list *list = checked(sizeof(*list));    /* list */
	struct point *point = checked(sizeof(*point)); /* point */

	touch(list, 4);
	touch(point, 0);
	touch(inlined(12), 0); /* first */
	touch(inlined(16), 0); /* second */
}

static APART void fill(struct list *list)
{
	list->head = malloc(sizeof(struct point)); /* member */
}

int main(void)
{
	struct point *local = malloc(sizeof(*local));			  /* local */
	struct point *array = malloc(3 * sizeof(*array));		  /* array */
	struct packet *packet = malloc(sizeof(*packet) + 8);		  /* flexible */
	struct point *header = malloc(sizeof(*header) + 12);		  /* header */
	struct point *sized = malloc(sizeof(*sized) + (size_t)eight);	  /* sized */
	struct triple *counted = malloc((size_t)slot * sizeof(*counted)); /* counted */
	void *untyped = malloc(sizeof(*local));				  /* untyped */
	struct list list;

	origin = malloc(sizeof(*origin));      /* global */
	table[slot] = malloc(sizeof(*origin)); /* element */
	fill(&list);
	through_wrappers();
	touch(local, 4);
	touch(array, 20);
	touch(packet, 8);
	touch(header, 12);
	touch(sized, 12);
	touch(counted, 16);
	touch(untyped, 4);
	touch(origin, 4);
	touch(table[slot], 4);
	touch(list.head, 4);
	touch(make(), 4);
	return 0;
}
