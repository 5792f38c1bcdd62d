#include "tools/debug/gdb/packet.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "support/base/bits.h"

enum { ESCAPE = '}', ESCAPE_FLIP = 0x20 };

/* The value of a hexadecimal digit, or -1 for any other byte. */
static int digit_value(uint8_t digit)
{
	if (digit >= '0' && digit <= '9')
		return digit - '0';
	digit |= 'a' - 'A';
	return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

static int byte_value(uint8_t high, uint8_t low)
{
	if (digit_value(high) < 0 || digit_value(low) < 0)
		return -1;
	return digit_value(high) << 4 | digit_value(low);
}

static void add_to_body(struct packet_reader *reader, uint8_t byte)
{
	reader->sum += byte;
	if (reader->size < PACKET_BYTES)
		reader->body[reader->size++] = byte;
	else
		reader->too_long = true;
}

/* A $ is always escaped inside a packet, so it ends whatever was left unfinished. */
enum packet_event packet_take_byte(struct packet_reader *reader, uint8_t byte)
{
	if (byte == '$') {
		reader->state = IN_BODY;
		reader->size = reader->sum = 0;
		reader->too_long = false;
	} else if (reader->state == BETWEEN_PACKETS) {
		return byte == '-' ? PACKET_REJECTED : PACKET_INCOMPLETE;
	} else if (reader->state == IN_BODY && byte == '#') {
		reader->state = AT_CHECKSUM;
	} else if (reader->state == IN_BODY) {
		add_to_body(reader, byte);
	} else if (reader->state == AT_CHECKSUM) {
		reader->first_digit = byte;
		reader->state = IN_CHECKSUM;
	} else {
		reader->state = BETWEEN_PACKETS;
		if (byte_value(reader->first_digit, byte) != reader->sum)
			return PACKET_CORRUPT;
		return reader->too_long ? PACKET_TOO_LONG : PACKET_READY;
	}
	return PACKET_INCOMPLETE;
}

bool request_text(struct request *request, const char *text)
{
	size_t length = strlen(text);

	if ((size_t)(request->end - request->at) < length || memcmp(request->at, text, length) != 0)
		return false;
	request->at += length;
	return true;
}

bool request_number(struct request *request, uint32_t *number)
{
	const uint8_t *start = request->at;

	for (*number = 0; !request_is_done(request) && digit_value(*request->at) >= 0;
	     request->at++) {
		if (*number >> 28)
			return false;
		*number = *number << 4 | (uint32_t)digit_value(*request->at);
	}
	return request->at != start;
}

bool request_range(struct request *request, uint32_t *address, uint32_t *size)
{
	return request_number(request, address) && request_text(request, ",") &&
	       request_number(request, size);
}

bool request_hex(struct request *request, uint8_t *bytes, size_t size)
{
	if ((size_t)(request->end - request->at) / 2 < size)
		return false;
	for (size_t i = 0; i < size; i++, request->at += 2) {
		int value = byte_value(request->at[0], request->at[1]);

		if (value < 0)
			return false;
		bytes[i] = (uint8_t)value;
	}
	return true;
}

bool request_binary(struct request *request, uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		bool escaped = !request_is_done(request) && *request->at == ESCAPE;

		request->at += escaped;
		if (request_is_done(request))
			return false;
		bytes[i] = *request->at++ ^ (escaped ? ESCAPE_FLIP : 0);
	}
	return true;
}

void reply_start(struct reply *reply)
{
	reply->frame[0] = '$';
	reply->size = 1;
}

void reply_print(struct reply *reply, const char *format, ...)
{
	size_t room = 1 + PACKET_BYTES - reply->size;
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vsnprintf(reply->frame + reply->size, room + 1, format, arguments);
	va_end(arguments);
	if (length > 0)
		reply->size += min_u64((size_t)length, room);
}

void reply_hex(struct reply *reply, const void *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";

	for (const uint8_t *byte = bytes; size-- && reply->size < PACKET_BYTES; byte++) {
		reply->frame[reply->size++] = digits[*byte >> 4];
		reply->frame[reply->size++] = digits[*byte & 0xf];
	}
}

void reply_part(struct reply *reply, const void *whole, size_t size, size_t offset, size_t most)
{
	const char *bytes = whole;
	size_t end = offset + (most < PACKET_BYTES / 2 ? most : PACKET_BYTES / 2 - 1);

	reply_print(reply, end < size ? "m" : "l");
	for (size_t i = offset; i < end && i < size; i++)
		if (strchr("$#}*", bytes[i]))
			reply_print(reply, "}%c", bytes[i] ^ 0x20);
		else
			reply_print(reply, "%c", bytes[i]);
}

void reply_finish(struct reply *reply)
{
	uint8_t sum = 0;

	for (size_t i = 1; i < reply->size; i++)
		sum += (uint8_t)reply->frame[i];
	snprintf(reply->frame + reply->size, sizeof("#00"), "#%02x", sum);
	reply->size += strlen("#00");
}
