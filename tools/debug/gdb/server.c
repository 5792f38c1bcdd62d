#include "tools/debug/gdb/server.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cpu/core/debug_unit.h"
#include "tools/debug/gdb/packet.h"
#include "tools/debug/gdb/stub.h"

/* The longest wait in poll(), and so the delay in noticing a signal that came just before it. */
enum { POLL_MS = 250 };

struct client {
	struct debugger *debugger;
	int fd;
	bool gone;
	bool left_guest_running;
	size_t next, end; /* of the bytes that the stub has not had yet */
	uint8_t input[PACKET_BYTES];
};

bool gdb_is_wanted(const struct config *config, const char *endpoint)
{
	const struct section *debug = config_section(config, "debug");

	return endpoint || (section_is_enabled(debug) && section_flag(debug, "rsp_enabled"));
}

bool gdb_server_open(struct gdb_server *server, const struct config *config, const char *endpoint,
		     struct error *err)
{
	const struct section *debug = config_section(config, "debug");
	struct listen_address address = { .port = (uint16_t)section_number(debug, "rsp_port") };
	bool any_port_will_do = endpoint && !endpoint[0] && !section_sets(debug, "rsp_port");

	if (endpoint && endpoint[0] && !listen_address_parse(endpoint, &address, err))
		return false;
	if (!address.host[0])
		snprintf(address.host, sizeof(address.host), "%s",
			 section_text(debug, "rsp_address", ""));
	if (!listener_open(&server->listener, &address, "GDB", err)) {
		address.port = 0;
		if (!any_port_will_do || !listener_open(&server->listener, &address, "GDB", err))
			return false;
		*err = (struct error){ "" };
	}
	server->reporter = &config->reporter;
	return true;
}

void gdb_server_close(struct gdb_server *server)
{
	if (server->reporter)
		listener_close(&server->listener);
}

/* Scripts written for or1ksim match this message as far as the port's number. */
static void announce(const struct gdb_server *server, bool running)
{
	report_notice(server->reporter,
		      "Listening for RSP on port %d (target remote %s); the guest %s",
		      server->listener.port, server->listener.place,
		      running ? "runs on" : "waits for GDB");
}

static bool is_ready(int fd, short events, int milliseconds)
{
	struct pollfd awaited = { .fd = fd, .events = events };

	return poll(&awaited, 1, milliseconds) > 0;
}

/* Waits for the socket. False if the run must end first. */
static bool await(const struct debugger *debugger, int fd, short events)
{
	while (!debugger_must_end(debugger))
		if (is_ready(fd, events, POLL_MS))
			return true;
	return false;
}

static bool would_block(void)
{
	return errno == EAGAIN || errno == EINTR;
}

static void send_to_client(void *self, const void *bytes, size_t size)
{
	struct client *client = self;

	for (size_t done = 0; done < size && !client->gone;) {
		ssize_t sent =
			send(client->fd, (const char *)bytes + done, size - done, MSG_NOSIGNAL);

		if (sent >= 0)
			done += (size_t)sent;
		else
			client->gone =
				!would_block() || !await(client->debugger, client->fd, POLLOUT);
	}
}

/* Reads more input. A full buffer is discarded, so flooding a running guest loses packets. */
static void receive(struct client *client)
{
	size_t kept = (client->end - client->next) % sizeof(client->input);
	ssize_t count;

	memmove(client->input, client->input + client->next, kept);
	count = recv(client->fd, client->input + kept, sizeof(client->input) - kept, 0);
	client->next = 0;
	client->end = kept + (count > 0 ? (size_t)count : 0);
	client->gone |= count == 0 || (count < 0 && !would_block());
}

static bool client_interrupts(void *self)
{
	struct client *client = self;
	uint8_t *interrupt;

	receive(client);
	interrupt = memchr(client->input, INTERRUPT_BYTE, client->end);
	if (interrupt)
		client->next = (size_t)(interrupt - client->input) + 1;
	else
		client->left_guest_running = client->gone;
	return interrupt || client->gone;
}

static enum stub_state exchange_packets(struct client *client, struct stub *stub)
{
	enum stub_state state = STUB_SERVING;

