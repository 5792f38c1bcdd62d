/*
 * A wrapper that is missing here counts by the allocators that it calls. So a function must be
 * listed only if it works by itself, or gives out another address than it got.
 */
#include "tools/guest/allocator_table.h"

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* newlib, its nano variant, picolibc and musl. LK's and Zephyr's malloc have these names too. */
static const struct known_allocator c_library[] = {
	{ "malloc", ROLE_ALLOCATE, .size = 1 },
	{ "calloc", ROLE_ALLOCATE, .count = 1, .size = 2, .clears = true },
	{ "memalign", ROLE_ALLOCATE, .size = 2 },
	{ "aligned_alloc", ROLE_ALLOCATE, .size = 2 },
	{ "posix_memalign", ROLE_ALLOCATE, .result = 1, .size = 3 },
	{ "valloc", ROLE_ALLOCATE, .size = 1 },
	{ "pvalloc", ROLE_ALLOCATE, .size = 1 },
	{ "realloc", ROLE_REALLOCATE, .pointer = 1, .size = 2 },
	{ "reallocarray", ROLE_REALLOCATE, .pointer = 1, .count = 2, .size = 3 },
	{ "free", ROLE_FREE, .pointer = 1 },
	{ "malloc_usable_size", ROLE_MEASURE, .pointer = 1 },

	{ "_malloc_r", ROLE_ALLOCATE, .size = 2 },
	{ "_calloc_r", ROLE_ALLOCATE, .count = 2, .size = 3, .clears = true },
	{ "_memalign_r", ROLE_ALLOCATE, .size = 3 },
	{ "_valloc_r", ROLE_ALLOCATE, .size = 2 },
	{ "_pvalloc_r", ROLE_ALLOCATE, .size = 2 },
	{ "_realloc_r", ROLE_REALLOCATE, .pointer = 2, .size = 3 },
	{ "_free_r", ROLE_FREE, .pointer = 2 },
	{ "_malloc_usable_size_r", ROLE_MEASURE, .pointer = 2 },

	/* musl's own calls, which a program's replacement of malloc does not get. */
	{ "__libc_malloc", ROLE_ALLOCATE, .size = 1 },
	{ "__libc_calloc", ROLE_ALLOCATE, .count = 1, .size = 2, .clears = true },
	{ "__libc_realloc", ROLE_REALLOCATE, .pointer = 1, .size = 2 },
	{ "__libc_free", ROLE_FREE, .pointer = 1 },

	/*
	 * LK's heap_delayed_free queues a thread's stack and control block, which are still in use.
	 * A later malloc frees them through one of these.
	 */
	{ "miniheap_free", ROLE_FREE, .pointer = 1 },
	{ "cmpct_free", ROLE_FREE, .pointer = 1 },
	{ "dlfree", ROLE_FREE, .pointer = 1 },
	{ "miniheap_alloc", ROLE_ALLOCATE, .size = 1 },
	{ "cmpct_alloc", ROLE_ALLOCATE, .size = 1 },
	{ "dlmalloc", ROLE_ALLOCATE, .size = 1 },
	{ "dlcalloc", ROLE_ALLOCATE, .count = 1, .size = 2, .clears = true },
	{ "cmpct_memalign", ROLE_ALLOCATE, .size = 1 },
	{ "dlmemalign", ROLE_ALLOCATE, .size = 2 },
	{ "miniheap_realloc", ROLE_REALLOCATE, .pointer = 1, .size = 2 },
	{ "cmpct_realloc", ROLE_REALLOCATE, .pointer = 1, .size = 2 },
	{ "dlrealloc", ROLE_REALLOCATE, .pointer = 1, .size = 2 },

	/* C++: new and new[], with an alignment or std::nothrow or both. */
	{ "_Znwj", ROLE_ALLOCATE, .size = 1 },
	{ "_Znaj", ROLE_ALLOCATE, .size = 1 },
	{ "_ZnwjRKSt9nothrow_t", ROLE_ALLOCATE, .size = 1 },
	{ "_ZnajRKSt9nothrow_t", ROLE_ALLOCATE, .size = 1 },
	{ "_ZnwjSt11align_val_t", ROLE_ALLOCATE, .size = 1 },
	{ "_ZnajSt11align_val_t", ROLE_ALLOCATE, .size = 1 },
	{ "_ZnwjSt11align_val_tRKSt9nothrow_t", ROLE_ALLOCATE, .size = 1 },
	{ "_ZnajSt11align_val_tRKSt9nothrow_t", ROLE_ALLOCATE, .size = 1 },

	/* delete and delete[] likewise, and with a size. */
	{ "_ZdlPv", ROLE_FREE, .pointer = 1 },
	{ "_ZdaPv", ROLE_FREE, .pointer = 1 },
	{ "_ZdlPvj", ROLE_FREE, .pointer = 1 },
	{ "_ZdaPvj", ROLE_FREE, .pointer = 1 },
	{ "_ZdlPvRKSt9nothrow_t", ROLE_FREE, .pointer = 1 },
	{ "_ZdaPvRKSt9nothrow_t", ROLE_FREE, .pointer = 1 },
	{ "_ZdlPvSt11align_val_t", ROLE_FREE, .pointer = 1 },
	{ "_ZdaPvSt11align_val_t", ROLE_FREE, .pointer = 1 },
	{ "_ZdlPvjSt11align_val_t", ROLE_FREE, .pointer = 1 },
	{ "_ZdaPvjSt11align_val_t", ROLE_FREE, .pointer = 1 },
	{ "_ZdlPvSt11align_val_tRKSt9nothrow_t", ROLE_FREE, .pointer = 1 },
	{ "_ZdaPvSt11align_val_tRKSt9nothrow_t", ROLE_FREE, .pointer = 1 },
	{ 0 },
};

