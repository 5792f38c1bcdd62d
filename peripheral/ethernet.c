/*
 * The OpenCores 10/100 Ethernet MAC, with a PHY whose link is always up.
 *
 * The MAC follows eth_wishbone.v and eth_registers.v; peripheral/README.md lists where or1ksim
 * differs.
 */
#include "peripheral/host/network/link.h"

enum ethernet_register {
	MODER,
	INT_SOURCE,
	INT_MASK,
	IPGT,
	IPGR1,
	IPGR2,
	PACKETLEN,
	COLLCONF,
	TX_BD_NUM,
	CTRLMODER,
	MIIMODER,
	MIICOMMAND,
	MIIADDRESS,
	MIITX_DATA,
	MIIRX_DATA,
	MIISTATUS,
	MAC_ADDR0,
	MAC_ADDR1,
	HASH0,
	HASH1,
	TXCTRL,
	REGISTER_COUNT
};

enum moder_bits {
	MODE_RECEIVE = 1 << 0,
	MODE_TRANSMIT = 1 << 1,
	MODE_NO_BROADCAST = 1 << 3,
	MODE_PROMISCUOUS = 1 << 5,
	MODE_LOOPBACK = 1 << 7,
	MODE_RESET = 1 << 11, /* on or1ksim only */
	MODE_CRC = 1 << 13,
	MODE_HUGE = 1 << 14,
	MODE_PAD = 1 << 15,
	MODE_TAKE_SHORT = 1 << 16,
};

enum descriptor_bits {
	BD_SHORT = 1 << 2,
	BD_TOO_LONG = 1 << 3,
	BD_OVERRUN = 1 << 6,
	BD_MISS = 1 << 7,
	BD_UNDERRUN = 1 << 8,
	BD_STATUS = 0x7ff,
	BD_CRC = 1 << 11,
	BD_PAD = 1 << 12,
	BD_WRAP = 1 << 13,
	BD_INTERRUPT = 1 << 14,
	BD_OWNED = 1 << 15, /* by the MAC: ready to send, or empty */
	BD_LENGTH_SHIFT = 16,
};

enum { INT_SENT = 1, INT_SEND_ERROR = 2, INT_RECEIVED = 4, INT_RECEIVE_ERROR = 8, INT_BUSY = 16 };
enum { MII_SCAN = 1, MII_READ = 2, MII_BUSY = 2 };
enum { DESCRIPTOR_BASE = 0x400, DESCRIPTOR_COUNT = 128, ADDRESS_BYTES = 6 };

struct descriptor {
	uint32_t control, address;
};

struct ethernet {
	struct device dev;
	uint32_t phy_address;
	bool dummy_crc;
	uint32_t registers[REGISTER_COUNT];
	uint32_t interrupting; /* the bits of INT_SOURCE that may raise the interrupt line */
	/* The INT_SOURCE bits that only or1ksim would have set, and the register's reads since. */
	uint32_t withheld, source_reads;
	union {
		struct descriptor descriptors[DESCRIPTOR_COUNT];
		uint32_t descriptor_words[2 * DESCRIPTOR_COUNT];
	};
	uint32_t next_tx, next_rx; /* each counted from the start of its ring */
	struct event sent, arrived;
	struct outgoing_frame *outgoing; /* apart, since clearing 64 KiB would slow every start */
};

static const struct bit_field moder_bits[] = {
	{ "RXEN", 0, 1 },      { "TXEN", 1, 1 },    { "NOPRE", 2, 1 },	{ "BRO", 3, 1 },
	{ "IAM", 4, 1 },       { "PRO", 5, 1 },	    { "IFG", 6, 1 },	{ "LOOPBCK", 7, 1 },
	{ "NOBCKOF", 8, 1 },   { "EXDFREN", 9, 1 }, { "FULLD", 10, 1 }, { "RST", 11, 1 },
	{ "DLYCRCEN", 12, 1 }, { "CRCEN", 13, 1 },  { "HUGEN", 14, 1 }, { "PAD", 15, 1 },
	{ "RECSMALL", 16, 1 }, { NULL, 0, 0 },
};

