/* U-Boot's legacy image format. */
#include <inttypes.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "support/base/bits.h"
#include "support/base/bytes.h"
#include "support/image/loaders.h"

/* Offsets and values are those of struct legacy_img_hdr in U-Boot's include/image.h. */
enum {
	HEADER_CRC = 4,
	PAYLOAD_SIZE = 12,
	LOAD_ADDRESS = 16,
	ENTRY_POINT = 20,
	PAYLOAD_CRC = 24,
	SYSTEM = 28,
	ARCHITECTURE = 29,
	TYPE = 30,
	COMPRESSION = 31,
	HEADER_BYTES = 64,
};

enum { MAGIC = 0x27051956, SYSTEM_LINUX = 5, ARCHITECTURE_OPENRISC = 21 };
enum { TYPE_STANDALONE = 1, TYPE_KERNEL = 2, TYPE_FIRMWARE = 5 };
enum { COMPRESSION_NONE, COMPRESSION_GZIP };

enum { MOST_INFLATED_BYTES = 1 << 30 };

bool uimage_recognise(const struct contents *contents)
{
	return contents->size >= 4 && load_be32(contents->bytes) == MAGIC;
}

bool uimage_holds_linux(const struct contents *contents)
{
	return contents->bytes[SYSTEM] == SYSTEM_LINUX && contents->bytes[TYPE] == TYPE_KERNEL;
}

static bool check_integrity(const struct contents *contents, struct error *err)
{
	const uint8_t *file = contents->bytes;
	uint8_t header[HEADER_BYTES];
	uint32_t size;

	if (contents->size < HEADER_BYTES)
		return fail(err, "%s: truncated: it ends in its uImage header", contents->name);
	memcpy(header, file, sizeof(header));
	store_be32(header + HEADER_CRC, 0);
	if (crc32(0, header, sizeof(header)) != load_be32(file + HEADER_CRC))
		return fail(err, "%s: damaged: bad checksum of the uImage header", contents->name);
	size = load_be32(file + PAYLOAD_SIZE);
	if (size > contents->size - HEADER_BYTES)
		return fail(err, "%s: truncated: the payload has %zu of its %" PRIu32 " bytes",
			    contents->name, contents->size - HEADER_BYTES, size);
	return crc32(0, file + HEADER_BYTES, size) == load_be32(file + PAYLOAD_CRC) ||
	       fail(err, "%s: damaged: bad checksum of the uImage's payload", contents->name);
}

static bool check_kind(const struct contents *contents, struct error *err)
{
	const uint8_t *header = contents->bytes;

	if (header[ARCHITECTURE] != ARCHITECTURE_OPENRISC)
		return fail(err, "%s: a uImage for architecture %d, not for OpenRISC (-A or1k)",
			    contents->name, header[ARCHITECTURE]);
	if (header[TYPE] != TYPE_STANDALONE && header[TYPE] != TYPE_KERNEL &&
	    header[TYPE] != TYPE_FIRMWARE)
		return fail(err,
			    "%s: a uImage of type %d, not a kernel, firmware or standalone program",
			    contents->name, header[TYPE]);
	return header[COMPRESSION] <= COMPRESSION_GZIP ||
	       fail(err, "%s: a uImage with compression %d; make it with -C none or -C gzip",
		    contents->name, header[COMPRESSION]);
}

/* Leaves the result in contents->decoded, and its length in `size`. */
static bool inflate_payload(struct contents *contents, size_t *size, struct error *err)
{
	enum { GZIP_WRAPPER = 16 };
	z_stream stream = { .next_in = contents->bytes + HEADER_BYTES, .avail_in = (uInt)*size };
	struct bytes inflated = { 0 };
	uint8_t part[1 << 14];
	int status = inflateInit2(&stream, MAX_WBITS + GZIP_WRAPPER);

	while (status == Z_OK && !inflated.failed && inflated.size <= MOST_INFLATED_BYTES) {
		stream.next_out = part;
		stream.avail_out = sizeof(part);
		status = inflate(&stream, Z_NO_FLUSH);
		bytes_append(&inflated, part, sizeof(part) - stream.avail_out);
	}
	inflateEnd(&stream);
	contents->decoded = inflated.data;
	*size = inflated.size;
	if (status == Z_MEM_ERROR || inflated.failed)
		return fail_no_memory(err);
	if (status == Z_OK)
		return fail(err, "%s: the uImage unpacks to more than 1 GiB", contents->name);
	return status == Z_STREAM_END ||
	       fail(err, "%s: damaged: the uImage's payload is not in gzip format", contents->name);
}

bool uimage_load(struct contents *contents, struct error *err)
{
	const uint8_t *header = contents->bytes;
	bool compressed;
	size_t size;

	if (!check_integrity(contents, err) || !check_kind(contents, err))
		return false;
	compressed = header[COMPRESSION] == COMPRESSION_GZIP;
	size = load_be32(header + PAYLOAD_SIZE);
	contents->entry = (struct entry_point){ true, load_be32(header + ENTRY_POINT) };
	return (!compressed || inflate_payload(contents, &size, err)) &&
	       contents_add_segment(contents, load_be32(header + LOAD_ADDRESS),
				    compressed ? contents->decoded : header + HEADER_BYTES, size,
				    size, err);
}
