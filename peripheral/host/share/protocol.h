/*
 * 9P2000.L, the protocol by which Linux uses a shared folder. Its numbers are little-endian, and
 * its errors are Linux's. A "fid" is the client's number for a file, and a "qid" the server's.
 */
#ifndef PERIPHERAL_HOST_SHARE_PROTOCOL_H
#define PERIPHERAL_HOST_SHARE_PROTOCOL_H

#include "support/base/bytes.h"

/* Requests. The type of a reply is one more. */
enum p9_type {
	P9_LERROR = 6,
	P9_STATFS = 8,
	P9_LOPEN = 12,
	P9_LCREATE = 14,
	P9_SYMLINK = 16,
	P9_RENAME = 20,
	P9_READLINK = 22,
	P9_GETATTR = 24,
	P9_SETATTR = 26,
	P9_READDIR = 40,
	P9_FSYNC = 50,
	P9_LOCK = 52,
	P9_GETLOCK = 54,
	P9_LINK = 70,
	P9_MKDIR = 72,
	P9_RENAMEAT = 74,
	P9_UNLINKAT = 76,
	P9_VERSION = 100,
	P9_ATTACH = 104,
	P9_FLUSH = 108,
	P9_WALK = 110,
	P9_READ = 116,
	P9_WRITE = 118,
	P9_CLUNK = 120,
	P9_REMOVE = 122,
};

/* A message begins with its size, its type and a tag that the reply repeats. */
enum { P9_HEADER_BYTES = 7, P9_MAX_DATA = 1 << 16, P9_MAX_MESSAGE = P9_MAX_DATA + 24 };

static inline uint64_t p9_take(struct cursor *from, size_t width)
{
	const uint8_t *bytes = cursor_take(from, width);
	uint8_t number[sizeof(uint64_t)] = { 0 };

	if (bytes)
		memcpy(number, bytes, width);
	return load_le64(number);
}

/* False, with the cursor failed, unless the text fits with a zero byte and has none of its own. */
static inline bool p9_take_text(struct cursor *from, char *text, size_t room)
{
	const size_t length = p9_take(from, 2);
	const uint8_t *bytes = cursor_take(from, length);

	text[0] = '\0';
	if (from->failed || length >= room || memchr(bytes, 0, length)) {
		cursor_fail(from);
		return false;
	}
	memcpy(text, bytes, length);
	text[length] = '\0';
	return true;
}

static inline void p9_put(struct bytes *to, size_t width, uint64_t value)
{
	uint8_t number[sizeof(value)];

	store_le64(number, value);
	bytes_append(to, number, width);
}

static inline void p9_put_text(struct bytes *to, const char *text)
{
	p9_put(to, 2, strlen(text));
	bytes_append(to, text, strlen(text));
}

#endif
