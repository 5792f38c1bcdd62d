/* The framing and the encodings of GDB's remote serial protocol. */
#ifndef TOOLS_DEBUG_GDB_PACKET_H
#define TOOLS_DEBUG_GDB_PACKET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/base/error.h"

/* The most bytes between a packet's $ and #, in either direction. */
enum { PACKET_BYTES = 0x4000 };
enum { INTERRUPT_BYTE = 0x03 };

/* Assembles packets from bytes. Zero-initialised is ready. */
struct packet_reader {
	enum { BETWEEN_PACKETS, IN_BODY, AT_CHECKSUM, IN_CHECKSUM } state;
	bool too_long;
	uint8_t sum, first_digit;
	size_t size;
	uint8_t body[PACKET_BYTES];
};

enum packet_event {
	PACKET_INCOMPLETE,
	PACKET_READY, /* in `body` */
	PACKET_CORRUPT,
	PACKET_TOO_LONG,
	PACKET_REJECTED, /* the client wants the last reply again */
};

enum packet_event packet_take_byte(struct packet_reader *reader, uint8_t byte);

/* What is left of a packet's body. The request_ functions parse and consume its start. */
struct request {
	const uint8_t *at, *end;
};

static inline bool request_is_done(const struct request *request)
{
	return request->at == request->end;
}

/* On failure request_text consumes nothing; the others may have consumed a part. */
bool request_text(struct request *request, const char *text);
bool request_number(struct request *request, uint32_t *number);
bool request_range(struct request *request, uint32_t *address, uint32_t *size); /* "ADDRESS,SIZE" */
bool request_hex(struct request *request, uint8_t *bytes, size_t size);
bool request_binary(struct request *request, uint8_t *bytes, size_t size);

/* An outgoing packet. Excess bytes are dropped, so cut long data to PACKET_BYTES / 2 first. */
struct reply {
	size_t size;
	char frame[sizeof("$#00") + PACKET_BYTES];
};

void reply_start(struct reply *reply);
void reply_print(struct reply *reply, const char *format, ...) PRINTF_LIKE(2);
void reply_hex(struct reply *reply, const void *bytes, size_t size);

/* The answer to a qXfer read of at most `most` bytes, from `offset` on, of the whole object. */
void reply_part(struct reply *reply, const void *whole, size_t size, size_t offset, size_t most);

/* Adds the checksum, after which `frame` holds `size` bytes to send. */
void reply_finish(struct reply *reply);

#endif
