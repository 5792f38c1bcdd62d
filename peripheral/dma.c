/* One engine serves all channels, a word a cycle. The words of a burst move when it ends. */
#include "peripheral/dma.h"

#include "peripheral/registers.h"

enum { CSR, INT_MSK_A, INT_MSK_B, INT_SRC_A, INT_SRC_B, SHARED_REGISTERS };
enum { CH_CSR, CH_SZ, CH_A0, CH_AM0, CH_A1, CH_AM1, CH_DESC, CH_SWPTR, CHANNEL_WORDS };
enum { CHANNELS = 31, BURST_WORDS = 8, PAUSE = 1 };

enum channel_bits {
	ENABLE = 1 << 0,
	STEP_DESTINATION = 1 << 3,
	STEP_SOURCE = 1 << 4,
	HANDSHAKE = 1 << 5,
	AUTO_RESTART = 1 << 6,
	USE_DESCRIPTORS = 1 << 7,
	WRITE_BACK_SIZE = 1 << 8,
	STOP = 1 << 9,
	BUSY = 1 << 10,
	DONE = 1 << 11,
	ERROR = 1 << 12,
	PRIORITY = 7 << 13,
	ON_ERROR = 1 << 17,
	ON_DONE = 1 << 18,
	ON_CHUNK = 1 << 19,
	FLAG_SHIFT = 3, /* from each of those three to its flag */
	CLEARED_BY_READING = ERROR | 7 << 20,
};

/* A channel without descriptors works from a control word of the same form. */
enum control_bits {
	CONTROL_SIZE = 0xfff,
	CONTROL_STEP_DESTINATION = 1 << 18,
	CONTROL_STEP_SOURCE = 1 << 19,
	CONTROL_LAST = 1 << 20,
};

enum { DESCRIPTOR_WORDS = 4 };

struct dma {
	struct device dev;
	uint32_t registers[(1 + CHANNELS) * CHANNEL_WORDS];
	/* What each channel has still to do. The size in `control` counts down. */
	uint32_t control[CHANNELS], source[CHANNELS], destination[CHANNELS], link[CHANNELS];
	uint32_t moved_in_chunk[CHANNELS];
	uint32_t need_descriptor; /* a bit for each channel */
	uint32_t served, burst;	  /* the channel of the latest burst, and its words */
	struct event burst_end;
};

static const struct bit_field csr_fields[] = {
	{ "CH_EN", 0, 1 },    { "DST_SEL", 1, 1 },   { "SRC_SEL", 2, 1 },
	{ "INC_DST", 3, 1 },  { "INC_SRC", 4, 1 },   { "MODE", 5, 1 },
	{ "ARS", 6, 1 },      { "USE_ED", 7, 1 },    { "SZ_WB", 8, 1 },
	{ "STOP", 9, 1 },     { "BUSY", 10, 1 },     { "DONE", 11, 1 },
	{ "ERR", 12, 1 },     { "PRIORITY", 13, 3 }, { "REST_EN", 16, 1 },
	{ "INE_ERR", 17, 1 }, { "INE_DONE", 18, 1 }, { "INE_CHK_DONE", 19, 1 },
	{ "INT_ERR", 20, 1 }, { "INT_DONE", 21, 1 }, { "INT_CHK_DONE", 22, 1 },
	{ .name = NULL },
};

static const struct bit_field size_fields[] = { { "TOT_SZ", 0, 12 },
						{ "CHK_SZ", 16, 9 },
						{ .name = NULL } };