static const struct bit_field int_bits[] = {
	{ "TXB", 0, 1 },  { "TXE", 1, 1 }, { "RXB", 2, 1 }, { "RXE", 3, 1 },
	{ "BUSY", 4, 1 }, { "TXC", 5, 1 }, { "RXC", 6, 1 }, { NULL, 0, 0 },
};

static const struct device_register ethernet_registers[] = {
	WORD_REGISTER(MODER, 0xa000, 0x1ffff, moder_bits),
	WORD_REGISTER(INT_SOURCE, 0, 0, int_bits),
	WORD_REGISTER(INT_MASK, 0, 0x7f, int_bits),
	WORD_REGISTER(IPGT, 0x12, 0x7f, NULL),
	WORD_REGISTER(IPGR1, 0x0c, 0x7f, NULL),
	WORD_REGISTER(IPGR2, 0x12, 0x7f, NULL),
	WORD_REGISTER(PACKETLEN, 0x00400600, UINT32_MAX,
		      BIT_FIELDS({ "MAXFL", 0, 16 }, { "MINFL", 16, 16 })),
	WORD_REGISTER(COLLCONF, 0x000f003f, 0x000f003f,
		      BIT_FIELDS({ "COLLVALID", 0, 6 }, { "MAXRET", 16, 4 })),
	WORD_REGISTER(TX_BD_NUM, 0x40, 0xff, NULL),
	WORD_REGISTER(CTRLMODER, 0, 7,
		      BIT_FIELDS({ "PASSALL", 0, 1 }, { "RXFLOW", 1, 1 }, { "TXFLOW", 2, 1 })),
	WORD_REGISTER(MIIMODER, 0x64, 0x1ff, BIT_FIELDS({ "CLKDIV", 0, 8 }, { "MIINOPRE", 8, 1 })),
	WORD_REGISTER(MIICOMMAND, 0, 7,
		      BIT_FIELDS({ "SCANSTAT", 0, 1 }, { "RSTAT", 1, 1 }, { "WCTRLDATA", 2, 1 })),
	WORD_REGISTER(MIIADDRESS, 0, 0x1f1f, BIT_FIELDS({ "FIAD", 0, 5 }, { "RGAD", 8, 5 })),
	WORD_REGISTER(MIITX_DATA, 0, 0xffff, NULL),
	WORD_REGISTER(MIIRX_DATA, 0, 0, NULL),
	WORD_REGISTER(MIISTATUS, 0, 0,
		      BIT_FIELDS({ "LINKFAIL", 0, 1 }, { "BUSY", 1, 1 }, { "NVALID", 2, 1 })),
	WORD_REGISTER(MAC_ADDR0, 0, UINT32_MAX, NULL),
	WORD_REGISTER(MAC_ADDR1, 0, 0xffff, NULL),
	WORD_REGISTER(HASH0, 0, UINT32_MAX, NULL),
	WORD_REGISTER(HASH1, 0, UINT32_MAX, NULL),
	WORD_REGISTER(TXCTRL, 0, 0xffff, NULL),
	{ .name = NULL },
};

/* Reads a PHY register. The PHY is or1ksim's Micrel part, but fixed at 100 Mbit/s, full duplex. */
static uint32_t read_phy(const struct ethernet *eth)
{
	static const uint16_t basic[] = { 0x2100, 0x7824, 0x0022, 0x1613, 0x0141, 0x03c0, 0 };
	uint32_t number = eth->registers[MIIADDRESS] >> 8;

	if ((eth->registers[MIIADDRESS] & 0x1f) != eth->phy_address)
		return 0xffff;
	if (number < ARRAY_LENGTH(basic))
		return basic[number];
	if (number == 0x19)
		return eth->phy_address;
	if (number == 9 || number == 0xa || number == 0xf || (number >= 0x12 && number <= 0x1c))
		return 0;
	return 0xffff;
}

static bool is_running(const struct ethernet *eth, uint32_t direction)
{
	uint32_t reset = device_follows_or1ksim(&eth->dev) ? MODE_RESET : 0;

	return (eth->registers[MODER] & (direction | reset)) == direction;
}

/* The limits on a frame's length, with its CRC. */
static uint32_t min_frame_length(const struct ethernet *eth)
{
	return eth->registers[PACKETLEN] >> 16;
}

