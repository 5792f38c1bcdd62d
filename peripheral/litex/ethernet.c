/*
 * LiteEth's MAC with its Wishbone interface. Frames lie in slots of a buffer, the receiver's first
 * and then the transmitter's. The buffer is an ordinary memory, which the model reaches by DMA.
 */
#include <inttypes.h>

#include "peripheral/host/network/link.h"
#include "peripheral/litex/csr.h"

enum {
	RX_SLOT,
	RX_LENGTH,
	RX_ERRORS,
	RX_EV_STATUS,
	RX_EV_PENDING,
	RX_EV_ENABLE,
	TX_START,
	TX_READY,
	TX_LEVEL,
	TX_SLOT,
	TX_LENGTH,
	TX_EV_STATUS,
	TX_EV_PENDING,
	TX_EV_ENABLE,
	PREAMBLE_CRC
};
enum { MAX_SLOTS = 32, MAX_SLOT_BYTES = 16384 };

static const struct csr_kind ethernet_csrs[] = {
	[RX_SLOT] = { .name = "sram_writer_slot", .bits = 8 },
	[RX_LENGTH] = { .name = "sram_writer_length", .bits = 16 },
	[RX_ERRORS] = { .name = "sram_writer_errors", .bits = 32 },
	[RX_EV_STATUS] = { .name = "sram_writer_ev_status", .bits = 1 },
	[RX_EV_PENDING] = { .name = "sram_writer_ev_pending", .bits = 1 },
	[RX_EV_ENABLE] = { .name = "sram_writer_ev_enable", .bits = 1 },
	[TX_START] = { .name = "sram_reader_start", .bits = 1 },
	[TX_READY] = { .name = "sram_reader_ready", .bits = 1 },
	[TX_LEVEL] = { .name = "sram_reader_level", .bits = 8 },
	[TX_SLOT] = { .name = "sram_reader_slot", .bits = 8 },
	[TX_LENGTH] = { .name = "sram_reader_length", .bits = 16 },
	[TX_EV_STATUS] = { .name = "sram_reader_ev_status", .bits = 1 },
	[TX_EV_PENDING] = { .name = "sram_reader_ev_pending", .bits = 1 },
	[TX_EV_ENABLE] = { .name = "sram_reader_ev_enable", .bits = 1 },
	[PREAMBLE_CRC] = { .name = "preamble_crc", .bits = 1 },
	{ .name = NULL },
};

/* A queue of frames, each a slot and a length. */
struct slot_queue {
	uint32_t count;
	uint8_t slots[MAX_SLOTS];
	uint16_t lengths[MAX_SLOTS];
};

struct liteeth {
	struct csr_block csrs;
	uint32_t buffer, rx_slots, tx_slots, slot_bytes;

	struct slot_queue received, to_send;
	uint32_t next_rx_slot, dropped;
	bool has_sent; /* the transmitter's event */
	struct event sent, arrived;
	struct outgoing_frame outgoing;
};

static void queue_push(struct slot_queue *queue, uint64_t slot, uint64_t length)
{
	queue->slots[queue->count] = (uint8_t)slot;
	queue->lengths[queue->count++] = (uint16_t)length;
}

static void queue_pop(struct slot_queue *queue)
{
	queue->count--;
	memmove(queue->slots, queue->slots + 1, queue->count * sizeof(*queue->slots));
	memmove(queue->lengths, queue->lengths + 1, queue->count * sizeof(*queue->lengths));
}

static uint32_t slot_address(const struct liteeth *eth, uint32_t slot)
{
	return eth->buffer + slot * eth->slot_bytes;
}

/* Frames from the host wait for a free slot, so none is lost to a slow guest. */
static bool next_host_frame(struct liteeth *eth, struct net_frame *frame)
{
	return eth->received.count < eth->rx_slots && link_peek(&eth->csrs.dev, frame);
}

/* Call after every change of state: starts frames and sets the interrupt line. */
static void update(void *self)
{
	struct liteeth *eth = self;
	struct device *device = &eth->csrs.dev;
	struct net_frame frame;

	if (eth->to_send.count && !eth->sent.scheduled)
		link_start_frame(device, &eth->sent,
				 max_u64(eth->to_send.lengths[0], FRAME_MIN_BYTES));
	if (!eth->arrived.scheduled && next_host_frame(eth, &frame))
		link_start_frame(device, &eth->arrived, frame.size);
	device_set_irq(device, (eth->received.count && eth->csrs.stored[RX_EV_ENABLE]) ||
				       (eth->has_sent && eth->csrs.stored[TX_EV_ENABLE]));
}

