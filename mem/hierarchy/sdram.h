/*
 * The time that SDRAM takes, behind a controller like LiteDRAM: one transfer at a time, rows left
 * open, and addresses that run through a row, then the banks, then the rows. The controller's own
 * delays were read off its RTL; mem/hierarchy/README.md has the rules.
 */
#ifndef MEM_HIERARCHY_SDRAM_H
#define MEM_HIERARCHY_SDRAM_H

#include "support/base/snapshot.h"
#include "support/trace/timing_config.h"

#define NO_ROW UINT32_MAX

/* Times are cycles since reset. */
struct sdram {
	uint32_t row_bits, bank_bits, width_bits; /* of the configuration, to save dividing */
	uint32_t open_rows[MOST_SDRAM_BANKS];
	uint32_t last_bank;
	bool is_writing;	   /* the direction of the data bus */
	uint64_t next_refresh;	   /* no transfer's command may start from this cycle on */
	uint64_t free_at;	   /* the earliest cycle of any command */
	uint64_t may_precharge_at; /* for the last bank, after its activation and its data */
};

struct sdram_transfer {
	uint32_t offset, bytes; /* within the memory */
	bool is_write;
};

struct sdram_outcome {
	uint64_t done;	     /* the cycle in which the last transfer's requester can go on */
	uint32_t row_misses; /* transfers that had to open their row */
};

void sdram_reset(struct sdram *sdram, const struct sdram_config *config);
void sdram_snapshot(struct sdram *sdram, struct snapshot *snapshot);

/* Makes the transfers, one after another, for a request that is first seen in cycle `now`. */
struct sdram_outcome sdram_run(struct sdram *sdram, const struct sdram_config *config, uint64_t now,
			       const struct sdram_transfer *transfers, uint32_t count);

/* The most cycles that this many transfers of this size take. */
uint32_t sdram_worst_case(const struct sdram_config *config, uint32_t bytes, uint32_t count);

#endif
