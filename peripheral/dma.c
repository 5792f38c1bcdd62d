/*
 * The OpenCores Wishbone DMA controller.
 *
 * One engine serves all DMA channels, a word a cycle. A channel's transfer is one block of words,
 * or one for each descriptor. A block is divided into chunks, whose size the guest sets. The model
 * moves a burst of up to BURST_WORDS words at a time, all at the burst's end.
 *
 * The registers follow wb_dma_ch_rf.v and wb_dma_de.v; peripheral/README.md lists where or1ksim
 * differs.
 */
#include <string.h>

#include "peripheral/device.h"

enum { CSR, INT_MSK_A, INT_MSK_B, INT_SRC_A, INT_SRC_B, SHARED_REGISTERS };
enum { CH_CSR, CH_SZ, CH_A0, CH_AM0, CH_A1, CH_AM1, CH_DESC, CH_SWPTR, CHANNEL_WORDS };
enum { CHANNELS = 31, BURST_WORDS = 8, PAUSE = 1 };
enum { SIZE_ENDLESS = 1 << 15, CHUNK_MASK = 0x1ff, DESCRIPTOR_LOADED = 1, DESCRIPTOR_ALIGN = 16 };

/* The bits of an address that are incremented whatever its mask is. */
enum { ALWAYS_INCREMENTED = 0xf };

enum channel_bits {
	ENABLE = 1 << 0,
	FROM_DESCRIPTOR = 0xf << 1, /* the two interfaces, and which addresses step */
	HANDSHAKE = 1 << 5,
	AUTO_RESTART = 1 << 6,
	USE_DESCRIPTORS = 1 << 7,
	WRITE_BACK_SIZE = 1 << 8,
	STOP = 1 << 9,
	BUSY = 1 << 10, /* stored throughout a transfer, even while the engine serves others */
	DONE = 1 << 11,
	ERROR = 1 << 12,
	PRIORITY = 7 << 13,
	ON_ERROR = 1 << 17,
	ON_DONE = 1 << 18,
	ON_CHUNK = 1 << 19,
	INTERRUPT_ENABLES = ON_ERROR | ON_DONE | ON_CHUNK,
	FLAG_SHIFT = 3, /* from each interrupt enable up to its flag */
	CLEARED_BY_READING = ERROR | INTERRUPT_ENABLES << FLAG_SHIFT,
};

/* A channel without descriptors works from a control word of the same form. */
enum descriptor_control {
	CONTROL_SIZE = 0xfff,
	CONTROL_STEP_DESTINATION = 1 << 18,
	CONTROL_STEP_SOURCE = 1 << 19,
	CONTROL_LAST = 1 << 20,
	CONTROL_CSR_SHIFT = 15, /* from FROM_DESCRIPTOR to the same bits here */
};

enum { DESCRIPTOR_WORDS = 4 };

