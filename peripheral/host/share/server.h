/*
 * The host's end of a shared folder: a service (support/host/channel/service.h) that carries out
 * 9P requests. It knows no fids, which are the guest's state; a call names its files by path.
 */
#ifndef PERIPHERAL_HOST_SHARE_SERVER_H
#define PERIPHERAL_HOST_SHARE_SERVER_H

#include "peripheral/host/share/protocol.h"
#include "support/host/channel/channel.h"

struct share_call {
	enum p9_type type;    /* P9_WALK asks for the qid of `path` */
	const char *path;     /* "." is the folder itself */
	const char *new_path; /* of a rename or a link; otherwise "" */
	/* Tells one opening of a file from any other, so that it outlives its path; 0 for none. */
	uint64_t handle;
	uint32_t open_flags;
	struct cursor arguments; /* what the request has after its fids and names */
};

struct channel *share_server_open(const char *folder, bool is_read_only, const char *origin,
				  struct error *err);

/* Appends the reply's fields and returns 0, or returns an errno. */
int share_server_call(struct channel *server, const struct share_call *call, struct bytes *reply);

#endif