static uint32_t max_frame_length(const struct ethernet *eth)
{
	return eth->registers[MODER] & MODE_HUGE ? FRAME_MAX_BYTES
						 : eth->registers[PACKETLEN] & 0xffff;
}

/* The descriptor whose turn it is, if the MAC owns it and that direction is running. */
static struct descriptor *current_descriptor(struct ethernet *eth, uint32_t direction)
{
	uint32_t split = (uint32_t)min_u64(eth->registers[TX_BD_NUM], DESCRIPTOR_COUNT);
	uint32_t *next = direction == MODE_TRANSMIT ? &eth->next_tx : &eth->next_rx;
	uint32_t count = direction == MODE_TRANSMIT ? split : DESCRIPTOR_COUNT - split;
	struct descriptor *ring = eth->descriptors + (direction == MODE_TRANSMIT ? 0 : split);

	if (*next >= count)
		*next = 0;
	return is_running(eth, direction) && count && ring[*next].control & BD_OWNED ? &ring[*next]
										     : NULL;
}

/* The RTL takes a descriptor of four bytes or fewer as not ready. */
static struct descriptor *ready_to_send(struct ethernet *eth)
{
	struct descriptor *descriptor = current_descriptor(eth, MODE_TRANSMIT);

	if (descriptor && descriptor->control >> BD_LENGTH_SHIFT <= FRAME_FCS_BYTES &&
	    !device_follows_or1ksim(&eth->dev))
		return NULL;
	return descriptor;
}

/*
 * Hands a descriptor back to the guest. or1ksim sets the INT_SOURCE bit even if the descriptor asks
 * for no interrupt. When following or1ksim, this model sets the bit only if the driver unmasks it
 * or polls for it.
 */
static void release_descriptor(struct ethernet *eth, struct descriptor *descriptor, uint32_t *next,
			       uint32_t status, uint32_t source)
{
	descriptor->control = (descriptor->control & ~(uint32_t)(BD_OWNED | BD_STATUS)) | status;
	*next = descriptor->control & BD_WRAP ? 0 : *next + 1;
	if (descriptor->control & BD_INTERRUPT) {
		eth->registers[INT_SOURCE] |= source;
		eth->interrupting |= source;
	} else if (device_follows_or1ksim(&eth->dev)) {
		eth->registers[INT_SOURCE] |= source & eth->registers[INT_MASK];
		eth->withheld |= source;
	}
}

static void note_source_read(struct ethernet *eth)
{
	if (eth->withheld && ++eth->source_reads >= READS_OF_A_POLL) {
		eth->registers[INT_SOURCE] |= eth->withheld;
		eth->withheld = 0;
	}
}

/*
 * The index into the multicast hash table is the top six bits of the CRC's shift register, which an
 * FCS holds reversed and inverted.
 */
static bool matches_hash(const struct ethernet *eth, const uint8_t *address)
{
	uint32_t crc = ~frame_fcs((struct net_frame){ address, ADDRESS_BYTES });
	uint32_t index = 0;

	for (uint32_t bit = 0; bit < 6; bit++)
		index = index << 1 | (crc >> bit & 1);
	return eth->registers[HASH0 + index / 32] >> index % 32 & 1;
}

static bool is_addressed(const struct ethernet *eth, struct net_frame frame)
{
	if (frame.size < ADDRESS_BYTES)
		return false;
	if (load_be16(frame.bytes) == 0xffff && load_be32(frame.bytes + 2) == UINT32_MAX &&
	    !(eth->registers[MODER] & MODE_NO_BROADCAST))
		return true;
	if (load_be16(frame.bytes) == eth->registers[MAC_ADDR1] &&
	    load_be32(frame.bytes + 2) == eth->registers[MAC_ADDR0])
		return true;
	return frame.bytes[0] & 1 && matches_hash(eth, frame.bytes);
}

/* or1ksim counts a CRC in the length, but does not store one. */
static bool store_bytes(struct ethernet *eth, uint32_t address, struct net_frame frame,
			uint32_t length)
{
	uint8_t fcs[FRAME_FCS_BYTES];

	if (!device_dma_write(&eth->dev, address, frame.bytes, min_u64(frame.size, length)))
		return false;
	if (length <= frame.size || device_follows_or1ksim(&eth->dev))
		return true;
	store_le32(fcs, frame_fcs(frame));
	return device_dma_write(&eth->dev, address + frame.size, fcs, length - frame.size);
}