struct dma {
	struct device dev;
	/* CHn_SZ, CHn_A0 and CHn_A1 are as written, and read as that plus their `progress`. */
	uint32_t registers[(1 + CHANNELS) * CHANNEL_WORDS];
	uint32_t progress[(1 + CHANNELS) * CHANNEL_WORDS];
	/* For or1ksim's drivers: the bits of INT_SRC_A that have been read, and how often. */
	uint32_t acknowledged, source_reads;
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

static const struct bit_field size_fields[] = {
	{ "TOT_SZ", 0, 12 }, { "INF", 15, 1 }, { "CHK_SZ", 16, 9 }, { .name = NULL }
};

/* clang-format off */
#define CHANNEL_REGISTER(n, name, initial, writable, fields) \
	{ "CH" #n "_" #name, 4 * (((n) + 1) * CHANNEL_WORDS + CH_##name), initial, writable, fields }
#define CHANNEL(n) \
	CHANNEL_REGISTER(n, CSR, 0, 0xfe1ff, csr_fields), \
	CHANNEL_REGISTER(n, SZ, 0, 0x7ff8fff, size_fields), \
	CHANNEL_REGISTER(n, A0, 0, 0xfffffffc, NULL), \
	CHANNEL_REGISTER(n, AM0, 0xfffffffc, UINT32_MAX, NULL), \
	CHANNEL_REGISTER(n, A1, 0, 0xfffffffc, NULL), \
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

static size_t first_word(uint32_t channel)
{
	return (size_t)(channel + 1) * CHANNEL_WORDS;
}

static uint32_t *registers_of(struct dma *dma, uint32_t channel)
{
	return dma->registers + first_word(channel);
}

static uint32_t current_value(const struct dma *dma, size_t word)
{
	return dma->registers[word] + dma->progress[word];
}

static void set_current_value(struct dma *dma, size_t word, uint32_t value)
{
	dma->progress[word] = value - dma->registers[word];
}

/* INT_SRC_A and INT_SRC_B follow the channels' flags. or1ksim latches INT_SRC_A. */
static void update_line(struct dma *dma)
{
	uint32_t *registers = dma->registers;
	uint32_t requests = 0;

	for (uint32_t channel = 0; channel < CHANNELS; channel++) {
		uint32_t csr = registers_of(dma, channel)[CH_CSR];

		if (csr >> FLAG_SHIFT & csr & INTERRUPT_ENABLES)
			requests |= 1U << channel;
	}
	registers[INT_SRC_B] = requests & registers[INT_MSK_B];
	if (!device_follows_or1ksim(&dma->dev))
		registers[INT_SRC_A] = requests & registers[INT_MSK_A];
	device_set_irq(&dma->dev, registers[INT_SRC_A] & registers[INT_MSK_A] & ~dma->acknowledged);
}

static void forget_acknowledged(struct dma *dma)
{
	dma->registers[INT_SRC_A] &= ~dma->acknowledged;
	dma->acknowledged = dma->source_reads = 0;
}

static void set_flag(struct dma *dma, uint32_t channel, enum channel_bits cause)
{
	uint32_t *csr = &registers_of(dma, channel)[CH_CSR];

	*csr |= cause << FLAG_SHIFT;
	if (*csr & cause && dma->registers[INT_MSK_A] & 1U << channel) {
		forget_acknowledged(dma);
		dma->registers[INT_SRC_A] |= 1U << channel;
	}
}

/* The engine writes its counters back to the channel's registers. */
static void update_registers(struct dma *dma, uint32_t channel)
{
	size_t first = first_word(channel);

	set_current_value(dma, first + CH_SZ,
			  (dma->registers[first + CH_SZ] & ~(uint32_t)CONTROL_SIZE) |
				  (dma->control[channel] & CONTROL_SIZE));
	set_current_value(dma, first + CH_A0, dma->source[channel] & ~3U);
	set_current_value(dma, first + CH_A1, dma->destination[channel] & ~3U);
	dma->moved_in_chunk[channel] = 0;
}

static void reload_registers(struct dma *dma, uint32_t channel)
{
	memset(dma->progress + first_word(channel), 0, CHANNEL_WORDS * sizeof(*dma->progress));
}

static void finish_transfer(struct dma *dma, uint32_t channel)
{
	uint32_t *csr = &registers_of(dma, channel)[CH_CSR];

	*csr = (*csr & ~(uint32_t)(ENABLE | BUSY)) | DONE;
	set_flag(dma, channel, ON_DONE);
}

/* The RTL leaves a failed channel enabled, so the transfer goes on once a read clears the error. */
static void fail_transfer(struct dma *dma, uint32_t channel)
{
	uint32_t *csr = &registers_of(dma, channel)[CH_CSR];

	update_registers(dma, channel);
	*csr |= ERROR;
	if (device_follows_or1ksim(&dma->dev))
		*csr &= ~(uint32_t)(ENABLE | BUSY);
	set_flag(dma, channel, ON_ERROR);
}

static void begin_transfer(struct dma *dma, uint32_t channel)
{
	size_t first = first_word(channel);
	uint32_t csr = dma->registers[first + CH_CSR];

	dma->registers[first + CH_CSR] |= ENABLE | BUSY;
	dma->control[channel] = (current_value(dma, first + CH_SZ) & CONTROL_SIZE) | CONTROL_LAST |
				(csr & FROM_DESCRIPTOR) << CONTROL_CSR_SHIFT;
	dma->source[channel] = current_value(dma, first + CH_A0);
	dma->destination[channel] = current_value(dma, first + CH_A1);
	dma->moved_in_chunk[channel] = 0;
	dma->need_descriptor &= ~(1U << channel);
	if (csr & USE_DESCRIPTORS)
		dma->need_descriptor |= 1U << channel;
}

/* Consecutive words make one transfer in the recording. */
static void extend_transfer(const struct dma *dma, struct bus_transfer *run, uint32_t address)
{
	if (address != run->address + run->size) {
		bus_note_transfer(dma->dev.wiring->bus, run);
		run->address = address;
		run->size = 0;
	}
	run->size += 4;
}

static bool read_word(struct dma *dma, struct bus_transfer *run, uint32_t address, uint32_t *word)
{
	if (!bus_read(dma->dev.wiring->bus, address & ~3U, WIDTH_32, word))
		return false;
	extend_transfer(dma, run, address & ~3U);
	return true;
}

static bool write_word(struct dma *dma, struct bus_transfer *run, uint32_t address, uint32_t word)
{
	struct bus *bus = dma->dev.wiring->bus;
	uint8_t bytes[WIDTH_32];
	const struct bus_write write = { address & ~3U, bytes, sizeof(bytes), .by_dma = true,
					 .master = run->master };

	store_be32(bytes, word);
	if (!bus_copy(bus, write) && !bus_write(bus, write.address, WIDTH_32, word))
		return false;
	extend_transfer(dma, run, write.address);
	return true;
}

struct burst_traffic {
	struct bus_transfer reads, writes;
};

static bool fetch_descriptor(struct dma *dma, uint32_t channel, struct burst_traffic *traffic)
{
	uint32_t *words[DESCRIPTOR_WORDS] = { &dma->control[channel], &dma->source[channel],
					      &dma->destination[channel], &dma->link[channel] };
	uint32_t *registers = registers_of(dma, channel);
	uint32_t address = registers[CH_DESC];

	for (uint32_t i = 0; i < DESCRIPTOR_WORDS; i++)
		if (!read_word(dma, &traffic->reads, address + 4 * i, words[i]))
			return false;
	dma->need_descriptor &= ~(1U << channel);
	if (!device_follows_or1ksim(&dma->dev))
		dma->link[channel] &= ~(DESCRIPTOR_ALIGN - 1U);
	registers[CH_CSR] = (registers[CH_CSR] & ~(uint32_t)FROM_DESCRIPTOR) |
			    (dma->control[channel] >> CONTROL_CSR_SHIFT & FROM_DESCRIPTOR);
	update_registers(dma, channel);
	return true;
}

static void step_within(const struct dma *dma, uint32_t *address, uint32_t mask)
{
	if (!device_follows_or1ksim(&dma->dev))
		mask |= ALWAYS_INCREMENTED;
	*address = (*address & ~mask) | ((*address + 4) & mask);
}

static uint32_t chunk_size(struct dma *dma, uint32_t channel)
{
	return registers_of(dma, channel)[CH_SZ] >> 16 & CHUNK_MASK;
}

/* The words left in the current block, which has no end if CHn_SZ says so. */
static uint32_t words_left(struct dma *dma, uint32_t channel)
{
	return registers_of(dma, channel)[CH_SZ] & SIZE_ENDLESS
		       ? UINT32_MAX
		       : dma->control[channel] & CONTROL_SIZE;
}

/* In the RTL a block without a chunk size is one chunk. or1ksim's drivers expect no flag for it. */
static void finish_chunk(struct dma *dma, uint32_t channel)
{
	update_registers(dma, channel);
	if (!device_follows_or1ksim(&dma->dev) || chunk_size(dma, channel) ||
	    registers_of(dma, channel)[CH_CSR] & ON_CHUNK)
		set_flag(dma, channel, ON_CHUNK);
}

/* A transfer may write to this device's own registers, so each word reads them afresh. */
static bool move_words(struct dma *dma, uint32_t channel, uint32_t count,
		       struct burst_traffic *traffic)
{
	const uint32_t *registers = registers_of(dma, channel);
	uint32_t *control = &dma->control[channel];

	for (uint32_t word; count && registers[CH_CSR] & BUSY && words_left(dma, channel);
	     count--) {
		*control = (*control & ~(uint32_t)CONTROL_SIZE) | ((*control - 1) & CONTROL_SIZE);
		if (!read_word(dma, &traffic->reads, dma->source[channel], &word))
			return false;
		if (*control & CONTROL_STEP_SOURCE)
			step_within(dma, &dma->source[channel], registers[CH_AM0]);
		if (!write_word(dma, &traffic->writes, dma->destination[channel], word))
			return false;
		if (*control & CONTROL_STEP_DESTINATION)
			step_within(dma, &dma->destination[channel], registers[CH_AM1]);
		if (++dma->moved_in_chunk[channel] == chunk_size(dma, channel))
			finish_chunk(dma, channel);
	}
	return true;
}

/*
 * Only or1ksim writes the size back to the descriptor here. The RTL does so only when a device's
 * handshake cuts the block short.
 */
static void finish_block(struct dma *dma, uint32_t channel, struct burst_traffic *traffic)
{
	uint32_t *registers = registers_of(dma, channel);
	uint32_t csr = registers[CH_CSR];
	bool or1ksim = device_follows_or1ksim(&dma->dev);

	finish_chunk(dma, channel);
	if (or1ksim && csr & USE_DESCRIPTORS && csr & WRITE_BACK_SIZE &&
	    !write_word(dma, &traffic->writes, registers[CH_DESC], dma->control[channel])) {
		fail_transfer(dma, channel);
	} else if (!(dma->control[channel] & CONTROL_LAST)) {
		registers[CH_DESC] = dma->link[channel];
		dma->need_descriptor |= 1U << channel;
	} else if ((csr & (AUTO_RESTART | USE_DESCRIPTORS)) == AUTO_RESTART) {
		if (or1ksim)
			finish_transfer(dma, channel);
		reload_registers(dma, channel);
		begin_transfer(dma, channel);
	} else {
		if (!or1ksim && csr & USE_DESCRIPTORS)
			registers[CH_DESC] = dma->link[channel];
		finish_transfer(dma, channel);
	}
}

static bool is_ready(struct dma *dma, uint32_t channel)
{
	return (registers_of(dma, channel)[CH_CSR] & (BUSY | HANDSHAKE | ERROR)) == BUSY;
}

/*
 * Returns the channel to serve next, or CHANNELS if none may run. The highest priority goes first,
 * and equals take turns. In the RTL a channel keeps the engine until its chunk ends; or1ksim runs
 * the channels side by side.
 */
static uint32_t choose_channel(struct dma *dma)
{
	uint32_t best = CHANNELS;
	uint32_t best_priority = 0;

	if (!device_follows_or1ksim(&dma->dev) && dma->moved_in_chunk[dma->served] &&
	    is_ready(dma, dma->served))
		return dma->served;
	if (dma->registers[CSR] & PAUSE)
		return CHANNELS;
	for (uint32_t i = 1; i <= CHANNELS; i++) {
		uint32_t channel = (dma->served + i) % CHANNELS;
		uint32_t csr = registers_of(dma, channel)[CH_CSR];

		if (is_ready(dma, channel) &&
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

	if (dma->burst_end.scheduled || channel == CHANNELS)
		return;
	dma->served = channel;
	dma->burst = (uint32_t)min_u64(words_left(dma, channel), BURST_WORDS);
	if (chunk_size(dma, channel) > dma->moved_in_chunk[channel])
		dma->burst = (uint32_t)min_u64(dma->burst, chunk_size(dma, channel) -
								   dma->moved_in_chunk[channel]);
	if (dma->need_descriptor & 1U << channel)
		dma->burst = DESCRIPTOR_WORDS;
	clock_schedule(dma->dev.wiring->clock, &dma->burst_end, cycle + max_u64(dma->burst, 1));
}

static void end_burst(void *self)
{
	struct dma *dma = self;
	uint32_t channel = dma->served;
	uint32_t master = dma->dev.region->base;
	uint64_t cycle = dma->burst_end.when;
	struct burst_traffic traffic = { { .master = master },
					 { .master = master, .is_write = true } };

	if (dma->need_descriptor & 1U << channel ? !fetch_descriptor(dma, channel, &traffic)
						 : !move_words(dma, channel, dma->burst, &traffic))
		fail_transfer(dma, channel);
	else if (is_ready(dma, channel) && !words_left(dma, channel))
		finish_block(dma, channel, &traffic);
	bus_note_transfer(dma->dev.wiring->bus, &traffic.reads);
	bus_note_transfer(dma->dev.wiring->bus, &traffic.writes);
	start_burst(dma, cycle);
	update_line(dma);
}

/* Acts on a write to CHn_CSR, whose writable bits are already stored. */
static void command_channel(struct dma *dma, uint32_t channel, uint32_t value)
{
	uint32_t *csr = &registers_of(dma, channel)[CH_CSR];
	bool or1ksim = device_follows_or1ksim(&dma->dev);

	if (!(*csr & BUSY) && value & ENABLE) {
		/* or1ksim's drivers may start again without writing the size and addresses. */
		if (or1ksim) {
			reload_registers(dma, channel);
			forget_acknowledged(dma);
			*csr &= ~(uint32_t)ERROR;
		}
		begin_transfer(dma, channel);
	}
	if (value & ENABLE)
		*csr &= ~(uint32_t)DONE;
	else if (!or1ksim)
		*csr |= DONE;
	if (*csr & BUSY && value & STOP)
		fail_transfer(dma, channel);
	if (*csr & BUSY && !(*csr & ENABLE)) {
		update_registers(dma, channel);
		*csr &= ~(uint32_t)BUSY;
	}
	if (!is_ready(dma, channel) && dma->served == channel)
		clock_cancel(dma->dev.wiring->clock, &dma->burst_end);
	if (*csr & BUSY && *csr & HANDSHAKE)
		device_blame_guest(&dma->dev,
				   "the guest started a channel in handshake mode, but no "
				   "device drives the handshake, so it will wait for ever");
}

/* The channel that owns an offset; more than CHANNELS for the shared registers. */
static uint32_t channel_at(uint32_t offset)
{
	return offset / 4 / CHANNEL_WORDS - 1;
}

static bool is_channel_csr(uint32_t offset)
{
	return channel_at(offset) < CHANNELS && offset / 4 % CHANNEL_WORDS == CH_CSR;
}

/* What the RTL shows of a channel's register. */
static uint32_t show_channel(const struct dma *dma, uint32_t offset, uint32_t value)
{
	uint32_t channel = channel_at(offset);
	uint32_t csr = dma->registers[first_word(channel) + CH_CSR];

	switch (offset / 4 % CHANNEL_WORDS) {
	case CH_CSR:
		return dma->burst_end.scheduled && dma->served == channel ? value
									  : value & ~(uint32_t)BUSY;
	case CH_AM0:
	case CH_AM1:
		return value & ~(uint32_t)ALWAYS_INCREMENTED;
	case CH_DESC:
		return csr & BUSY && csr & USE_DESCRIPTORS && !(dma->need_descriptor >> channel & 1)
			       ? dma->link[channel] | DESCRIPTOR_LOADED
			       : value;
	default:
		return value;
	}
}

static uint32_t dma_peek(const void *self, uint32_t offset, enum width width)
{
	const struct dma *dma = self;
	uint32_t value = current_value(dma, offset / 4);

	(void)width;
	if (device_follows_or1ksim(&dma->dev))
		return value;
	if (offset / 4 == CSR)
		return dma->burst_end.scheduled ? 0 : value; /* PAUSE shows once the burst ends */
	return offset / 4 < CHANNEL_WORDS ? value : show_channel(dma, offset, value);
}

/*
 * or1ksim's drivers acknowledge an interrupt by reading INT_SRC_A, and the RTL's by reading
 * CHn_CSR. So that both kinds of handler work, a read of INT_SRC_A clears its bits. If the
 * interrupt is masked the bits stay, as in the RTL, unless the guest polls for them to clear.
 */
static void acknowledge_sources(struct dma *dma)
{
	dma->acknowledged = dma->registers[INT_SRC_A];
	if (dma->acknowledged &&
	    (++dma->source_reads >= READS_OF_A_POLL || irq_is_unmasked(&dma->dev.irq)))
		forget_acknowledged(dma);
}

static uint32_t dma_read(void *self, uint32_t offset, enum width width)
{
	struct dma *dma = self;
	uint32_t value = dma_peek(dma, offset, width);

	if (offset / 4 == INT_SRC_A && device_follows_or1ksim(&dma->dev)) {
		acknowledge_sources(dma);
	} else if (is_channel_csr(offset) && value & CLEARED_BY_READING) {
		dma->registers[offset / 4] &= ~(uint32_t)CLEARED_BY_READING;
		dma->registers[INT_SRC_A] &= ~(1U << channel_at(offset));
		dma->source_reads = 0;
		start_burst(dma, dma->dev.wiring->clock->now);
	} else {
		return value;
	}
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
	if (offset / 4 % CHANNEL_WORDS == CH_DESC && !device_follows_or1ksim(&dma->dev))
		value &= ~(DESCRIPTOR_ALIGN - 1U);
	register_store(&dma->registers[offset / 4], entry, value);
	dma->progress[offset / 4] = 0;
	if (is_channel_csr(offset))
		command_channel(dma, channel_at(offset), value);
	start_burst(dma, dma->dev.wiring->clock->now);
	update_line(dma);
}

static bool dma_open(void *self, const struct section *section, struct error *err)
{
	struct dma *dma = self;

	(void)section, (void)err;
	for (const struct device_register *at = dma_registers; at->name; at++)
		dma->registers[at->offset / 4] = at->initial;
	dma->served = CHANNELS - 1;
	dma->burst_end = (struct event){ .fire = end_burst, .self = dma };
	return true;
}

static const struct field dma_saved[] = {
	ARRAY_FIELD(struct dma, registers),
	ARRAY_FIELD(struct dma, progress),
	FIELD(struct dma, acknowledged),
	FIELD(struct dma, source_reads),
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
