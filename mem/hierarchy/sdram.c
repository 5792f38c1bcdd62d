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
	if (!config->enabled)
		return;
	sdram->row_bits = log2_u64(config->row_bytes);
	sdram->bank_bits = log2_u64(config->banks);
	sdram->width_bits = log2_u64(config->width);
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

/* The cycles from a read or write command until its row may be closed. */
static uint32_t recovery(const struct sdram_config *config, bool is_write)
{
	return is_write ? read_latency(config) + config->twr : READ_TO_PRECHARGE;
}

/*
 * Gives the commands of a transfer, from `cycle` on, and returns the cycle after the last. A
 * refresh comes before any command but one that the bank has begun to prepare, and closes the row.
 */
static uint64_t transfer(struct sdram *sdram, const struct sdram_config *config,
			 struct sdram_transfer what, uint64_t cycle, uint32_t *row_misses)
{
	const uint32_t bank = what.offset >> sdram->row_bits & (config->banks - 1);
	const uint32_t row = what.offset >> sdram->row_bits >> sdram->bank_bits;
	uint64_t words = ((what.bytes - 1) >> sdram->width_bits) + 1;
	bool has_refreshed = false;

	cycle += bank != sdram->last_bank;
	while (words) {
		if (UNLIKELY(cycle + (sdram->open_rows[bank] != row) >= sdram->next_refresh) &&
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
			const uint64_t run =
				has_refreshed ? words : min_u64(words, sdram->next_refresh - cycle);

			cycle += run;
			words -= run;
			sdram->may_precharge_at =
				max_u64(sdram->may_precharge_at,
					cycle - 1 + recovery(config, what.is_write));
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

uint32_t sdram_worst_case(const struct sdram_config *config, uint32_t bytes, uint32_t count)
{
	const uint32_t to_close = (uint32_t)max_u64(
		config->tras, max_u64(recovery(config, true), recovery(config, false)));
	const uint32_t to_turn = (uint32_t)max_u64(read_latency(config), config->twtr);
	const uint32_t each = 1 + to_close + config->trp + config->trcd + to_turn +
			      (bytes - 1) / config->width + 1 + BETWEEN_TRANSFERS;
	const uint32_t per_refresh =
		TO_REFRESH + to_close + refresh_cycles(config) + 1 + config->trcd;
	const uint32_t cycles =
		TO_CONTROLLER + count * each + read_latency(config) + FROM_CONTROLLER;

	/* A transfer waits for one refresh at most. */
	return cycles + per_refresh * (cycles + 2 * per_refresh < config->trefi ? 1 : count);
}