static void store_frame(struct ethernet *eth, struct descriptor *descriptor, struct net_frame frame,
			uint32_t status)
{
	uint32_t length = frame.size + (eth->dummy_crc ? FRAME_FCS_BYTES : 0);

	if (length > max_frame_length(eth)) {
		length = max_frame_length(eth);
		status |= BD_TOO_LONG;
	}
	if (!store_bytes(eth, descriptor->address, frame, length))
		status |= BD_OVERRUN;
	descriptor->control &= ~(uint32_t)(BD_CRC | BD_PAD);
	descriptor->control = length << BD_LENGTH_SHIFT | (descriptor->control & 0xffff);
	release_descriptor(eth, descriptor, &eth->next_rx, status,
			   status & (BD_TOO_LONG | BD_OVERRUN) ? INT_RECEIVE_ERROR : INT_RECEIVED);
}

static void receive(struct ethernet *eth, struct net_frame frame)
{
	struct descriptor *descriptor = current_descriptor(eth, MODE_RECEIVE);
	uint32_t mode = eth->registers[MODER];
	uint32_t status = is_addressed(eth, frame) ? 0 : BD_MISS;

	if (frame.size + FRAME_FCS_BYTES < min_frame_length(eth) &&
	    !device_follows_or1ksim(&eth->dev))
		status |= BD_SHORT;
	if ((status & BD_MISS && !(mode & MODE_PROMISCUOUS)) ||
	    (status & BD_SHORT && !(mode & MODE_TAKE_SHORT)))
		return;
	if (descriptor) {
		store_frame(eth, descriptor, frame, status);
	} else if (is_running(eth, MODE_RECEIVE)) {
		eth->registers[INT_SOURCE] |= INT_BUSY;
		eth->interrupting |= INT_BUSY;
	}
}

/* A frame's size once padded, without its CRC. or1ksim pads nothing that goes to the host. */
static uint32_t padded_size(const struct ethernet *eth, uint32_t control)
{
	uint32_t mode = eth->registers[MODER];
	uint32_t size = control >> BD_LENGTH_SHIFT;
	bool pads = (mode & MODE_PAD || control & BD_PAD) &&
		    (mode & MODE_LOOPBACK || !device_follows_or1ksim(&eth->dev));

	return pads && size + FRAME_FCS_BYTES < min_frame_length(eth)
		       ? min_frame_length(eth) - FRAME_FCS_BYTES
		       : size;
}

/* A guest that tells the MAC to append no CRC supplies its own, which the host must not get. */
static bool ends_with_own_fcs(const struct ethernet *eth, uint32_t control, struct net_frame frame)
{
	if (eth->registers[MODER] & MODE_CRC || control & BD_CRC ||
	    device_follows_or1ksim(&eth->dev))
		return false;
	frame.size -= FRAME_FCS_BYTES;
	return load_le32(frame.bytes + frame.size) == frame_fcs(frame);
}

static bool send(struct ethernet *eth)
{
	struct descriptor *descriptor = ready_to_send(eth);
	struct net_frame frame = { .bytes = eth->outgoing->bytes };

	if (!descriptor)
		return false;
	frame.size = descriptor->control >> BD_LENGTH_SHIFT;
	if (!device_dma_read(&eth->dev, descriptor->address, eth->outgoing->bytes, frame.size)) {
		release_descriptor(eth, descriptor, &eth->next_tx, BD_UNDERRUN, INT_SEND_ERROR);
		return true;
	}
	frame = frame_pad(frame, eth->outgoing->bytes, padded_size(eth, descriptor->control));
	if (ends_with_own_fcs(eth, descriptor->control, frame))
		frame.size -= FRAME_FCS_BYTES;
	eth->outgoing->size = frame.size;
	release_descriptor(eth, descriptor, &eth->next_tx, 0, INT_SENT);
	if (frame.size > max_frame_length(eth) && !device_follows_or1ksim(&eth->dev))
		device_blame_guest(&eth->dev,
				   "the guest sent a frame longer than PACKETLEN allows, "
				   "which the MAC abandons");
	else if (eth->registers[MODER] & MODE_LOOPBACK)
		receive(eth, frame);
	else
		link_send(&eth->dev, eth->outgoing);
	return true;
}

