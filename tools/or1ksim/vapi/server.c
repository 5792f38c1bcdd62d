#include "tools/or1ksim/vapi/server.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/host/channel/stream.h"
#include "support/host/host_file.h"
#include "support/host/listener.h"
#include "tools/or1ksim/vapi/port.h"

/* Clients that have not yet said which device they want. A further one displaces the oldest. */
enum { MAX_PENDING = 64 };

struct vapi {
	struct vapi_server server; /* first, so that a pointer to it casts to struct vapi */
	struct file_set *files;
	const struct section *section;
	struct reporter reporter;
	const volatile sig_atomic_t *stop;
	struct vapi_port *ports;
	struct vapi_log log;
};

struct pending_clients {
	struct listener listener;
	struct pollfd sockets[MAX_PENDING + 1]; /* the last is the listener's */
	struct vapi_parser parsers[MAX_PENDING];
	size_t arrivals;
};

static void destroy(void *self)
{
	struct vapi *vapi = self;
	struct error err;

	while (vapi->ports) {
		struct vapi_port *port = vapi->ports;

		vapi->ports = port->next;
		peer_close(&port->client);
		free(port);
	}
	if (vapi->log.enabled) {
		bool had_failed = vapi->log.output.error != 0;

		vapi_log_write(&vapi->log, VAPI_LOG_END, (struct vapi_packet){ 0 });
		if (!output_flush(&vapi->log.output, &err) && !had_failed)
			report_warning(&vapi->reporter, "%s", err.message);
		close(vapi->log.output.fd);
	}
	free(vapi);
}

static struct vapi_port *add_port(struct vapi *vapi, uint32_t first, uint32_t count,
				  const char *origin, struct error *err)
{
	const struct vapi_port port = {
		.first = first,
		.count = count,
		.origin = origin,
		.client = { .fd = -1, .is_socket = true, .stop = vapi->stop },
		.log = &vapi->log,
		.reporter = &vapi->reporter,
	};
	struct vapi_port **link = &vapi->ports;

	for (; *link; link = &(*link)->next) {
		if (vapi_port_has(*link, first) || vapi_port_has(&port, (*link)->first)) {
			error_set(err, "%s: this device's VAPI ids overlap those given at %s",
				  origin, (*link)->origin);
			return NULL;
		}
	}
	*link = malloc(sizeof(port));
	if (*link)
		**link = port;
	else
		error_set(err, "out of memory");
	return *link;
}

static bool add_device(struct vapi_server *server, uint32_t first, uint32_t count,
		       const char *origin, struct channel **channel, struct error *err)
{
	struct vapi_port *port = add_port((struct vapi *)server, first, count, origin, err);

	if (!port || !channel)
		return port != NULL;
	*channel = vapi_port_channel(port, err);
	return *channel != NULL;
}

static struct vapi_port *find_port(const struct vapi *vapi, uint32_t id)
{
	struct vapi_port *port = vapi->ports;

	while (port && !vapi_port_has(port, id))
		port = port->next;
	return port;
}

/* The first id of each device that has no client; empty if there is none. */
static struct error list_awaited_ids(const struct vapi *vapi)
{
	struct error list = { "" };

	for (const struct vapi_port *port = vapi->ports; port; port = port->next) {
		size_t length = strlen(list.message);

		if (port->client.fd < 0)
			snprintf(list.message + length, sizeof(list.message) - length,
				 " 0x%" PRIx32, port->first);
	}
	return list;
}

/* Gives the client to the device with this id, which may have come in either byte order. */
static void assign_client(struct vapi *vapi, int fd, uint32_t id)
{
	struct vapi_port *port = find_port(vapi, id);

	if (!port)
		port = find_port(vapi, __builtin_bswap32(id));
	if (port && port->client.fd < 0) {
		port->client.fd = fd;
		port->parser.greeted = true;
		return;
	}
	report_warning(&vapi->reporter, "turned away a VAPI client: id 0x%" PRIx32 " %s", id,
		       port ? "has a client already" : "is no device's");
	close(fd);
}

/* Reads one byte of the greeting, so that what follows the greeting is left for the device. */
static void read_greeting(struct vapi *vapi, struct pollfd *socket, struct vapi_parser *parser)
{
	struct vapi_packet greeting;
	uint8_t byte;
	ssize_t got = descriptor_read(socket->fd, &byte, 1);

	if (got == CHANNEL_ENDED)
		close(socket->fd);
	else if (got && vapi_parse(parser, byte, &greeting) == VAPI_GREETING)
		assign_client(vapi, socket->fd, greeting.id);
	else
		return;
	socket->fd = -1;
}