/* heap_1.c to heap_5.c. */
static const struct known_allocator freertos[] = {
	{ "pvPortMalloc", ROLE_ALLOCATE, .size = 1 },
	{ "pvPortMallocStack", ROLE_ALLOCATE, .size = 1 },
	{ "pvPortCalloc", ROLE_ALLOCATE, .count = 1, .size = 2, .clears = true },
	{ "vPortFree", ROLE_FREE, .pointer = 1 },
	{ "vPortFreeStack", ROLE_FREE, .pointer = 1 },
	{ 0 },
};

/* Zephyr's kernel/mempool.c, which keeps the heap's address in a word before each block. */
static const struct known_allocator zephyr_system_heap[] = {
	{ "k_malloc", ROLE_ALLOCATE, .size = 1 },
	{ "k_calloc", ROLE_ALLOCATE, .count = 1, .size = 2, .clears = true },
	{ "k_aligned_alloc", ROLE_ALLOCATE, .size = 2 },
	{ "z_thread_malloc", ROLE_ALLOCATE, .size = 1 },
	{ "z_thread_aligned_alloc", ROLE_ALLOCATE, .size = 2 },
	{ "k_realloc", ROLE_REALLOCATE, .pointer = 1, .size = 2 },
	{ "k_free", ROLE_FREE, .pointer = 1 },
	{ 0 },
};

static const struct known_allocator zephyr_heaps[] = {
	{ "k_heap_alloc", ROLE_ALLOCATE, .size = 2 },
	{ "k_heap_calloc", ROLE_ALLOCATE, .count = 2, .size = 3, .clears = true },
	{ "k_heap_aligned_alloc", ROLE_ALLOCATE, .size = 3 },
	{ "k_heap_realloc", ROLE_REALLOCATE, .pointer = 2, .size = 3 },
	{ "k_heap_free", ROLE_FREE, .pointer = 2 },
	{ "sys_heap_alloc", ROLE_ALLOCATE, .size = 2 },
	{ "sys_heap_aligned_alloc", ROLE_ALLOCATE, .size = 3 },
	{ "sys_heap_realloc", ROLE_REALLOCATE, .pointer = 2, .size = 3 },
	{ "sys_heap_aligned_realloc", ROLE_REALLOCATE, .pointer = 2, .size = 4 },
	{ "sys_heap_free", ROLE_FREE, .pointer = 2 },
	{ "sys_heap_usable_size", ROLE_MEASURE, .pointer = 2 },
	{ 0 },
};

