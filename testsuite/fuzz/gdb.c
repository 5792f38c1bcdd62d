/* GDB's packets, one a line. A line gets its frame and checksum here unless it starts with "!!". */
#include "testsuite/fuzz/board.h"
#include "testsuite/fuzz/target.h"
#include "tools/debug/gdb/packet.h"
#include "tools/debug/gdb/stub.h"
#include "tools/or1ksim/commands.h"

struct client {
	struct cursor input;
	struct stub *stub;
	struct packet_reader sent, received;
	bool over, answered;
};

static void hear(void *self, const void *bytes, size_t size)
{
	struct client *client = self;

	for (size_t i = 0; i < size; i++) {
		enum packet_event event =
			packet_take_byte(&client->received, ((const uint8_t *)bytes)[i]);

		REQUIRE(event != PACKET_CORRUPT && event != PACKET_TOO_LONG);
		client->answered |= event == PACKET_READY && client->received.size;
	}
}

static bool begins_with(const struct packet_reader *packet, const char *text)
{
	return packet->size >= strlen(text) && memcmp(packet->body, text, strlen(text)) == 0;
}

/* The console can write files and start programs. Only readspr and writespr stay in the stub. */
static bool may_reach_console(const struct packet_reader *packet)
{
	return memmem(packet->body, packet->size, "Rcmd", 4) &&
	       !begins_with(packet, "qRcmd,72656164737072") &&
	       !begins_with(packet, "qRcmd,7772697465737072");
}

static void send_bytes(struct client *client, const void *bytes, size_t size)
{
	for (const uint8_t *at = bytes; size-- && !client->over; at++)
		client->over = (packet_take_byte(&client->sent, *at) == PACKET_READY &&
				may_reach_console(&client->sent)) ||
			       stub_receive(client->stub, *at) != STUB_SERVING;
}

static void send_line(struct client *client, struct cursor line)
{
	uint8_t sum = 0;
	char end[4];

	if (line.left >= 2 && memcmp(line.at, "!!", 2) == 0) {
		send_bytes(client, line.at + 2, line.left - 2);
		return;
	}
	for (size_t i = 0; i < line.left; i++)
		sum += line.at[i];
	snprintf(end, sizeof(end), "#%02x", sum);
	send_bytes(client, "$", 1);
	send_bytes(client, line.at, line.left);
	send_bytes(client, end, strlen(end));
}

static bool converse(void *self, struct debugger *debugger, struct error *err)
{
	struct client *client = self;

	(void)err;
	client->stub = stub_open(
		debugger,
		(struct stub_link){ .send = hear, .self = client, .console = &classic_console });
	REQUIRE(client->stub);
	while (client->input.left && !client->over)
		send_line(client, take_until(&client->input, "\n"));
	stub_close(client->stub);
	REQUIRE(!debugger_stoppoint_at(debugger, 0));
	return true;
}

static bool run(const struct fuzz_bench *bench, struct cursor input)
{
	struct fuzz_board *board =
		board_create(bench, bench->worker, PLAIN_BOARD, (uint32_t)input.left);
	struct client client = { .input = input };

	board->control.limits.cycles = BOARD_CYCLES / 4;
	board_start(board);
	debug_machine(board->machine, &board->control,
		      &(struct frontend){ converse, &client, true });
	board_destroy(board);
	return client.answered;
}

const struct fuzz_target gdb_target = { "gdb", run, NULL };