/* Frames from the host wait for an empty descriptor, so none is lost to a slow guest. */
static bool next_host_frame(struct ethernet *eth, struct net_frame *frame)
{
	return !(eth->registers[MODER] & MODE_LOOPBACK) && current_descriptor(eth, MODE_RECEIVE) &&
	       link_peek(&eth->dev, frame);
}

/* Call after every change of state: starts frames and updates the interrupt line. */
static void update(void *self)
{
	struct ethernet *eth = self;
	const struct descriptor *ready = ready_to_send(eth);
	struct net_frame frame;

	if (ready && !eth->sent.scheduled)
		link_start_frame(&eth->dev, &eth->sent, padded_size(eth, ready->control));
	if (!eth->arrived.scheduled && next_host_frame(eth, &frame))
		link_start_frame(&eth->dev, &eth->arrived, frame.size);
	device_set_irq(&eth->dev, eth->interrupting & eth->registers[INT_MASK]);
}

static void finish_sending(void *self)
{
	send(self);
	update(self);
}

/* Pads a short frame, as a sender on a wire would have; a tap interface does not. */
static void finish_receiving(void *self)
{
	struct ethernet *eth = self;
	uint8_t padded[FRAME_MIN_BYTES];
	struct net_frame frame;

	if (next_host_frame(eth, &frame)) {
		receive(eth, device_follows_or1ksim(&eth->dev)
				     ? frame
				     : frame_pad(frame, padded, sizeof(padded)));
		link_consume(&eth->dev, frame);
	}
	update(eth);
}

/* MII reads and writes finish at once, and clear their commands. A scan goes on, and stays busy. */
static void run_mii_command(struct ethernet *eth)
{
	uint32_t *registers = eth->registers;

	if (registers[MIICOMMAND] & (MII_READ | MII_SCAN))
		registers[MIIRX_DATA] = read_phy(eth);
	registers[MIICOMMAND] &= MII_SCAN;
	registers[MIISTATUS] =
		registers[MIICOMMAND] && !device_follows_or1ksim(&eth->dev) ? MII_BUSY : 0;
}

static void write_register(struct ethernet *eth, enum ethernet_register number, uint32_t value)
{
	if (number == TX_BD_NUM && (value & ethernet_registers[number].writable) > DESCRIPTOR_COUNT)
		return;
	register_store(&eth->registers[number], &ethernet_registers[number], value);
	if (number == INT_SOURCE) {
		eth->registers[INT_SOURCE] &= ~value;
		eth->interrupting &= ~value;
		eth->withheld &= ~value;
		if (value)
			eth->source_reads = 0;
	}
	if (number == MIICOMMAND || number == MIIADDRESS)
		run_mii_command(eth);
	if (!is_running(eth, MODE_TRANSMIT))
		eth->next_tx = 0;
	if (!is_running(eth, MODE_RECEIVE))
		eth->next_rx = 0;
}

static bool is_descriptor(uint32_t offset)
{
	return offset - DESCRIPTOR_BASE < DESCRIPTOR_COUNT * sizeof(struct descriptor);
}

static bool check_offset(struct ethernet *eth, uint32_t offset)
{
	struct error warning;

	if (offset / 4 < REGISTER_COUNT || is_descriptor(offset))
		return true;
	error_set(&warning, "the guest used offset 0x%x, where there is no register", offset);
	device_blame_guest(&eth->dev, warning.message);
	return false;
}

static uint32_t word_at(const struct ethernet *eth, uint32_t offset)
{
	if (is_descriptor(offset))
		return eth->descriptor_words[(offset - DESCRIPTOR_BASE) / 4];
	return offset / 4 < REGISTER_COUNT ? eth->registers[offset / 4] : 0;
}

/* Where an access lies in its big-endian word. */
static uint32_t lane_shift(uint32_t offset, enum width width)
{
	return 8 * (WIDTH_32 - width - (offset & (WIDTH_32 - width)));
}

static uint32_t lane_mask(enum width width)
{
	return UINT32_MAX >> 8 * (WIDTH_32 - width);
}

static uint32_t ethernet_peek(const void *self, uint32_t offset, enum width width)
{
	return word_at(self, offset) >> lane_shift(offset, width) & lane_mask(width);
}

