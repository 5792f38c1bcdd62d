/* A reply travels as its 32-bit size, then its bytes. */
#include "support/host/channel/service.h"

#include <stdlib.h>

#include "support/base/bits.h"

struct service {
	const struct server_callbacks *callbacks;
	void *self;
	struct bytes request, reply;
	bool is_unanswered;
	size_t sent; /* of the reply */
};

static void take_request(void *self, const uint8_t *bytes, size_t size)
{
	struct service *service = self;

	service->request.size = service->reply.size = service->sent = 0;
	bytes_append(&service->request, bytes, size);
	service->is_unanswered = !service->request.failed;
}

/* The request is carried out only now, since a replay never asks the host for the reply. */
static ssize_t give_reply(void *self, uint8_t *bytes, size_t size)
{
	struct service *service = self;
	struct bytes *reply = &service->reply;

	if (service->is_unanswered) {
		service->is_unanswered = false;
		bytes_append(reply, &(uint32_t){ 0 }, sizeof(uint32_t));
		service->callbacks->answer(service->self, cursor_over(&service->request), reply);
		if (!reply->failed)
			store_le32(reply->data, (uint32_t)(reply->size - sizeof(uint32_t)));
	}
	size = reply->failed ? 0 : min_u64(size, reply->size - service->sent);
	if (size)
		memcpy(bytes, reply->data + service->sent, size);
	service->sent += size;
	return (ssize_t)size;
}

static bool check_memory(void *self, struct error *err)
{
	const struct service *service = self;

	return !(service->request.failed || service->reply.failed) || fail_no_memory(err);
}

static void close_service(void *self)
{
	struct service *service = self;

	service->callbacks->close(service->self);
	bytes_free(&service->request);
	bytes_free(&service->reply);
	free(service);
}

struct channel *service_open(const struct server_callbacks *callbacks, void *self,
			     struct error *err)
{
	static const struct channel_callbacks channel = { .read = give_reply,
							  .write = take_request,
							  .flush = check_memory,
							  .close = close_service,
							  .only_replies = true };
	struct service *service = calloc_or_fail(sizeof(*service), err);

	if (!service) {
		callbacks->close(self);
		return NULL;
	}
	*service = (struct service){ .callbacks = callbacks, .self = self };
	return channel_from_callbacks(&channel, service, err);
}

struct cursor service_call(struct channel *channel, const struct bytes *request)
{
	const uint8_t *reply = NULL;
	size_t size;

	channel_consume(channel, channel_buffered(channel));
	channel_retry(channel);
	if (!request->failed) {
		channel_write(channel, request->data, request->size);
		reply = channel_peek(channel, sizeof(uint32_t));
	}
	size = reply ? load_le32(reply) : SIZE_MAX;
	reply = size <= SERVICE_MAX_REPLY ? channel_peek(channel, sizeof(uint32_t) + size) : NULL;
	if (!reply)
		return (struct cursor){ .failed = true };
	channel_consume(channel, sizeof(uint32_t) + size);
	return (struct cursor){ .at = reply + sizeof(uint32_t), .left = size };
}