	while (state == STUB_SERVING && !client->gone) {
		if (client->next < client->end)
			state = stub_receive(stub, client->input[client->next++]);
		else if (await(client->debugger, client->fd, POLLIN))
			receive(client);
		else
			state = STUB_FINISHED;
	}
	return client->left_guest_running && state == STUB_SERVING ? STUB_DETACHED : state;
}

/* Closing a socket with unread input resets it, and the last reply could be lost. */
static void hang_up(struct client *client)
{
	shutdown(client->fd, SHUT_WR);
	if (!client->gone && is_ready(client->fd, POLLIN, POLL_MS))
		receive(client);
	close(client->fd);
}

/* Serves one client. `state` stays STUB_SERVING if the client vanishes with the guest stopped. */
static bool serve(struct gdb_server *server, struct debugger *debugger, enum stub_state *state,
		  struct error *err)
{
	char peer[LISTENER_HOST_BYTES];
	struct client client = { .debugger = debugger,
				 .fd = listener_accept(&server->listener, peer) };
	struct stub *stub;

	if (client.fd < 0)
		return true;
	report_notice(server->reporter, "Remote debugging from host %s", peer);
	stub = stub_open(debugger, (struct stub_link){ send_to_client, &client,
						       server->catches_traps, server->console });
	if (stub) {
		debugger_set_poll(debugger, client_interrupts, &client);
		*state = exchange_packets(&client, stub);
		debugger_set_poll(debugger, NULL, NULL);
		server->catches_traps = stub_close(stub);
	}
	hang_up(&client);
	return stub || fail_no_memory(err);
}

static bool client_is_waiting(void *self)
{
	const struct gdb_server *server = self;

	return is_ready(server->listener.fd, POLLIN, 0);
}

/* Runs the guest until a client connects or the guest stops or hangs. False if the run is over. */
static bool run_detached(struct gdb_server *server, struct debugger *debugger)
{
	struct stop_event stop;

	announce(server, true);
	debugger_set_poll(debugger, client_is_waiting, server);
	stop = debugger_resume(debugger, &(struct resume_request){ 0 });
	debugger_set_poll(debugger, NULL, NULL);
	if (stop.reason == STOP_ENDED && stop.ending != END_STUCK)
		return false;
	if (stop.message.message[0])
		report_notice(server->reporter, "%s", stop.message.message);
	return true;
}

static sig_atomic_t interrupts_of(const struct debugger *debugger)
{
	return debugger_control(debugger)->requests->interrupts;
}

/* False if the run must end first, or the count of Ctrl-Cs has moved on from `interrupts`. */
static bool await_client(struct gdb_server *server, const struct debugger *debugger,
			 sig_atomic_t interrupts)
{
	if (interrupts_of(debugger) == interrupts && !client_is_waiting(server))
		announce(server, false);
	while (!debugger_must_end(debugger) && interrupts_of(debugger) == interrupts)
		if (is_ready(server->listener.fd, POLLIN, POLL_MS))
			return true;
	return false;
}

static bool serve_clients(void *self, struct debugger *debugger, struct error *err)
{
	struct gdb_server *server = self;
	struct machine *machine = debugger_machine(debugger);
	sig_atomic_t interrupts = interrupts_of(debugger);

	debug_unit_attach(machine->cpu);
	/* An endless loop may be waiting for GDB. One that changes nothing at all still stops. */
	if (!findings_suppress(&debugger_control(debugger)->monitors->findings,
			       finding_name(FINDING_ENDLESS_LOOP), err))
		return false;
	while (await_client(server, debugger, interrupts)) {
		enum stub_state state = STUB_SERVING;

		if (!serve(server, debugger, &state, err))
			return false;
		interrupts = interrupts_of(debugger);
		if (state == STUB_FINISHED ||
		    (state == STUB_DETACHED && !run_detached(server, debugger)))
			break;
	}
	return true;
}

const struct frontend *gdb_server_frontend(struct gdb_server *server)
{
	server->frontend =
		(struct frontend){ .run = serve_clients, .self = server, .from_start = true };
	return server->reporter ? &server->frontend : NULL;
}