static uint32_t ethernet_read(void *self, uint32_t offset, enum width width)
{
	uint32_t value = check_offset(self, offset) ? ethernet_peek(self, offset, width) : 0;

	if (offset / 4 == INT_SOURCE)
		note_source_read(self);
	return value;
}

static void ethernet_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	struct ethernet *eth = self;
	uint32_t shift = lane_shift(offset, width);

	if (!check_offset(eth, offset))
		return;
	value = (value & lane_mask(width)) << shift;
	if (offset / 4 != INT_SOURCE)
		value |= word_at(eth, offset) & ~(lane_mask(width) << shift);
	if (is_descriptor(offset))
		eth->descriptor_words[(offset - DESCRIPTOR_BASE) / 4] = value;
	else
		write_register(eth, offset / 4, value);
	update(eth);
}

static void ethernet_drain(void *self)
{
	struct ethernet *eth = self;

	while (!(eth->registers[MODER] & MODE_LOOPBACK) && send(eth))
		continue;
}

/* No test for an empty descriptor is needed: the channel awaits input only if there was one. */
static bool ethernet_interrupts_on_input(const void *self)
{
	const struct ethernet *eth = self;

	return eth->registers[INT_MASK] & INT_RECEIVED && !eth->dev.irq.raised;
}

/* The registers are words, but the RTL honours the bus's byte selects. */
static bool ethernet_describe(void *self, struct region *region, struct error *err)
{
	(void)err;
	if (!device_follows_or1ksim(self))
		region->widths = WIDTH_8 | WIDTH_16 | WIDTH_32;
	return true;
}

static bool ethernet_open(void *self, const struct section *section, struct error *err)
{
	struct ethernet *eth = self;

	for (uint32_t i = 0; i < REGISTER_COUNT; i++)
		eth->registers[i] = ethernet_registers[i].initial;
	eth->phy_address = section_u32(section, "phy_addr");
	eth->dummy_crc = section_flag(section, "dummy_crc");
	eth->sent = (struct event){ .fire = finish_sending, .self = eth };
	eth->arrived = (struct event){ .fire = finish_receiving, .self = eth };
	eth->outgoing = malloc(sizeof(*eth->outgoing));
	return eth->outgoing ? link_open(&eth->dev, section, err) : fail_no_memory(err);
}

static void ethernet_close(void *self)
{
	const struct ethernet *eth = self;

	free(eth->outgoing);
}

static const struct config_key ethernet_keys[] = {
	DEVICE_KEYS,
	LINK_KEYS,
	{ NUMBER_KEY("phy_addr", 0, 0, 31) },
	{ FLAG_KEY("dummy_crc", 1) },
	{ .name = NULL },
};

static const struct field ethernet_saved[] = {
	ARRAY_FIELD(struct ethernet, registers),
	FIELD(struct ethernet, interrupting),
	FIELD(struct ethernet, withheld),
	FIELD(struct ethernet, source_reads),
	ARRAY_FIELD(struct ethernet, descriptor_words),
	FIELD(struct ethernet, next_tx),
	FIELD(struct ethernet, next_rx),
	EVENT_FIELD(struct ethernet, sent),
	EVENT_FIELD(struct ethernet, arrived),
	{ .name = NULL },
};

const struct device_type ethernet_type = {
	.section = { .name = "ethernet",
		     .repetition = SECTION_ADDS,
		     .keys = ethernet_keys,
		     .ignored_keys = NAMES("dma", "rx_channel", "tx_channel", "sockif") },
	.roles = DEVICE_NETWORK,
	.size = sizeof(struct ethernet),
	.span = 0x1000,
	.needs_baseaddr = true,
	.widths = WIDTH_32,
	.registers = ethernet_registers,
	.node = { .name = "ethernet",
		  .compatible = NAMES("opencores,ethoc"),
		  .flags = NAMES("big-endian") },
	.describe = ethernet_describe,
	.open = ethernet_open,
	.close = ethernet_close,
	.read = ethernet_read,
	.write = ethernet_write,
	.peek = ethernet_peek,
	.saved = ethernet_saved,
	.drain = ethernet_drain,
	.take_input = update,
	.interrupts_on_input = ethernet_interrupts_on_input,
};
