/* A virtio disk (VIRTIO 1.2, section 5.2). */
#include "peripheral/virtio/virtio.h"

enum { BLOCK_DEVICE = 2, SECTOR_BYTES = 512, SERIAL_BYTES = 20, MAX_SEGMENTS = 254 };
enum { FEATURE_SEG_MAX = 1 << 2, FEATURE_READ_ONLY = 1 << 5, FEATURE_FLUSH = 1 << 9 };
enum { CAPACITY_AT = 0, SEG_MAX_AT = 12 };

/* A request is a header, its data and a byte for the result. */
enum { HEADER_BYTES = 16, SECTOR_AT = 8 };
enum { REQUEST_READ, REQUEST_WRITE, REQUEST_FLUSH = 4, REQUEST_SERIAL = 8 };
enum result { RESULT_OK, RESULT_IO_ERROR, RESULT_UNSUPPORTED };

struct virtio_block {
	struct virtio virtio;
	struct disk *disk;
};

static enum result transfer(struct disk *disk, uint64_t sector, struct buffer_list *data,
			    uint32_t size, bool is_write)
{
	const uint64_t sectors = disk_size(disk) / SECTOR_BYTES;
	uint8_t part[32 * SECTOR_BYTES];

	if (size % SECTOR_BYTES || sector > sectors || size / SECTOR_BYTES > sectors - sector)
		return RESULT_IO_ERROR;
	for (uint32_t done = 0; done < size; done += sizeof(part)) {
		const uint64_t offset = sector * SECTOR_BYTES + done;
		const size_t count = min_u64(size - done, sizeof(part));

		if (is_write ? !buffers_read(data, part, count) ||
				       !disk_write(disk, offset, part, count)
			     : !disk_read(disk, offset, part, count) ||
				       !buffers_write(data, part, count))
			return RESULT_IO_ERROR;
	}
	return RESULT_OK;
}

static enum result carry_out(struct disk *disk, const uint8_t *header,
			     struct virtio_request *request)
{
	const uint64_t sector = load_le64(header + SECTOR_AT);
	const uint32_t room = request->writable.left - 1;

	switch (load_le32(header)) {
	case REQUEST_READ:
		return transfer(disk, sector, &request->writable, room, false);
	case REQUEST_WRITE:
		return transfer(disk, sector, &request->readable, request->readable.left, true);
	case REQUEST_FLUSH: /* every write has gone straight to the file */
		return RESULT_OK;
	case REQUEST_SERIAL:
		buffers_write(&request->writable, (uint8_t[SERIAL_BYTES]){ 0 },
			      min_u64(room, SERIAL_BYTES));
		return RESULT_OK;
	default:
		return RESULT_UNSUPPORTED;
	}
}

static void block_serve(void *self, uint32_t queue, struct virtio_request *request)
{
	const struct virtio_block *block = self;
	uint8_t header[HEADER_BYTES];
	uint8_t result;

	(void)queue;
	if (!request->writable.left || !buffers_read(&request->readable, header, sizeof(header))) {
		request->problem = "a request lacks its header or the byte for its result";
		return;
	}
	result = carry_out(block->disk, header, request);
	buffers_write(&request->writable, NULL, request->writable.left - 1);
	buffers_write(&request->writable, &result, sizeof(result));
}

static bool block_open(void *self, const struct section *section, struct error *err)
{
	static const struct virtio_model model = { BLOCK_DEVICE, 1, .serve = block_serve };
	struct virtio_block *block = self;
	const struct setting *file = section_setting(section, "file");
	struct disk_setup setup = { .path = file->text,
				    .origin = file->origin,
				    .read_only = section_flag(section, "read_only"),
				    .detached = !section_flag(section, "write_back") };

	virtio_open(&block->virtio, &model);
	if (!file->text || !file->text[0])
		return fail(err, "%s: virtio_blk.file must name a disk image", section->origin);
	setup.size = (disk_file_size(setup.path) + SECTOR_BYTES - 1) / SECTOR_BYTES * SECTOR_BYTES;
	block->disk = disk_open(block->virtio.dev.wiring->disks, &setup, err);
	if (!block->disk)
		return false;
	block->virtio.features =
		FEATURE_SEG_MAX | FEATURE_FLUSH | (setup.read_only ? FEATURE_READ_ONLY : 0);
	store_le64(block->virtio.config + CAPACITY_AT, disk_size(block->disk) / SECTOR_BYTES);
	store_le32(block->virtio.config + SEG_MAX_AT, MAX_SEGMENTS);
	return true;
}

const struct device_type virtio_block_type = {
	VIRTIO_DEVICE,
	.section = { .name = "virtio_blk",
		     .repetition = SECTION_ADDS,
		     .keys = KEYS(DEVICE_KEYS, { TEXT_KEY("file") }, { FLAG_KEY("read_only", 0) },
				  { FLAG_KEY("write_back", 1) }) },
	.size = sizeof(struct virtio_block),
	.open = block_open,
};
