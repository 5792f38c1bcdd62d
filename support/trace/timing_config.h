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

/* How the instruction and data ports share a bus; with none, each has a memory port of its own. */
enum arbiter { ARBITER_NONE, ARBITER_WB_INTERCON, ARBITER_LITEX };

/* mor1kx's IBUS_WB_TYPE and DBUS_WB_TYPE, FEATURE_MULTIPLIER and so on. The usual choice is 0. */
enum bus_type { BUS_REGISTERED_FEEDBACK, BUS_CLASSIC, BUS_READ_BURSTING };
enum multiplier {
	MULTIPLIER_THREE_STAGE,
	MULTIPLIER_PIPELINED,
	MULTIPLIER_SERIAL,
	MULTIPLIER_SIMULATION
};
enum divider { DIVIDER_SERIAL, DIVIDER_SIMULATION };
enum shifter { SHIFTER_BARREL, SHIFTER_SERIAL };

enum {
	LEAST_L2_LINE_BYTES = 16,
	MOST_L2_LINE_BYTES = 128,
	MOST_L2_SETS = 1 << 16,
	MOST_L2_WAYS = 16
};
enum { MOST_SDRAM_BANKS = 16, MOST_SDRAM_DELAY = 255, MOST_HIERARCHY_DELAY = 4095 };

struct l2_config {
	bool enabled;
	uint32_t sets, ways, line_bytes;
	uint32_t miss_delay, write_back_delay; /* where there is no SDRAM to decide them */
};

/* The times are a data sheet's, in cycles. Sizes are in bytes, and powers of two. */
struct sdram_config {
	bool enabled;
	uint32_t banks, row_bytes, width;
	uint32_t cl, trp, trcd, twr, twtr, tras, trfc, trefi;
};

/* An L2 cache and SDRAM for the memory at these addresses. */
struct hierarchy_config {
	uint32_t base;
	uint64_t size;
	struct l2_config l2;
	struct sdram_config sdram;
};

static inline bool hierarchy_exists(const struct hierarchy_config *config)
{
	return config->l2.enabled || config->sdram.enabled;
}

static inline bool hierarchy_covers(const struct hierarchy_config *config, uint32_t address)
{
	return (uint64_t)address - config->base < config->size;
}

/* The bank and the row of an offset into the memory. */
static inline uint32_t sdram_bank(const struct sdram_config *config, uint32_t offset)
{
	return offset / config->row_bytes % config->banks;
}

static inline uint32_t sdram_row(const struct sdram_config *config, uint32_t offset)
{
	return offset / config->row_bytes / config->banks;
}

struct timing_config {
	uint32_t model; /* a row of cpu/timing/models.def */
	struct cache_config icache, dcache;
	uint32_t store_buffer_entries; /* 0: none */
	enum predictor predictor;
	struct translation_delays immu, dmmu;
	enum arbiter arbiter;
	enum bus_type ibus, dbus;
	enum multiplier multiplier;
	enum divider divider;
	enum shifter shifter;
	struct hierarchy_config hierarchy;
	bool lacks_bursts; /* true of some memory */
};

#endif
