/* A seeded, made-up run: blocks, addresses and events of every shape that the codec tells apart. */
#ifndef TESTSUITE_UNIT_RECORDING_SCRIPT_H
#define TESTSUITE_UNIT_RECORDING_SCRIPT_H

#include "support/base/bytes.h"
#include "support/trace/recorder/setup.h"
#include "testsuite/unit/seeded.h"

enum { SCRIPT_CODES = 40, SCRIPT_VARIANTS = 12, UNKNOWN_EVENT = 100 };

struct script_site {
	uint32_t habit, address, step, mask;
};

struct script_code {
	struct trace_block block;
	uint32_t words[BLOCK_MAX_INSNS];
	uint8_t accesses[BLOCK_MAX_INSNS];
	struct script_site sites[BLOCK_MAX_INSNS];
	uint32_t successors[2], variant_count, whim;
};

/* The same seed gives the same steps again, so they need not be kept for comparison. */
struct script {
	struct seeded random;
	struct script_code codes[SCRIPT_CODES];
	uint32_t code_count, current, maps;
	struct totals totals;
};

/* An event if that has a kind, else a block. */
struct script_step {
	struct trace_event event;
	struct trace_block block;
	uint32_t identity; /* below SCRIPT_CODES * SCRIPT_VARIANTS */
	struct charge charges[2];
	uint32_t addresses[2 * BLOCK_MAX_INSNS]; /* and then the values */
	uint32_t address_count, value_count;
};

void script_start(struct script *script, uint64_t seed, uint32_t longest_block);
void script_next(struct script *script, struct script_step *step);

struct take {
	uint64_t seed;
	uint32_t steps, longest_block;
	enum recording_kind kind;
	bool restless; /* the engine also forgets tags, ends buffers and defines idle blocks */
};

extern const struct recording_context script_context;

/* The file's bytes. */
struct bytes script_record(const struct take *take);

enum { LONG_RUN_BLOCKS = (1 << 26) + 1 };

/* Over 2^32 instructions: a block of 64 at 0x100, with this charge or none, again and again. */
struct bytes script_record_long_run(const struct charge *charge);

/* A recorder whose file has no name. Closing it gives the file's bytes. */
struct studio {
	int fd;
	char path[32];
	struct recorder *recorder;
};

void studio_open(struct studio *studio, enum recording_kind kind,
		 const struct recording_context *context);
void studio_play(struct studio *studio, uint32_t tag, const uint32_t *addresses, uint32_t count);
struct bytes studio_close(struct studio *studio, const struct totals *totals);

#endif
