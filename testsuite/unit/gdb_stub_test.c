/* The GDB stub without a socket: no stream of bytes harms it, or gets an ill-formed reply. */
#include "testsuite/unit/harness.h"

#include <stdio.h>
#include <string.h>

#include "testsuite/unit/seeded.h"
#include "testsuite/unit/warnings.h"
#include "tools/debug/gdb/packet.h"
#include "tools/debug/gdb/stub.h"
#include "tools/machine/sections.h"
#include "tools/or1ksim/commands.h"
#include "tools/run/progress.h"

struct client {
	struct packet_reader reader;
	uint64_t replies;
};

static void on_sent(void *self, const void *bytes, size_t size)
{
	struct client *client = self;

	for (size_t i = 0; i < size; i++) {
		enum packet_event event =
			packet_take_byte(&client->reader, ((const uint8_t *)bytes)[i]);

		assert_true(event != PACKET_CORRUPT && event != PACKET_TOO_LONG);
		client->replies += event == PACKET_READY;
	}
}

static bool interrupt_at_once(void *context)
{
	(void)context;
	return true;
}

static enum stub_state feed(struct stub *stub, struct reply *packet)
{
	enum stub_state state = STUB_SERVING;

	reply_finish(packet);
	for (size_t i = 0; i < packet->size; i++)
		state = stub_receive(stub, (uint8_t)packet->frame[i]);
	return state;
}

/* A sound packet, or one with a few bytes changed or its end cut off. */
static void make_packet(struct seeded *random, struct reply *packet)
{
	static const char *const samples[] = {
		"g",
		"p21",
		"P21=00000100",
		"P10011=00008061",
		"m100,2000",
		"mfffffffe,8",
		"M100,2:1500",
		"M90000000,1:41",
		"X104,2:}]",
		"Z0,104,4",
		"z0,104,4",
		"Z2,fffffff0,ffffffff",
		"Z4,200,1",
		"z4,200,1",
		"s",
		"s100",
		"S05;104",
		"bs",
		"vCont;s:1",
		"qRcmd,72656164737072203131",
		"R00",
		"qSupported:vContSupported+",
		"qXfer:features:read:target.xml:10,ffff",
	};
	static const char alphabet[] = "0123456789abcdef,:;=}*#$-\x03\xff";

	reply_start(packet);
	reply_print(packet, "%s", SEEDED_PICK(random, samples));
	for (uint32_t changes = seeded_below(random, 3); changes && packet->size > 2; changes--)
		packet->frame[2 + seeded_below(random, packet->size - 2)] =
			SEEDED_PICK(random, alphabet);
	if (seeded_one_in(random, 8))
		packet->size = 1 + seeded_below(random, packet->size);
}

static bool send_packets(void *self, struct debugger *debugger, struct error *err)
{
	struct seeded random = { seeded_setting("ORRERY_SEED", 1) };
	uint64_t count = seeded_setting("ORRERY_PACKETS", 3000);
	struct client *client = self;
	struct stub *stub = stub_open(
		debugger,
		(struct stub_link){ .send = on_sent, .self = client, .console = &classic_console });
	struct reply packet;

	(void)err;
	assert_non_null(stub);
	debugger_set_poll(debugger, interrupt_at_once, NULL);
	for (uint64_t i = 0; i < count; i++) {
		make_packet(&random, &packet);
		feed(stub, &packet);
	}
	assert_true(client->replies > count / 2);
	reply_start(&packet);
	reply_print(&packet, "qC");
	assert_int_equal(feed(stub, &packet), STUB_SERVING);
	assert_memory_equal(client->reader.body, "QC1", 3);
	stub_close(stub);
	assert_null(debugger_stoppoint_at(debugger, 0));
	return true;
}

static void drop_output(void *observer, const void *bytes, size_t size)
{
	(void)observer, (void)bytes, (void)size;
}

static void damaged_packets_do_no_harm(void **state)
{
	struct warnings warnings = { 0 };
	struct config config = { .reporter = warnings_reporter(&warnings) };
	struct output output = { .fd = -1, .sink = drop_output };
	struct machine_setup setup = { .config = &config, .console = { -1, &output } };
	struct requests requests = { 0 };
	struct progress progress = { 0 };
	const struct run_control control = { .limits = { NEVER, NEVER, 0 },
					     .requests = &requests,
					     .monitors = &(struct run_monitors){ .checker = NULL },
					     .progress = &progress };
	struct client client = { 0 };
	struct machine *machine;
	struct error err;

	(void)state;
	setup.image = image_open_empty(&err);
	assert_true(define_sections(&config, &err));
	assert_true(config_parse(&config,
				 "section memory size = 0x4000 end section dmmu enabled = 1 end "
				 "section uart baseaddr = 0x90000000 channel = fd:0,1 end",
				 "t.cfg", &err));
	machine = machine_create(&setup, &err);
	assert_non_null(machine);
	assert_true(machine_start(machine, NULL, 0, &err));
	debug_machine(machine, &control, &(struct frontend){ send_packets, &client, true });
	assert_true(client.replies > 0);
	machine_destroy(machine);
	image_close(setup.image);
	config_free(&config);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(damaged_packets_do_no_harm) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
