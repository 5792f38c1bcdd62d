/* The VAPI server, through which test benches drive devices' pins: one TCP client a device. */
#ifndef SUPPORT_HOST_VAPI_SERVER_H
#define SUPPORT_HOST_VAPI_SERVER_H

#include "support/config/config.h"
#include "support/host/file_set.h"
#include "support/host/vapi/packet.h"

struct vapi;

extern const struct config_key vapi_keys[];

/* Touches nothing of the host's yet. The section must outlive the server. */
struct vapi *vapi_create(const struct section *section, const struct reporter *reporter,
			 const volatile sig_atomic_t *stop, struct error *err);

/* Close the channels first. */
void vapi_destroy(struct vapi *vapi);

/* A channel of packets (support/host/vapi/packet.h) for a device with `count` ids from `first` on.
 */
struct channel *vapi_open_channel(struct vapi *vapi, uint32_t first, uint32_t count,
				  const char *origin, struct error *err);

/* For a device that takes a client but ignores what it sends. */
bool vapi_reserve(struct vapi *vapi, uint32_t first, uint32_t count, const char *origin,
		  struct error *err);

/* Listens until every device has its client. The set gets the log. */
bool vapi_start(struct vapi *vapi, struct file_set *files, struct error *err);

#endif
