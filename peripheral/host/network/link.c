#include "peripheral/host/network/link.h"

#include <errno.h>
#include <unistd.h>

#include "peripheral/host/network/capture.h"
#include "peripheral/host/network/slirp.h"
#include "peripheral/host/network/tap.h"

/* In the order of LINK_KEYS. "user" is QEMU's word for libslirp. */
enum back_end { BACK_END_FILE, BACK_END_TAP, BACK_END_SLIRP, BACK_END_USER, BACK_END_NONE };

enum { VAPI_IDS = 2 };

/* As in or1ksim, a missing file means no input. Warns if the user named the file. */
static const char *find_input(const struct section *section, const struct channel_context *context)
{
	const char *path = section_text(section, "rxfile", "eth_rx");

	if (access(path, F_OK) == 0 || errno != ENOENT)
		return path;
	if (section_sets(section, "rxfile"))
		report_warning(&context->reporter, "%s: %s does not exist, so no frame will arrive",
			       context->origin, path);
	return NULL;
}

static struct channel *open_files(const struct device *device, struct error *err)
{
	const struct section *section = device->section;
	struct channel_context context = device_channel_context(device, "rxfile");
	const char *rx_path = find_input(section, &context);

	context.origin = section->origin;
	return channel_open_appending(rx_path, section_text(section, "txfile", "eth_tx"), &context,
				      err);
}

/* Warns, and returns a channel that drops frames: another back end would surprise the user. */
static struct channel *unplug(const struct channel_context *context, const struct error *why,
			      const char *advice, struct error *err)
{
	report_warning(&context->reporter, "%s: %s, so Ethernet frames are dropped%s",
		       context->origin, why->message, advice);
	return channel_open_queue(err);
}

static struct channel *open_tap(const struct section *section,
				const struct channel_context *context, struct error *err)
{
	struct error why;
	struct channel *channel = open_tap_channel(section_text(section, "tap_dev", ""), &why);

	return channel ? channel : unplug(context, &why, "; --net=slirp needs no interface", err);
}

static enum slirp_reach reach_of(const struct section *section)
{
	if (!section_sets(section, "isolated"))
		return REACH_ALL_BUT_LOOPBACK;
	return section_flag(section, "isolated") ? REACH_NOTHING : REACH_ALL;
}

static struct channel *open_slirp(const struct section *section,
				  const struct channel_context *context, struct error *err)
{
	struct slirp_setup setup = { .reach = reach_of(section) };
	const char *origin = section_setting(section, "forward")->origin;
	struct channel *channel = NULL;
	bool missing = false;
	struct error why;

	if (forwards_parse(section_text(section, "forward", ""), &setup.forwards, &why))
		channel = open_slirp_channel(&setup, context, &missing, &why);
	if (missing)
		return unplug(context, &why, "", err);
	if (!channel)
		error_set(err, "%s: %s", origin ? origin : context->origin, why.message);
	return channel;
}

static struct channel *open_back_end(const struct device *device, const struct section *section,
				     struct error *err)
{
	struct channel_context context = device_channel_context(device, "rtx_type");
	int64_t back_end = section_number(section, "rtx_type");

	if (back_end == BACK_END_SLIRP || back_end == BACK_END_USER)
		return open_slirp(section, &context, err);
	if (section_sets(section, "forward"))
		report_warning(&context.reporter, "%s: ports are forwarded only with --net=slirp",
			       section_setting(section, "forward")->origin);
	if (back_end == BACK_END_TAP && section_flag(section, "isolated")) {
		error_set(err, "%s: a tap interface cannot be isolated; use --net=slirp",
			  section_setting(section, "isolated")->origin);
		return NULL;
	}
	if (back_end == BACK_END_TAP)
		return open_tap(section, &context, err);
	return back_end == BACK_END_FILE ? open_files(device, err) : channel_open_queue(err);
}

bool link_open(struct device *device, const struct section *section, struct error *err)
{
	const struct device_wiring *wiring = device->wiring;
	const struct capture_setup capture = { section_text(section, "pcap", ""), wiring->clock,
					       wiring->clock_period_ps };
	struct channel_context context = device_channel_context(device, "pcap");

	if (!device_open_vapi(device, VAPI_IDS, NULL, err))
		return false;
	device->channel = open_back_end(device, section, err);
	if (device->channel && capture.path[0])
		device->channel = capture_channel(device->channel, &capture, &context, err);
	return device->channel != NULL;
}

/* Retries the input after sending: libslirp, or the host behind a tap, often answers at once. */
/* At 100 Mbit/s. A frame also takes the time of its preamble, its CRC and the gap after it. */
enum { BYTE_PS = 80000, FRAME_OVERHEAD_BYTES = 8 + FRAME_FCS_BYTES + 12 };

void link_start_frame(struct device *device, struct event *end, uint64_t size)
{
	uint64_t picoseconds = (size + FRAME_OVERHEAD_BYTES) * BYTE_PS;

	device_wake_after(device, end, (picoseconds - 1) / device->wiring->clock_period_ps + 1);
}

void link_send(struct device *device, const struct outgoing_frame *frame)
{
	channel_write(device->channel, frame, FRAME_HEADER_BYTES + frame->size);
	channel_retry(device->channel);
}

bool link_peek(struct device *device, struct net_frame *frame)
{
	const uint8_t *bytes = channel_peek(device->channel, FRAME_HEADER_BYTES);

	if (bytes) {
		memcpy(&frame->size, bytes, FRAME_HEADER_BYTES);
		if (frame->size > FRAME_MAX_BYTES) {
			device_warn(device, "rxfile gives a frame over 65535 bytes long, so it "
					    "is no packet file; nothing more will arrive");
			return false;
		}
		bytes = channel_peek(device->channel, FRAME_HEADER_BYTES + frame->size);
	}
	if (bytes)
		frame->bytes = bytes + FRAME_HEADER_BYTES;
	else if (channel_has_ended(device->channel) && channel_peek(device->channel, 1))
		device_warn(device, "rxfile ends in the middle of a frame");
	return bytes != NULL;
}

void link_consume(struct device *device, struct net_frame frame)
{
	channel_consume(device->channel, FRAME_HEADER_BYTES + frame.size);
}