static void accept_client(struct pending_clients *pending)
{
	int fd = listener_accept(&pending->listener, NULL);
	size_t place = pending->arrivals % MAX_PENDING;

	if (fd < 0)
		return;
	if (pending->sockets[place].fd >= 0)
		close(pending->sockets[place].fd);
	pending->sockets[place].fd = fd;
	pending->parsers[place] = (struct vapi_parser){ 0 };
	pending->arrivals++;
}

static bool await_clients(struct vapi *vapi, struct pending_clients *pending, struct error *err)
{
	struct pollfd *sockets = pending->sockets;

	for (size_t i = 0; i <= MAX_PENDING; i++)
		sockets[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
	sockets[MAX_PENDING].fd = pending->listener.fd;
	while (list_awaited_ids(vapi).message[0] && !(vapi->stop && *vapi->stop)) {
		if (poll(sockets, MAX_PENDING + 1, PEER_TIMEOUT_MS) <= 0)
			continue;
		for (size_t i = 0; i < MAX_PENDING; i++)
			if (sockets[i].revents)
				read_greeting(vapi, &sockets[i], &pending->parsers[i]);
		accept_client(pending);
	}
	for (size_t i = 0; i < MAX_PENDING; i++)
		if (sockets[i].fd >= 0)
			close(sockets[i].fd);
	if (list_awaited_ids(vapi).message[0])
		return fail(err, "stopped while waiting for VAPI tests with ids:%s",
			    list_awaited_ids(vapi).message);
	report_notice(&vapi->reporter, "All devices connected");
	return true;
}

static bool open_log(struct vapi *vapi, struct error *err)
{
	const struct file_use use = { "the VAPI log", FILE_STREAMED, FILE_TEXT };
	struct output *output = &vapi->log.output;

	if (!section_flag(vapi->section, "log_enabled"))
		return true;
	output->name = section_text(vapi->section, "vapi_log_file", "vapi.log");
	output->stop = vapi->stop;
	if (!file_set_add(vapi->files, output->name, use, err))
		return false;
	output->fd = open_for_writing(output->name, 0);
	if (output->fd < 0)
		return fail(err, "%s: cannot open %s: %s", vapi->section->origin, output->name,
			    strerror(errno));
	vapi->log.hides_ids = section_flag(vapi->section, "hide_device_id");
	return true;
}

/* Listens until every device has its client. */
static bool start(void *self, struct error *err)
{
	struct vapi *vapi = self;
	struct listen_address address = { .port = (uint16_t)section_u32(vapi->section,
									"server_port") };
	struct pending_clients pending = { .arrivals = 0 };
	bool good;

	if (!vapi->ports) {
		report_warning(&vapi->reporter,
			       "%s: no device has a vapi_id, so the VAPI server is not started",
			       vapi->section->origin);
		return true;
	}
	snprintf(address.host, sizeof(address.host), "%s",
		 section_text(vapi->section, "server_address", ""));
	if (!open_log(vapi, err) || !listener_open(&pending.listener, &address, "VAPI tests", err))
		return false;
	report_notice(&vapi->reporter, "VAPI Server started on port %u (%s)", pending.listener.port,
		      pending.listener.place);
	report_notice(&vapi->reporter, "Waiting for VAPI tests with ids:%s",
		      list_awaited_ids(vapi).message);
	good = await_clients(vapi, &pending, err);
	listener_close(&pending.listener);
	vapi->log.enabled = good && vapi->log.output.name;
	return good;
}

struct machine *vapi_create_machine(struct machine_setup setup, struct error *err)
{
	const struct section *section = config_section(setup.config, "VAPI");
	struct machine *machine;
	struct vapi *vapi;

	if (!section_is_enabled(section))
		return machine_create(&setup, err);
	vapi = malloc(sizeof(*vapi));
	if (!vapi) {
		(void)fail_no_memory(err);
		return NULL;
	}
	*vapi = (struct vapi){ .server.add_device = add_device,
			       .section = section,
			       .reporter = setup.config->reporter,
			       .stop = setup.console.output->stop };
	setup.vapi = &vapi->server;
	machine = machine_create(&setup, err);
	if (!machine) {
		destroy(vapi);
		return NULL;
	}
	vapi->files = &machine->files;
	machine_observe(machine,
			(struct machine_observer){ vapi, .starting = start, .destroy = destroy });
	return machine;
}