static const struct known_allocator zephyr_slabs[] = {
	{ "k_mem_slab_alloc", ROLE_ALLOCATE, .pool = 1, .result = 2 },
	{ "k_mem_slab_free", ROLE_FREE, .pointer = 2 },
	{ 0 },
};

static const struct known_allocator lk_pages[] = {
	{ "page_free", ROLE_GIVE_BACK, .pointer = 1, .size = 2, .unit = 8192 },
	{ 0 },
};

static const struct known_allocator ucos_partitions[] = {
	{ "OSMemGet", ROLE_ALLOCATE, .pool = 1 },
	{ "OSMemPut", ROLE_FREE, .pointer = 2 },
	{ 0 },
};

/* Matthew Conte's TLSF 3, whose functions take the heap first. */
static const struct known_allocator tlsf_3[] = {
	{ "tlsf_malloc", ROLE_ALLOCATE, .size = 2 },
	{ "tlsf_memalign", ROLE_ALLOCATE, .size = 3 },
	{ "tlsf_realloc", ROLE_REALLOCATE, .pointer = 2, .size = 3 },
	{ "tlsf_free", ROLE_FREE, .pointer = 2 },
	{ "tlsf_block_size", ROLE_MEASURE, .pointer = 1 },
	{ 0 },
};

/* Miguel Masmano's TLSF 2, which has some of the same names with other arguments. */
static const struct known_allocator tlsf_2[] = {
	{ "tlsf_malloc", ROLE_ALLOCATE, .size = 1 },
	{ "tlsf_calloc", ROLE_ALLOCATE, .count = 1, .size = 2, .clears = true },
	{ "tlsf_realloc", ROLE_REALLOCATE, .pointer = 1, .size = 2 },
	{ "tlsf_free", ROLE_FREE, .pointer = 1 },
	{ "malloc_ex", ROLE_ALLOCATE, .size = 1 },
	{ "calloc_ex", ROLE_ALLOCATE, .count = 1, .size = 2, .clears = true },
	{ "realloc_ex", ROLE_REALLOCATE, .pointer = 1, .size = 2 },
	{ "free_ex", ROLE_FREE, .pointer = 1 },
	{ 0 },
};

/* Later kernels add "_noprof" to the names. kmalloc itself is always inlined. */
static const struct known_allocator linux_kernel[] = {
	{ "__kmalloc", ROLE_ALLOCATE, .size = 1 },
	{ "__kmalloc_node", ROLE_ALLOCATE, .size = 1 },
	{ "__kmalloc_node_track_caller", ROLE_ALLOCATE, .size = 1 },
	{ "kmalloc_trace", ROLE_ALLOCATE, .size = 3 },
	{ "kmalloc_node_trace", ROLE_ALLOCATE, .size = 4 },
	{ "kmalloc_large", ROLE_ALLOCATE, .size = 1 },
	{ "kmalloc_large_node", ROLE_ALLOCATE, .size = 1 },
	{ "__kmalloc_cache", ROLE_ALLOCATE, .size = 3 },
	{ "__kmalloc_cache_node", ROLE_ALLOCATE, .size = 4 },
	{ "__kmalloc_large", ROLE_ALLOCATE, .size = 1 },
	{ "__kmalloc_large_node", ROLE_ALLOCATE, .size = 1 },
	{ "kvmalloc_node", ROLE_ALLOCATE, .size = 1 },
	{ "krealloc", ROLE_REALLOCATE, .pointer = 1, .size = 2 },
	{ "kfree", ROLE_FREE, .pointer = 1 },
	{ "kvfree", ROLE_FREE, .pointer = 1 },

	{ "kmem_cache_alloc", ROLE_ALLOCATE, .pool = 1 },
	{ "kmem_cache_alloc_lru", ROLE_ALLOCATE, .pool = 1 },
	{ "kmem_cache_alloc_node", ROLE_ALLOCATE, .pool = 1 },
	{ "kmem_cache_free", ROLE_FREE, .pointer = 2 },
	{ "kmem_cache_alloc_bulk", ROLE_ALLOCATE, .pool = 1, .count = 3, .result = 4 },
	{ "kmem_cache_free_bulk", ROLE_FREE, .count = 2, .result = 3 },

	{ "vmalloc", ROLE_ALLOCATE, .size = 1 },
	{ "vzalloc", ROLE_ALLOCATE, .size = 1, .clears = true },
	{ "__vmalloc", ROLE_ALLOCATE, .size = 1 },
	{ "__vmalloc_node", ROLE_ALLOCATE, .size = 1 },
	{ "__vmalloc_node_range", ROLE_ALLOCATE, .size = 1 },
	{ "vfree", ROLE_FREE, .pointer = 1 },
	{ "vfree_atomic", ROLE_FREE, .pointer = 1 },
	{ 0 },
};

