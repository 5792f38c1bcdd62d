/* A first-fit allocator that any task may call. */
#ifndef HEAP_H
#define HEAP_H

#include <stddef.h>

void heap_init(void);
void *malloc(size_t bytes);
void free(void *memory);
size_t heap_available(void);

#endif
