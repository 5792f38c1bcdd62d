/*
 * The interfaces of the allocators that are built in: -DLIBRARY=NAME picks one. The program takes
 * two blocks of 20 bytes, frees one and walks the heap. -DMISTAKE=NAME plants that mistake.
 */
#include "chunks.h"

#ifndef LIBRARY
#define LIBRARY FREERTOS
#define MISTAKE NONE
#endif

#define FREERTOS 1
#define ZEPHYR_SYSTEM 2
#define ZEPHYR_HEAP 3
#define ZEPHYR_SLAB 4
#define LK 5
#define UCOS 6
#define TLSF_3 7
#define TLSF_2 8
#define POSIX 9
#define CXX 10

enum { NONE, OVERRUN, STALE, TWICE, SIZE = 20 };

/* NOLINTBEGIN: the names and forms are other people's, and the mistakes are meant */
/* clang-format off */
#define GETS(head, size) APART void *head { return take(&chunks, size); }
#define PUTS(head, block) APART void head { give(&chunks, block); }
#define WALKS(name) APART uint32_t name(void) { return spare_bytes(&chunks) + 1; }

static void *block;

#if LIBRARY == FREERTOS
GETS(pvPortMalloc(size_t size), size)
PUTS(vPortFree(void *block), block)
WALKS(vPortGetHeapStats)
#define GET() pvPortMalloc(SIZE)
#define PUT(block) vPortFree(block)
#define WALK() vPortGetHeapStats()

#elif LIBRARY == ZEPHYR_SYSTEM || LIBRARY == ZEPHYR_HEAP
GETS(sys_heap_aligned_realloc(void *heap, void *old, size_t align, size_t size), size)
PUTS(sys_heap_free(void *heap, void *block), block)
WALKS(sys_heap_init)
WALKS(sys_heap_validate)
APART void *k_malloc(size_t size) { return (char *)sys_heap_aligned_realloc(0, 0, 4, size + 4) + 4; }
APART void k_free(char *block) { sys_heap_free(0, block - 4); }
#define GET() (LIBRARY == ZEPHYR_HEAP ? sys_heap_aligned_realloc(arena, 0, 4, SIZE) : k_malloc(SIZE))
#define PUT(block) (LIBRARY == ZEPHYR_HEAP ? sys_heap_free(arena, block) : k_free(block))
#define WALK() sys_heap_validate()

#elif LIBRARY == ZEPHYR_SLAB
struct k_mem_slab { uint32_t queue[3]; struct { uint32_t num_blocks, block_size; } info; } slab = { .info = { 9, SIZE } };
APART int k_mem_slab_alloc(struct k_mem_slab *slab, void **to) { return !(*to = take(&chunks, slab->info.block_size)); }
PUTS(k_mem_slab_free(struct k_mem_slab *slab, void *block), block)
WALKS(k_mem_slab_init)
#define GET() (k_mem_slab_alloc(&slab, &block), block)
#define PUT(block) k_mem_slab_free(&slab, block)
#define WALK() k_mem_slab_init()

#elif LIBRARY == LK
/* A block that is queued is freed by the next call of malloc. */
PUTS(miniheap_free(void *block), block)
WALKS(miniheap_dump)
APART void *malloc(size_t size) { if (block) miniheap_free(block); block = NULL; return take(&chunks, size); }
#define GET() malloc(SIZE)
#define PUT(queued) (MISTAKE == TWICE ? miniheap_free(queued) : (void)(block = queued, malloc(~0U / 2)))
#define WALK() miniheap_dump()

#elif LIBRARY == UCOS
struct os_mem { void *OSMemAddr, *OSMemFreeList; uint32_t OSMemBlkSize; } partition = { .OSMemBlkSize = SIZE };
GETS(OSMemGet(struct os_mem *partition, uint8_t *error), partition->OSMemBlkSize)
PUTS(OSMemPut(struct os_mem *partition, void *block), block)
WALKS(OSMemCreate)
#define GET() OSMemGet(&partition, NULL)
#define PUT(block) OSMemPut(&partition, block)
#define WALK() OSMemCreate()

#elif LIBRARY == TLSF_3
GETS(tlsf_malloc(void *heap, size_t size), size)
PUTS(tlsf_free(void *heap, void *block), block)
WALKS(tlsf_create)
WALKS(tlsf_walk_pool)
#define GET() tlsf_malloc(arena, SIZE)
#define PUT(block) tlsf_free(arena, block)
#define WALK() tlsf_walk_pool()

#elif LIBRARY == TLSF_2
GETS(tlsf_malloc(size_t size), size)
PUTS(tlsf_free(void *block), block)
WALKS(init_memory_pool)
WALKS(print_all_blocks)
#define GET() tlsf_malloc(SIZE)
#define PUT(block) tlsf_free(block)
#define WALK() print_all_blocks()

#elif LIBRARY == POSIX
APART int posix_memalign(void **to, size_t align, size_t size) { return !(*to = take(&chunks, size)); }
PUTS(free(void *block), block)
WALKS(mallinfo)
#define GET() (posix_memalign(&block, 8, SIZE), block)
#define PUT(block) free(block)
#define WALK() mallinfo()

#elif LIBRARY == CXX
GETS(_ZnajRKSt9nothrow_t(size_t size, void *nothrow), size)
PUTS(_ZdaPvj(void *block, size_t size), block)
WALKS(malloc_stats)
#define GET() _ZnajRKSt9nothrow_t(SIZE, arena)
#define PUT(block) _ZdaPvj(block, SIZE)
#define WALK() malloc_stats()
#endif

/* clang-format on */
int main(void)
{
	volatile char *freed = GET(), *kept = GET();

	kept[MISTAKE == OVERRUN ? SIZE : SIZE - 1] = 1;
	PUT((void *)freed);
	if (MISTAKE == STALE)
		freed[9] = 1;
	if (MISTAKE == TWICE)
		PUT((void *)freed);
	return MISTAKE != TWICE && WALK() == 0; /* that has made a cycle of the list */
}
/* NOLINTEND */