/* The MAC pads a short frame. */
static void send_first(struct liteeth *eth)
{
	struct outgoing_frame *frame = &eth->outgoing;
	const uint32_t length = (uint32_t)min_u64(eth->to_send.lengths[0], eth->slot_bytes);

	memset(frame->bytes, 0, FRAME_MIN_BYTES);
	frame->size = (uint32_t)max_u64(length, FRAME_MIN_BYTES);
	if (device_dma_read(
		    &eth->csrs.dev,
		    slot_address(eth, eth->rx_slots + eth->to_send.slots[0] % eth->tx_slots),
		    frame->bytes, length))
		link_send(&eth->csrs.dev, frame);
	queue_pop(&eth->to_send);
	eth->has_sent = true;
}

static void on_sent(void *self)
{
	struct liteeth *eth = self;

	if (eth->to_send.count)
		send_first(eth);
	update(eth);
}

static void receive(struct liteeth *eth, struct net_frame frame)
{
	const uint32_t slot = eth->next_rx_slot % eth->rx_slots;

	if (frame.size > eth->slot_bytes ||
	    !device_dma_write(&eth->csrs.dev, slot_address(eth, slot), frame.bytes, frame.size)) {
		eth->dropped++;
		return;
	}
	queue_push(&eth->received, slot, frame.size);
	eth->next_rx_slot = slot + 1;
}

static void on_arrived(void *self)
{
	struct liteeth *eth = self;
	uint8_t padded[FRAME_MIN_BYTES];
	struct net_frame frame;

	if (next_host_frame(eth, &frame)) {
		receive(eth, frame_pad(frame, padded, sizeof(padded)));
		link_consume(&eth->csrs.dev, frame);
	}
	update(eth);
}

static uint64_t ethernet_value(const void *self, uint32_t kind)
{
	const struct liteeth *eth = self;

	switch (kind) {
	case RX_SLOT:
		return eth->received.slots[0];
	case RX_LENGTH:
		return eth->received.lengths[0];
	case RX_ERRORS:
		return eth->dropped;
	case RX_EV_STATUS:
	case RX_EV_PENDING:
		return eth->received.count != 0;
	case TX_READY:
		return eth->to_send.count < eth->tx_slots;
	case TX_LEVEL:
		return eth->to_send.count;
	case TX_START:
	case TX_EV_STATUS:
		return 0;
	case TX_EV_PENDING:
		return eth->has_sent;
	case PREAMBLE_CRC:
		return 1;
	default:
		return eth->csrs.stored[kind];
	}
}

static void ethernet_written(void *self, uint32_t kind)
{
	struct liteeth *eth = self;
	const uint64_t *stored = eth->csrs.stored;

	if (kind == RX_EV_PENDING && stored[kind] && eth->received.count)
		queue_pop(&eth->received);
	else if (kind == TX_EV_PENDING && stored[kind])
		eth->has_sent = false;
	else if (kind == TX_START && eth->to_send.count < eth->tx_slots)
		queue_push(&eth->to_send, stored[TX_SLOT], stored[TX_LENGTH]);
	else if (kind == TX_START)
		device_blame_guest(&eth->csrs.dev, "the guest started a frame while the "
						   "transmitter was not ready, so it is lost");
	update(eth);
}

static uint32_t ethernet_read(void *self, uint32_t offset, enum width width)
{
	update(self);
	return csr_read(self, offset, width);
}

static void ethernet_drain(void *self)
{
	struct liteeth *eth = self;

	while (eth->to_send.count)
		send_first(eth);
}

static bool ethernet_interrupts_on_input(const void *self)
{
	const struct liteeth *eth = self;

	return eth->csrs.stored[RX_EV_ENABLE] && !eth->csrs.dev.irq.raised;
}

static bool ethernet_describe(void *self, struct region *region, struct error *err)
{
	static const struct csr_model model = { ethernet_csrs, ethernet_value, ethernet_written };
	struct liteeth *eth = self;
	const struct section *section = eth->csrs.dev.section;

	eth->buffer = section_u32(section, "buffer");
	eth->rx_slots = section_u32(section, "rx_slots");
	eth->tx_slots = section_u32(section, "tx_slots");
	eth->slot_bytes = section_u32(section, "slot_size");
	return csr_describe(self, &model, region, err);
}

