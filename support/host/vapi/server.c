#include "support/host/vapi/server.h"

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
#include "support/host/vapi/port.h"

/* Clients that have not yet said which device they want. A further one displaces the oldest. */
enum { MOST_STRANGERS = 64 };

struct vapi {
	const struct section *section;
	struct reporter reporter;
	const volatile sig_atomic_t *stop;
	struct vapi_port *ports;
	struct vapi_log log;
};

struct reception {
	struct listener listener;
	struct pollfd sockets[MOST_STRANGERS + 1]; /* the last is the listener's */
	struct vapi_parser parsers[MOST_STRANGERS];
	size_t arrivals;
};

const struct config_key vapi_keys[] = {
	{ FLAG_KEY("enabled", 0) },
	{ NUMBER_KEY("server_port", 50000, 0, UINT16_MAX) },
	{ TEXT_KEY("server_address") },
	{ FLAG_KEY("log_enabled", 0) },
	{ FLAG_KEY("hide_device_id", 0) },
	{ TEXT_KEY("vapi_log_file"), .alias = "vapi_log_fn" },
	{ .name = NULL },
};

struct vapi *vapi_create(const struct section *section, const struct reporter *reporter,
			 const volatile sig_atomic_t *stop, struct error *err)
{
	struct vapi *vapi = calloc(1, sizeof(*vapi));

	if (!vapi) {
		error_set(err, "out of memory");
		return NULL;
	}
	vapi->section = section;
	vapi->reporter = *reporter;
	vapi->stop = stop;
	return vapi;
}

void vapi_destroy(struct vapi *vapi)
{
	struct error err;

	if (!vapi)
		return;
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

struct channel *vapi_open_channel(struct vapi *vapi, uint32_t first, uint32_t count,
				  const char *origin, struct error *err)
{
	struct vapi_port *port = add_port(vapi, first, count, origin, err);

	return port ? vapi_port_channel(port, err) : NULL;
}

bool vapi_reserve(struct vapi *vapi, uint32_t first, uint32_t count, const char *origin,
		  struct error *err)
{
	return add_port(vapi, first, count, origin, err) != NULL;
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

/* A client that sends its id in the packets' byte order is understood too. */
static void introduce(struct vapi *vapi, int fd, uint32_t id)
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

/* A byte at a time, so that what follows the greeting is left for the device. */
static void hear_stranger(struct vapi *vapi, struct pollfd *socket, struct vapi_parser *parser)
{
	struct vapi_packet greeting;
	uint8_t byte;
	ssize_t got = descriptor_read(socket->fd, &byte, 1);

	if (got == CHANNEL_ENDED)
		close(socket->fd);
	else if (got && vapi_parse(parser, byte, &greeting) == VAPI_GREETING)
		introduce(vapi, socket->fd, greeting.id);
	else
		return;
	socket->fd = -1;
}

static void accept_stranger(struct reception *reception)
{
	int fd = listener_accept(&reception->listener, NULL);
	size_t place = reception->arrivals % MOST_STRANGERS;

	if (fd < 0)
		return;
	if (reception->sockets[place].fd >= 0)
		close(reception->sockets[place].fd);
	reception->sockets[place].fd = fd;
	reception->parsers[place] = (struct vapi_parser){ 0 };
	reception->arrivals++;
}

static bool await_clients(struct vapi *vapi, struct reception *reception, struct error *err)
{
	struct pollfd *sockets = reception->sockets;

	for (size_t i = 0; i <= MOST_STRANGERS; i++)
		sockets[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
	sockets[MOST_STRANGERS].fd = reception->listener.fd;
	while (list_awaited_ids(vapi).message[0] && !(vapi->stop && *vapi->stop)) {
		if (poll(sockets, MOST_STRANGERS + 1, PEER_TIMEOUT_MS) <= 0)
			continue;
		for (size_t i = 0; i < MOST_STRANGERS; i++)
			if (sockets[i].revents)
				hear_stranger(vapi, &sockets[i], &reception->parsers[i]);
		accept_stranger(reception);
	}
	for (size_t i = 0; i < MOST_STRANGERS; i++)
		if (sockets[i].fd >= 0)
			close(sockets[i].fd);
	if (list_awaited_ids(vapi).message[0])
		return fail(err, "stopped while waiting for VAPI tests with ids:%s",
			    list_awaited_ids(vapi).message);
	report_notice(&vapi->reporter, "All devices connected");
	return true;
}

static bool open_log(struct vapi *vapi, struct file_set *files, struct error *err)
{
	const struct file_use use = { "the VAPI log", FILE_STREAMED, FILE_TEXT };
	struct output *output = &vapi->log.output;

	if (!section_flag(vapi->section, "log_enabled"))
		return true;
	output->name = section_text(vapi->section, "vapi_log_file", "vapi.log");
	output->stop = vapi->stop;
	if (!file_set_add(files, output->name, use, err))
		return false;
	output->fd = open_for_writing(output->name, 0);
	if (output->fd < 0)
		return fail(err, "%s: cannot open %s: %s", vapi->section->origin, output->name,
			    strerror(errno));
	vapi->log.hides_ids = section_flag(vapi->section, "hide_device_id");
	return true;
}

bool vapi_start(struct vapi *vapi, struct file_set *files, struct error *err)
{
	struct listen_address address = { .port = (uint16_t)section_u32(vapi->section,
									"server_port") };
	struct reception reception = { .arrivals = 0 };
	bool good;

	if (!vapi->ports) {
		report_warning(&vapi->reporter,
			       "%s: no device has a vapi_id, so the VAPI server is not started",
			       vapi->section->origin);
		return true;
	}
	snprintf(address.host, sizeof(address.host), "%s",
		 section_text(vapi->section, "server_address", ""));
	if (!open_log(vapi, files, err) ||
	    !listener_open(&reception.listener, &address, "VAPI tests", err))
		return false;
	report_notice(&vapi->reporter, "VAPI Server started on port %u (%s)",
		      reception.listener.port, reception.listener.place);
	report_notice(&vapi->reporter, "Waiting for VAPI tests with ids:%s",
		      list_awaited_ids(vapi).message);
	good = await_clients(vapi, &reception, err);
	listener_close(&reception.listener);
	vapi->log.enabled = good && vapi->log.output.name;
	return good;
}