/* clang-format off */
#define CHANNEL_REGISTER(n, name, initial, writable, fields) \
	{ "CH" #n "_" #name, 4 * (((n) + 1) * CHANNEL_WORDS + CH_##name), initial, writable, fields }
#define CHANNEL(n) \
	CHANNEL_REGISTER(n, CSR, 0, 0xfe1ff, csr_fields), \
	CHANNEL_REGISTER(n, SZ, 0, 0x1ff0fff, size_fields), \
	CHANNEL_REGISTER(n, A0, 0, UINT32_MAX, NULL), \
	CHANNEL_REGISTER(n, AM0, 0xfffffffc, UINT32_MAX, NULL), \
	CHANNEL_REGISTER(n, A1, 0, UINT32_MAX, NULL), \
	CHANNEL_REGISTER(n, AM1, 0xfffffffc, UINT32_MAX, NULL), \
	CHANNEL_REGISTER(n, DESC, 0, UINT32_MAX, NULL), \
	CHANNEL_REGISTER(n, SWPTR, 0, UINT32_MAX, NULL)

static const struct device_register dma_registers[] = {
	WORD_REGISTER(CSR, 0, PAUSE, BIT_FIELDS({ "PAUSE", 0, 1 })),
	WORD_REGISTER(INT_MSK_A, 0, INT32_MAX, NULL),
	WORD_REGISTER(INT_MSK_B, 0, INT32_MAX, NULL),
	WORD_REGISTER(INT_SRC_A, 0, 0, NULL),
	WORD_REGISTER(INT_SRC_B, 0, 0, NULL),
	CHANNEL(0), CHANNEL(1), CHANNEL(2), CHANNEL(3), CHANNEL(4), CHANNEL(5), CHANNEL(6),
	CHANNEL(7), CHANNEL(8), CHANNEL(9), CHANNEL(10), CHANNEL(11), CHANNEL(12), CHANNEL(13),
	CHANNEL(14), CHANNEL(15), CHANNEL(16), CHANNEL(17), CHANNEL(18), CHANNEL(19), CHANNEL(20),
	CHANNEL(21), CHANNEL(22), CHANNEL(23), CHANNEL(24), CHANNEL(25), CHANNEL(26), CHANNEL(27),
	CHANNEL(28), CHANNEL(29), CHANNEL(30),
	{ .name = NULL },
};
/* clang-format on */

static uint32_t *registers_of(struct dma *dma, uint32_t channel)
{
	return dma->registers + (size_t)(channel + 1) * CHANNEL_WORDS;
}

static void update_line(struct dma *dma)
{
	device_set_irq(&dma->dev, dma->registers[INT_SRC_A] & dma->registers[INT_MSK_A]);
}

static void interrupt(struct dma *dma, uint32_t channel, enum channel_bits occasion)
{
	uint32_t *csr = &registers_of(dma, channel)[CH_CSR];
	uint32_t to_a = dma->registers[INT_MSK_A] & 1U << channel;
	uint32_t to_b = dma->registers[INT_MSK_B] & 1U << channel;

	if (!(*csr & occasion) || !(to_a | to_b))
		return;
	*csr |= occasion << FLAG_SHIFT;
	dma->registers[INT_SRC_A] |= to_a;
	dma->registers[INT_SRC_B] |= to_b;
	update_line(dma);
}

static void end_transfer(struct dma *dma, uint32_t channel, enum channel_bits outcome)
{
	uint32_t *csr = &registers_of(dma, channel)[CH_CSR];

	*csr = (*csr & ~(uint32_t)(ENABLE | BUSY)) | outcome;
	interrupt(dma, channel, outcome == DONE ? ON_DONE : ON_ERROR);
}

static void begin_transfer(struct dma *dma, uint32_t channel)
{
	uint32_t *registers = registers_of(dma, channel);
	uint32_t csr = registers[CH_CSR];

	registers[CH_CSR] |= ENABLE | BUSY;
	dma->control[channel] = (registers[CH_SZ] & CONTROL_SIZE) | CONTROL_LAST |
				(csr & STEP_SOURCE ? CONTROL_STEP_SOURCE : 0) |
				(csr & STEP_DESTINATION ? CONTROL_STEP_DESTINATION : 0);
	dma->source[channel] = registers[CH_A0];
	dma->destination[channel] = registers[CH_A1];
	dma->moved_in_chunk[channel] = 0;
	dma->need_descriptor &= ~(1U << channel);
	if (csr & USE_DESCRIPTORS)
		dma->need_descriptor |= 1U << channel;
}

/* Consecutive words make one transfer in the recording. */
static void extend(const struct dma *dma, struct bus_transfer *run, uint32_t address)
{
	if (address != run->address + run->size) {
		bus_note_transfer(dma->dev.wiring.bus, run);
		run->address = address;
		run->size = 0;
	}
	run->size += 4;
}

static bool read_word(struct dma *dma, struct bus_transfer *run, uint32_t address, uint32_t *word)
{
	if (!bus_read(dma->dev.wiring.bus, address & ~3U, WIDTH_32, word))
		return false;
	extend(dma, run, address & ~3U);
	return true;
}

static bool write_word(struct dma *dma, struct bus_transfer *run, uint32_t address, uint32_t word)
{
	struct bus *bus = dma->dev.wiring.bus;
	uint8_t bytes[WIDTH_32];
	const struct bus_write write = { address & ~3U, bytes, sizeof(bytes), .by_dma = true,
					 .master = run->master };

	store_be32(bytes, word);
	if (!bus_copy(bus, write) && !bus_write(bus, write.address, WIDTH_32, word))
		return false;
	extend(dma, run, write.address);
	return true;
}

struct traffic {
	struct bus_transfer reads, writes;
};

static bool fetch_descriptor(struct dma *dma, uint32_t channel, struct traffic *traffic)
{
	uint32_t *words[DESCRIPTOR_WORDS] = { &dma->control[channel], &dma->source[channel],
					      &dma->destination[channel], &dma->link[channel] };
	uint32_t address = registers_of(dma, channel)[CH_DESC];

	dma->need_descriptor &= ~(1U << channel);
	dma->moved_in_chunk[channel] = 0;
	for (uint32_t i = 0; i < DESCRIPTOR_WORDS; i++)
		if (!read_word(dma, &traffic->reads, address + 4 * i, words[i]))
			return false;
	return true;
}

static uint32_t step_within(uint32_t address, uint32_t mask)
{
	return (address & ~mask) | ((address + 4) & mask);
}

static uint32_t chunk_size(struct dma *dma, uint32_t channel)
{
	return registers_of(dma, channel)[CH_SZ] >> 16;
}

/* A transfer may write to this device, so nothing is taken to stay as it was. */
static bool move_words(struct dma *dma, uint32_t channel, uint32_t count, struct traffic *traffic)
{
	const uint32_t *registers = registers_of(dma, channel);
	uint32_t *control = &dma->control[channel];

	for (uint32_t word; count && registers[CH_CSR] & BUSY && *control & CONTROL_SIZE; count--) {
		uint32_t from = dma->source[channel];
		uint32_t to = dma->destination[channel];

		if (*control & CONTROL_STEP_SOURCE)
			dma->source[channel] = step_within(from, registers[CH_AM0]);
		if (*control & CONTROL_STEP_DESTINATION)
			dma->destination[channel] = step_within(to, registers[CH_AM1]);
		--*control;
		if (!read_word(dma, &traffic->reads, from, &word) ||
		    !write_word(dma, &traffic->writes, to, word))
			return false;
		if (++dma->moved_in_chunk[channel] == chunk_size(dma, channel)) {
			dma->moved_in_chunk[channel] = 0;
			interrupt(dma, channel, ON_CHUNK);
		}
	}
	return true;
}

static void finish_block(struct dma *dma, uint32_t channel, struct traffic *traffic)
{
	uint32_t *registers = registers_of(dma, channel);
	uint32_t csr = registers[CH_CSR];

	if (csr & USE_DESCRIPTORS && csr & WRITE_BACK_SIZE &&
	    !write_word(dma, &traffic->writes, registers[CH_DESC], dma->control[channel])) {
		end_transfer(dma, channel, ERROR);
	} else if (!(dma->control[channel] & CONTROL_LAST)) {
		registers[CH_DESC] = dma->link[channel];
		dma->need_descriptor |= 1U << channel;
	} else {
		end_transfer(dma, channel, DONE);
		if (csr & AUTO_RESTART && !(csr & USE_DESCRIPTORS))
			begin_transfer(dma, channel);
	}
}

/* The highest priority goes first, and equals take turns. CHANNELS if none is ready. */
static uint32_t choose_channel(struct dma *dma)
{
	uint32_t best = CHANNELS;
	uint32_t best_priority = 0;

	for (uint32_t i = 1; i <= CHANNELS; i++) {
		uint32_t channel = (dma->served + i) % CHANNELS;
		uint32_t csr = registers_of(dma, channel)[CH_CSR];

		if ((csr & (BUSY | HANDSHAKE)) == BUSY &&
		    (best == CHANNELS || (csr & PRIORITY) > best_priority)) {
			best = channel;
			best_priority = csr & PRIORITY;
		}
	}
	return best;
}

static void start_burst(struct dma *dma, uint64_t cycle)
{
	uint32_t channel = choose_channel(dma);

	if (dma->burst_end.scheduled || dma->registers[CSR] & PAUSE || channel == CHANNELS)
		return;
	dma->served = channel;
	dma->burst = (uint32_t)min_u64(dma->control[channel] & CONTROL_SIZE, BURST_WORDS);
	if (chunk_size(dma, channel) > dma->moved_in_chunk[channel])
		dma->burst = (uint32_t)min_u64(dma->burst, chunk_size(dma, channel) -
								   dma->moved_in_chunk[channel]);
	if (dma->need_descriptor & 1U << channel)
		dma->burst = DESCRIPTOR_WORDS;
	clock_schedule(dma->dev.wiring.clock, &dma->burst_end, cycle + max_u64(dma->burst, 1));
}

static void end_burst(void *self)
{
	struct dma *dma = self;
	uint32_t channel = dma->served;
	uint32_t master = dma->dev.region->base;
	uint64_t cycle = dma->burst_end.when;
	struct traffic traffic = { { .master = master }, { .master = master, .is_write = true } };

	if (dma->need_descriptor & 1U << channel ? !fetch_descriptor(dma, channel, &traffic)
						 : !move_words(dma, channel, dma->burst, &traffic))
		end_transfer(dma, channel, ERROR);
	else if (registers_of(dma, channel)[CH_CSR] & BUSY &&
		 !(dma->control[channel] & CONTROL_SIZE))
		finish_block(dma, channel, &traffic);
	bus_note_transfer(dma->dev.wiring.bus, &traffic.reads);
	bus_note_transfer(dma->dev.wiring.bus, &traffic.writes);
	start_burst(dma, cycle);
}

/* The writable bits are already stored. */
static void command_channel(struct dma *dma, uint32_t channel, uint32_t value)
{
	uint32_t *csr = &registers_of(dma, channel)[CH_CSR];

	if (!(*csr & BUSY) && value & ENABLE) {
		*csr &= ~(uint32_t)(DONE | ERROR);
		begin_transfer(dma, channel);
	}
	if (*csr & BUSY && value & STOP)
		end_transfer(dma, channel, ERROR);
	if (!(*csr & ENABLE))
		*csr &= ~(uint32_t)BUSY;
	if (!(*csr & BUSY) && dma->served == channel)
		clock_cancel(dma->dev.wiring.clock, &dma->burst_end);
	if (*csr & BUSY && *csr & HANDSHAKE)
		device_blame_guest(&dma->dev,
				   "the guest started a channel in handshake mode, but no "
				   "device drives the handshake, so it will wait for ever");
}

static bool is_channel_csr(uint32_t offset)
{
	return offset && offset / 4 % CHANNEL_WORDS == CH_CSR;
}

static uint32_t dma_peek(const void *self, uint32_t offset, enum width width)
{
	(void)width;
	return ((const struct dma *)self)->registers[offset / 4];
}

static uint32_t dma_read(void *self, uint32_t offset, enum width width)
{
	struct dma *dma = self;
	uint32_t value = dma_peek(dma, offset, width);

	if (offset / 4 == INT_SRC_A || offset / 4 == INT_SRC_B)
		dma->registers[offset / 4] = 0;
	else if (is_channel_csr(offset))
		dma->registers[offset / 4] &= ~(uint32_t)CLEARED_BY_READING;
	update_line(dma);
	return value;
}

static void dma_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	struct dma *dma = self;
	const struct device_register *entry = device_find_register(&dma->dev, offset);

	(void)width;
	if (!entry)
		return;
	register_store(&dma->registers[offset / 4], entry, value);
	if (is_channel_csr(offset))
		command_channel(dma, offset / 4 / CHANNEL_WORDS - 1, value);
	start_burst(dma, dma->dev.wiring.clock->now);
	update_line(dma);
}

