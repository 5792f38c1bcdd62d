#include "peripheral/host/time_of_day.h"

#include <stdlib.h>

#include "support/host/channel/service.h"
#include "support/host/host_time.h"

static void tell_time(void *self, struct cursor request, struct bytes *reply)
{
	(void)self;
	(void)request;
	bytes_put_number(reply, (uint64_t)(host_seconds(CLOCK_REALTIME) * 1e9));
}

struct channel *time_of_day_open(struct error *err)
{
	static const struct server_callbacks callbacks = { .answer = tell_time, .close = free };

	return service_open(&callbacks, NULL, err);
}

bool time_of_day_ask(struct channel *channel, uint64_t *nanoseconds)
{
	struct cursor reply = service_call(channel, &(struct bytes){ 0 });

	*nanoseconds = cursor_number(&reply);
	return !reply.failed;
}
