#include "mem/hierarchy/sdram.h"

#include "support/base/bits.h"

/* LiteDRAM's own delays, in cycles. */
enum {
	TO_CONTROLLER = 6,   /* from a request to its first command */
	FROM_CONTROLLER = 2, /* from the last word on the data bus to the requester */
	BETWEEN_TRANSFERS = 3,
	PHY_LATENCY = 2, /* with CL, the read latency, which turning the bus round takes too */
	READ_TO_PRECHARGE = 4,
	FIRST_REFRESH = 3, /* after tREFI */
	TO_REFRESH = 3,	   /* from stopping the banks to precharging them */
	FROM_REFRESH = 2,
};

static void close_rows(struct sdram *sdram)
{
	for (uint32_t i = 0; i < MOST_SDRAM_BANKS; i++)
		sdram->open_rows[i] = NO_ROW;
}

void sdram_reset(struct sdram *sdram, const struct sdram_config *config)
{
	*sdram = (struct sdram){ .next_refresh = config->trefi + FIRST_REFRESH };
	close_rows(sdram);
}

void sdram_snapshot(struct sdram *sdram, struct snapshot *snapshot)
{
	static const struct field fields[] = {
		ARRAY_FIELD(struct sdram, open_rows),
		FIELD(struct sdram, last_bank),
		FLAG_FIELD(struct sdram, is_writing),
		BOUNDED_FIELD(struct sdram, next_refresh, INT64_MAX),
		BOUNDED_FIELD(struct sdram, free_at, INT64_MAX),
		BOUNDED_FIELD(struct sdram, may_precharge_at, INT64_MAX),
		{ 0 },
	};

	snapshot_part(snapshot, "sdram");
	snapshot_fields(snapshot, fields, sdram);
}

static uint32_t refresh_cycles(const struct sdram_config *config)
{
	return config->trp + config->trfc + FROM_REFRESH;
}

/* Makes the refresh that is due by `cycle`. Of several, only the last can still delay anything. */
static void refresh(struct sdram *sdram, const struct sdram_config *config, uint64_t cycle)
{
	const uint64_t due = cycle - (cycle - sdram->next_refresh) % config->trefi;

	sdram->free_at =
		max_u64(due + TO_REFRESH, sdram->may_precharge_at) + refresh_cycles(config);
	sdram->next_refresh = due + config->trefi;
	close_rows(sdram);
}

/* Opens the row, starting in `cycle`. Returns the first cycle for a read or write of it. */
static uint64_t open_row(struct sdram *sdram, const struct sdram_config *config, uint32_t bank,
			 uint32_t row, uint64_t cycle)
{
	uint64_t activated = max_u64(cycle + 1, sdram->free_at);

	if (sdram->open_rows[bank] != NO_ROW)
		activated =
			max_u64(activated, bank == sdram->last_bank ? sdram->may_precharge_at : 0) +
			config->trp;
	sdram->open_rows[bank] = row;
	sdram->may_precharge_at = activated + config->tras;
	return activated + config->trcd;
}

static uint32_t read_latency(const struct sdram_config *config)
{
	return config->cl + PHY_LATENCY;
}

/*
 * Gives the commands of a transfer, from `cycle` on, and returns the cycle after the last. A
 * refresh comes before any command but one that the bank has begun to prepare, and closes the row.
 */
static uint64_t transfer(struct sdram *sdram, const struct sdram_config *config,
			 struct sdram_transfer what, uint64_t cycle, uint32_t *row_misses)
{
	const uint32_t bank = sdram_bank(config, what.offset), row = sdram_row(config, what.offset);
	bool has_refreshed = false;

	cycle += bank != sdram->last_bank;
	for (uint32_t done = 0; done < what.bytes;) {
		if (cycle + (sdram->open_rows[bank] != row) >= sdram->next_refresh &&
		    !has_refreshed) {
			refresh(sdram, config, max_u64(cycle, sdram->next_refresh));
			has_refreshed = sdram->free_at > cycle;
		} else if (sdram->open_rows[bank] != row) {
			cycle = open_row(sdram, config, bank, row, cycle);
			sdram->last_bank = bank;
			++*row_misses;
		} else if (sdram->is_writing != what.is_write) {
			cycle += what.is_write ? read_latency(config) : config->twtr;
			sdram->is_writing = what.is_write;
		} else {
			sdram->may_precharge_at =
				max_u64(sdram->may_precharge_at,
					cycle + (what.is_write ? read_latency(config) + config->twr
							       : READ_TO_PRECHARGE));
			done += config->width;
			cycle++;
		}
	}
	sdram->last_bank = bank;
	sdram->free_at = cycle;
	return cycle;
}

struct sdram_outcome sdram_run(struct sdram *sdram, const struct sdram_config *config, uint64_t now,
			       const struct sdram_transfer *transfers, uint32_t count)
{
	struct sdram_outcome outcome = { .done = now };
	uint64_t cycle = max_u64(now + TO_CONTROLLER, sdram->free_at);
	const uint64_t start = cycle - TO_CONTROLLER;

	for (uint32_t i = 0; i < count; i++) {
		cycle = transfer(sdram, config, transfers[i], cycle, &outcome.row_misses);
		outcome.done = now + (cycle - 1 - start) +
			       (transfers[i].is_write ? 0 : read_latency(config) + FROM_CONTROLLER);
		cycle += BETWEEN_TRANSFERS;
	}
	return outcome;
}

uint32_t sdram_worst_case(const struct sdram_config *config, uint32_t bytes)
{
	const uint32_t to_close =
		config->tras + read_latency(config) + config->twr + READ_TO_PRECHARGE;
	const uint32_t to_open =
		1 + to_close + config->trp + config->trcd + read_latency(config) + config->twtr;

	return TO_CONTROLLER + 1 + 2 * to_open + TO_REFRESH + refresh_cycles(config) +
	       bytes / config->width + 1 + read_latency(config) + FROM_CONTROLLER +
	       BETWEEN_TRANSFERS;
}