static bool dma_open(void *self, const struct section *section, struct error *err)
{
	struct dma *dma = self;

	(void)section, (void)err;
	registers_reset(dma->registers, dma_registers);
	dma->served = CHANNELS - 1;
	dma->burst_end = (struct event){ .fire = end_burst, .self = dma };
	return true;
}

static const struct field dma_saved[] = {
	ARRAY_FIELD(struct dma, registers),
	ARRAY_FIELD(struct dma, control),
	ARRAY_FIELD(struct dma, source),
	ARRAY_FIELD(struct dma, destination),
	ARRAY_FIELD(struct dma, link),
	ARRAY_FIELD(struct dma, moved_in_chunk),
	FIELD(struct dma, need_descriptor),
	BOUNDED_FIELD(struct dma, served, CHANNELS - 1),
	BOUNDED_FIELD(struct dma, burst, BURST_WORDS),
	EVENT_FIELD(struct dma, burst_end),
	{ .name = NULL },
};

const struct device_type dma_type = {
	.section = { .name = "dma",
		     .repetition = SECTION_ADDS,
		     .keys = KEYS(DEVICE_KEYS),
		     .ignored_keys = NAMES("vapi_id") },
	.size = sizeof(struct dma),
	.span = 4 * (1 + CHANNELS) * CHANNEL_WORDS,
	.widths = WIDTH_32,
	.registers = dma_registers,
	.open = dma_open,
	.read = dma_read,
	.write = dma_write,
	.peek = dma_peek,
	.saved = dma_saved,
};
