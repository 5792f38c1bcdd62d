/* What a VAPI client sends, to a UART and to a GPIO. A pipe stands for the socket. */
#include <fcntl.h>
#include <unistd.h>

#include "testsuite/fuzz/board.h"
#include "testsuite/fuzz/target.h"
#include "tools/or1ksim/vapi/port.h"

enum { FIRST_ID = 0x100 };

static const char driven_board[] =
	"section memory size = 576K type = zero end section pic enabled = 1 edge_trigger = 0 end "
	"section pm enabled = 1 end section cpu timing = off end "
	"section uart baseaddr = 0x90000000 irq = 2 16550 = 1 vapi_id = 1 end "
	"section gpio baseaddr = 0x94000000 irq = 6 vapi_id = 2 end";

/* Through a port with this many ids. Whether any packet came out. */
static bool deliver(const struct fuzz_bench *bench, struct cursor input, uint32_t ids,
		    struct channel *to)
{
	struct vapi_log log = { .enabled = false };
	struct vapi_port port = {
		.first = FIRST_ID, .count = ids, .origin = "", .log = &log, .reporter = &bench->deaf
	};
	struct error err;
	struct channel *from = vapi_port_channel(&port, &err);
	struct vapi_packet packet;
	bool any = false;
	int ends[2];

	REQUIRE(from && pipe2(ends, O_NONBLOCK) == 0);
	port.client.fd = ends[0];
	/* In pieces that cut packets in two. */
	for (size_t size; (size = min_u64(input.left, 37)) > 0; channel_retry(from)) {
		REQUIRE(write(ends[1], cursor_take(&input, size), size) > 0);
		for (; vapi_peek(from, &packet); vapi_consume(from)) {
			REQUIRE(packet.id < ids);
			any |= channel_inject(to, channel_peek(from, VAPI_PACKET_BYTES),
					      VAPI_PACKET_BYTES);
		}
	}
	channel_close(from);
	close(ends[0]);
	close(ends[1]);
	return any;
}

/* In place of the server, which would listen: deliver() fills the devices' channels. */
static bool add_device(struct vapi_server *server, uint32_t first, uint32_t count,
		       const char *origin, struct channel **channel, struct error *err)
{
	(void)server, (void)first, (void)count, (void)origin;
	*channel = channel_open_queue(err);
	return *channel != NULL;
}

static bool run(const struct fuzz_bench *bench, struct cursor input)
{
	enum { GPIO_IDS = 8 };
	struct fuzz_board *board = board_begin(bench);
	struct vapi_server server = { add_device };
	struct machine *machine;
	struct error err;
	bool accepted;

	board->vapi = &server;
	REQUIRE(config_parse(&board->config, driven_board, "board", &err));
	REQUIRE(board_build(board, bench->worker, 0));
	machine = board->machine;
	board_start(board);
	accepted = deliver(bench, input, 1, machine->devices->channel);
	accepted |= deliver(bench, input, GPIO_IDS, machine->devices->next->channel);
	board_finish(board);
	board_destroy(board);
	return accepted;
}

const struct fuzz_target vapi_target = { "vapi", run, NULL };