const struct allocator_library allocator_libraries[] = {
	{ c_library, .wrappers = LIST("posix_memalign", "reallocf", "_reallocf_r"),
	  .walkers =
		  LIST("mallinfo", "_mallinfo_r", "malloc_stats", "_malloc_stats_r", "mstats",
		       "_mstats_r", "malloc_trim", "_malloc_trim_r", "miniheap_get_stats",
		       "miniheap_dump", "miniheap_trim", "cmpct_dump", "cmpct_trim", "dlmallinfo",
		       "dlmalloc_stats", "dlmalloc_inspect_all", "dlmalloc_trim") },
	{ freertos, .walkers = LIST("vPortGetHeapStats", "vPortDefineHeapRegions") },
	{ zephyr_system_heap, .evidence = LIST("sys_heap_init") },
	{ zephyr_heaps, .evidence = LIST("sys_heap_init"),
	  .walkers = LIST("sys_heap_init", "sys_heap_validate", "sys_heap_print_info",
			  "sys_heap_runtime_stats_get") },
	/* Where the size is no member of `info`, k_mem_slab_free takes other arguments. */
	{ zephyr_slabs, .walkers = LIST("k_mem_slab_init"), .pool_struct = "k_mem_slab",
	  .pool_member = "info.block_size" },
	{ lk_pages, .evidence = LIST("lk_main") },
	{ ucos_partitions, .walkers = LIST("OSMemCreate"), .pool_struct = "os_mem",
	  .pool_member = "OSMemBlkSize", .pool_offset = 8 },
	{ tlsf_3, .evidence = LIST("tlsf_create", "tlsf_create_with_pool"),
	  .walkers = LIST("tlsf_walk_pool", "tlsf_check", "tlsf_check_pool", "tlsf_create",
			  "tlsf_create_with_pool", "tlsf_add_pool", "tlsf_remove_pool") },
	{ tlsf_2, .evidence = LIST("init_memory_pool"),
	  .walkers = LIST("init_memory_pool", "add_new_area", "print_tlsf", "print_all_blocks",
			  "dump_memory_region") },
	{ linux_kernel, .is_linux = true,
	  .wrappers = LIST("kmalloc", "kmalloc_node", "kmalloc_array", "kmalloc_array_node",
			   "kzalloc", "kzalloc_node", "kcalloc", "kcalloc_node", "krealloc_array",
			   "kvmalloc", "kvmalloc_array", "kvzalloc", "kvzalloc_node", "kvcalloc",
			   "kmem_cache_zalloc"),
	  .pool_struct = "kmem_cache", .pool_member = "object_size" },
	{ 0 },
};