static struct range buffer_of(const void *self)
{
	const struct liteeth *eth = self;

	return range_at(eth->buffer, (uint64_t)(eth->rx_slots + eth->tx_slots) * eth->slot_bytes);
}

static bool ethernet_open(void *self, const struct section *section, struct error *err)
{
	struct liteeth *eth = self;
	const uint64_t size = range_size(buffer_of(eth));

	if (!section_sets(section, "buffer") ||
	    !bus_can_copy(eth->csrs.dev.wiring->bus, eth->buffer, size))
		return fail(err,
			    "%s: liteeth.buffer must be the address of a memory of %" PRIu64
			    " bytes",
			    section->origin, size);
	eth->sent = (struct event){ .fire = on_sent, .self = eth };
	eth->arrived = (struct event){ .fire = on_arrived, .self = eth };
	return link_open(&eth->csrs.dev, section, err);
}

static void ethernet_write_node(const void *self, struct node_writer *writer)
{
	const struct liteeth *eth = self;

	writer->texts(writer, "reg-names", NAMES("mac", "buffer"));
	writer->number(writer, "litex,rx-slots", eth->rx_slots);
	writer->number(writer, "litex,tx-slots", eth->tx_slots);
	writer->number(writer, "litex,slot-size", eth->slot_bytes);
}

/* The buffer is the last window; LiteX's own trees have the PHY's before it. */
static void ethernet_read_node(struct node_reader *node)
{
	struct range buffer;

	node->set(node, "rx_slots", node->number(node, "litex,rx-slots", 2));
	node->set(node, "tx_slots", node->number(node, "litex,tx-slots", 2));
	node->set(node, "slot_size", node->number(node, "litex,slot-size", 0x800));
	if (!node->window(node, 2, &buffer) && !node->window(node, 1, &buffer))
		return;
	node->set(node, "buffer", buffer.start);
	node->add_memory(node, "ethmac", buffer);
}

static const struct config_key ethernet_keys[] = {
	DEVICE_KEYS,
	CSR_KEYS,
	LINK_KEYS,
	{ NUMBER_KEY("buffer", 0, 0, UINT32_MAX) },
	{ NUMBER_KEY("rx_slots", 2, 1, MAX_SLOTS) },
	{ NUMBER_KEY("tx_slots", 2, 1, MAX_SLOTS) },
	{ NUMBER_KEY("slot_size", 2048, 64, MAX_SLOT_BYTES) },
	{ .name = NULL },
};

static const struct field ethernet_saved[] = {
	CSR_FIELDS,
	BOUNDED_FIELD(struct liteeth, received.count, MAX_SLOTS),
	ARRAY_FIELD(struct liteeth, received.slots),
	ARRAY_FIELD(struct liteeth, received.lengths),
	BOUNDED_FIELD(struct liteeth, to_send.count, MAX_SLOTS),
	ARRAY_FIELD(struct liteeth, to_send.slots),
	ARRAY_FIELD(struct liteeth, to_send.lengths),
	FIELD(struct liteeth, next_rx_slot),
	FIELD(struct liteeth, dropped),
	FLAG_FIELD(struct liteeth, has_sent),
	EVENT_FIELD(struct liteeth, sent),
	EVENT_FIELD(struct liteeth, arrived),
	{ .name = NULL },
};

const struct device_type liteeth_type = {
	CSR_DEVICE,
	.section = { .name = "liteeth", .repetition = SECTION_ADDS, .keys = ethernet_keys },
	.roles = DEVICE_NETWORK | DEVICE_OWN_BUFFER,
	.size = sizeof(struct liteeth),
	.node = { .name = "ethernet",
		  .compatible = NAMES("litex,liteeth"),
		  .second_window = buffer_of,
		  .write = ethernet_write_node,
		  .read = ethernet_read_node },
	.describe = ethernet_describe,
	.open = ethernet_open,
	.read = ethernet_read,
	.saved = ethernet_saved,
	.drain = ethernet_drain,
	.take_input = update,
	.interrupts_on_input = ethernet_interrupts_on_input,
};
