/*
 * Reads a line from the console. Given a port, it then talks to an echo server at that port of the
 * gateway, and is one itself for a client at port 7.
 */
#include <linux/in.h>

#include "system.h"

enum { AF_INET = 2, SOCK_STREAM = 1 }; /* usually from the C library */
enum { GATEWAY = 0x0a000202, ECHO_PORT = 7, BLOCK_BYTES = 8000, BLOCKS = 8 };

static char block[BLOCK_BYTES];

static void repeat_line(void)
{
	say("init: type a line\n");
	REQUIRE(CALL(read, 0, (long)block, BLOCK_BYTES - 1) > 0);
	say("init: read ");
	say(block);
}

static char pattern(long round, long at)
{
	return (char)(at * 7 + at / 256 + round);
}

static void exchange_block(long socket, long round)
{
	for (long at = 0; at < BLOCK_BYTES; at++)
		block[at] = pattern(round, at);
	REQUIRE(CALL(write, socket, (long)block, BLOCK_BYTES) == BLOCK_BYTES);
	for (long at = 0; at < BLOCK_BYTES;) {
		long size = CALL(read, socket, (long)block, BLOCK_BYTES - at);

		REQUIRE(size > 0);
		for (long i = 0; i < size; i++)
			REQUIRE(block[i] == pattern(round, at++));
	}
}

static void be_client(const char *port)
{
	struct sockaddr_in server = { .sin_family = AF_INET, .sin_addr = { GATEWAY } };
	long socket = CALL(socket, AF_INET, SOCK_STREAM);

	for (; *port; port++)
		server.sin_port = (unsigned short)(server.sin_port * 10 + *port - '0');
	REQUIRE(CALL(connect, socket, (long)&server, sizeof(server)) == 0);
	for (long round = 0; round < BLOCKS; round++)
		exchange_block(socket, round);
	CALL(close, socket);
	say("init: the server echoed all\n");
}

/* It waits to be told that the client has had all, since the network ends with the machine. */
static void be_server(void)
{
	const struct sockaddr_in own = { .sin_family = AF_INET, .sin_port = ECHO_PORT };
	long listener = CALL(socket, AF_INET, SOCK_STREAM);
	long client;

	REQUIRE(CALL(bind, listener, (long)&own, sizeof(own)) == 0);
	REQUIRE(CALL(listen, listener, 1) == 0);
	say("init: listening\n");
	client = CALL(accept4, listener);
	for (long size; (size = CALL(read, client, (long)block, BLOCK_BYTES)) > 0;)
		REQUIRE(CALL(write, client, (long)block, size) == size);
	CALL(close, client);
	REQUIRE(CALL(read, 0, (long)block, BLOCK_BYTES) > 0);
}

void init_main(int argc, char **argv)
{
	repeat_line();
	if (argc > 1) {
		be_client(argv[1]);
		be_server();
	}
	say("init: ok\n");
}
