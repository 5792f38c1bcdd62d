/*
 * The host's side of semihosting, a service (support/host/channel/service.h). Each request names
 * its file by path and has its offset, so the guest's side holds all the state.
 *
 * A request is five numbers, a path and any data, as in struct file_request. A reply is a number,
 * the host's errno or 0, then another that is the result, then any data.
 */
#ifndef TOOLS_MACHINE_SEMIHOSTING_SERVER_H
#define TOOLS_MACHINE_SEMIHOSTING_SERVER_H

#include "support/host/channel/service.h"
#include "tools/machine/semihosting/semihosting.h"

enum { MAX_GUEST_FILES = 64, MAX_TRANSFER = 1 << 16 };

enum file_operation {
	HOST_ARGUMENTS, /* gives their number, and as data the strings, each with its zero byte */
	HOST_OPEN,	/* `amount` is the mode */
	HOST_CLOSE,
	HOST_READ,   /* gives the number of bytes, and the bytes */
	HOST_WRITE,  /* gives the offset after the data; with O_APPEND it goes to the end */
	HOST_STATUS, /* gives the size, and as data one number, the mode; without a serial, by path
		      */
	HOST_UNLINK,
	HOST_LINK, /* `data` is the new name, with its zero byte */
};

struct file_request {
	enum file_operation operation;
	uint32_t serial; /* tells one opening of a file from all others; or 0 */
	uint32_t flags;	 /* as newlib's open takes them */
	uint32_t offset, amount;
	const char *path;
	struct cursor data;
};

/* From newlib's sys/_default_fcntl.h. The two lowest bits are as on the host. */
enum { GUEST_APPEND = 0x8, GUEST_CREATE = 0x200, GUEST_TRUNCATE = 0x400, GUEST_EXCLUSIVE = 0x800 };

struct file_reply {
	int error; /* the host's errno, or 0 */
	uint32_t result;
	struct cursor data; /* lasts until the next call */
};

struct channel *file_server_open(const struct semihosting_setup *setup, const char *program,
				 struct error *err);
struct file_reply file_server_call(struct channel *server, const struct file_request *request);

#endif
