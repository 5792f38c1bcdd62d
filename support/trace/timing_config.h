/* The part of a processor's configuration that decides how long things take. */
#ifndef SUPPORT_TRACE_TIMING_CONFIG_H
#define SUPPORT_TRACE_TIMING_CONFIG_H

#include <stdbool.h>
#include <stdint.h>

/* With the DMMU off, the upper half of the address space is not cached. */
#define FIRST_UNCACHED 0x80000000U

/* The numbers are part of the recording format. */
enum predictor { PREDICTOR_STATIC, PREDICTOR_SATURATING, PREDICTOR_GSHARE };

/* No delay key or memory delay may exceed this, which keeps a block's cycles within 32 bits. */
enum { MAX_DELAY = 65535 };

enum { LEAST_LINE_BYTES = 16, MOST_LINE_BYTES = 32, LEAST_AGES = 2, MOST_AGES = 4 };
enum { MOST_STORE_BUFFER_ENTRIES = 65536 };

/* A timing model may ignore the delays and `ages`. The I-cache uses the load delays. */
struct cache_config {
	bool enabled;
	uint32_t sets, ways, line_bytes;
	uint32_t ages; /* or1ksim's ustates */
	uint32_t load_hit_delay, load_miss_delay, store_hit_delay, store_miss_delay;
};

struct translation_delays {
	uint32_t hit, miss;
};

struct timing_config {
	uint32_t model; /* a row of cpu/timing/models.def */
	struct cache_config icache, dcache;
	uint32_t store_buffer_entries; /* 0: none */
	enum predictor predictor;
	struct translation_delays immu, dmmu;
};

#endif
