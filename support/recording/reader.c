#include "support/recording/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "support/recording/metadata.h"

/* A record's size is believed only as far as its bytes arrive. */
enum { READ_STEP = 1 << 20 };

struct reader {
	FILE *stream;
	const char *name;
	struct reporter reporter;
	uint64_t offset, record_offset;
	uint64_t instructions; /* in the chunks so far */
	bool cut, complete;
	progress_listener *listener; /* or NULL */
	void *listener_self;

	uint32_t kind; /* of the record that is up next, unless the file was cut */
	struct bytes record;

	uint32_t version, flags;
	struct recording_context context;
	struct totals totals;
	struct context_storage lists;
	struct bytes context_bytes, packed_image, image, end;
	uint64_t image_offset;
	struct frame_codec codec;
	struct chunk chunk;
};

static bool fail_damaged(const struct reader *reader, uint64_t offset, struct error *err)
{
	return fail(err, "%s is damaged in the record at byte %" PRIu64, reader->name, offset);
}

/* The end of the file is no failure; it sets `cut`. */
static bool read_bytes(struct reader *reader, void *to, size_t size, struct error *err)
{
	size_t count = fread(to, 1, size, reader->stream);

	reader->offset += count;
	reader->cut |= count < size;
	return !ferror(reader->stream) ||
	       fail(err, "cannot read %s: %s", reader->name, strerror(errno));
}

static bool read_record(struct reader *reader, struct error *err)
{
	struct bytes *record = &reader->record;
	uint8_t head[RECORD_HEAD_BYTES];
	uint32_t size;

	reader->record_offset = reader->offset;
	if (!read_bytes(reader, head, sizeof(head), err))
		return false;
	if (reader->cut)
		return true;
	reader->kind = load_le32(head);
	size = load_le32(head + 4);
	if (load_le32(head + 8) != record_check(reader->kind, size))
		return fail_damaged(reader, reader->record_offset, err);
	for (record->size = 0; record->size < size && !reader->cut;) {
		size_t step = min_u64(size - record->size, READ_STEP);
		uint8_t *room = bytes_reserve(record, step);

		if (!room)
			return fail_no_memory(err);
		if (!read_bytes(reader, room, step, err))
			return false;
		record->size += step;
	}
	return true;
}

static bool read_known_record(struct reader *reader, struct error *err)
{
	do {
		if (!read_record(reader, err))
			return false;
	} while (!reader->cut && (reader->kind < RECORD_CONTEXT || reader->kind > RECORD_END));
	return true;
}

static bool unpack_record(struct reader *reader, struct bytes *to, struct error *err)
{
	struct cursor from = cursor_over(&reader->record);

	if (frame_unpack(&reader->codec, &from, to, MAX_PART_BYTES))
		return true;
	return to->failed ? fail_no_memory(err) : fail_damaged(reader, reader->record_offset, err);
}

static bool read_version(struct reader *reader, struct error *err)
{
	uint8_t version[4] = { 0 };

	if (!read_bytes(reader, version, sizeof(version), err))
		return false;
	reader->version = load_le32(version);
	return reader->cut || (reader->version >= 1 && reader->version <= RECORDING_VERSION) ||
	       fail(err, "%s has format version %" PRIu32 ", and this program reads 1 to %d",
		    reader->name, reader->version, RECORDING_VERSION);
}

static bool read_context(struct reader *reader, struct error *err)
{
	struct cursor from;

	if (!read_known_record(reader, err))
		return false;
	if (reader->cut)
		return fail(err, "%s was cut short before anything was recorded", reader->name);
	if (reader->kind != RECORD_CONTEXT)
		return fail_damaged(reader, reader->record_offset, err);
	if (!unpack_record(reader, &reader->context_bytes, err))
		return false;
	from = cursor_over(&reader->context_bytes);
	reader->flags = cursor_u32(&from);
	if (!context_decode(&from, &reader->context, &reader->lists))
		return fail_no_memory(err);
	reader->context.tells_cache_control = reader->version > VERSION_WITHOUT_CACHE_CONTROL;
	return !from.failed || fail_damaged(reader, reader->record_offset, err);
}

/* Keeps it packed: a kernel's is large, and many reports need no symbol. */
static bool read_image(struct reader *reader, struct error *err)
{
	if (!read_known_record(reader, err))
		return false;
	if (reader->cut || reader->kind != RECORD_IMAGE)
		return true;
	reader->packed_image = reader->record;
	reader->image_offset = reader->record_offset;
	reader->record = (struct bytes){ 0 };
	return read_known_record(reader, err);
}

struct reader *reader_open(FILE *stream, const char *name, const struct reporter *reporter,
			   struct error *err)
{
	struct reader *reader = calloc(1, sizeof(*reader));

	if (!reader) {
		error_set(err, "out of memory");
		return NULL;
	}
	reader->stream = stream;
	reader->name = name;
	reader->reporter = *reporter;
	reader->offset = RECORDING_MAGIC_BYTES;
	if (read_version(reader, err) && read_context(reader, err) && read_image(reader, err))
		return reader;
	reader_close(reader);
	return NULL;
}

void reader_close(struct reader *reader)
{
	if (!reader)
		return;
	bytes_free(&reader->record);
	bytes_free(&reader->context_bytes);
	context_storage_free(&reader->lists);
	bytes_free(&reader->packed_image);
	bytes_free(&reader->image);
	bytes_free(&reader->end);
	frame_codec_free(&reader->codec);
	chunk_free(&reader->chunk);
	free(reader);
}

bool reader_has_addresses(const struct reader *reader)
{
	return reader->flags & RECORDING_HAS_ADDRESSES;
}

const struct recording_context *reader_context(const struct reader *reader)
{
	return &reader->context;
}

bool reader_unpack_image(struct reader *reader, struct error *err)
{
	struct cursor from = cursor_over(&reader->packed_image);

	if (!from.left)
		return true;
	if (!frame_unpack(&reader->codec, &from, &reader->image, MAX_IMAGE_BYTES))
		return reader->image.failed ? fail_no_memory(err)
					    : fail_damaged(reader, reader->image_offset, err);
	bytes_free(&reader->packed_image);
	reader->context.image = reader->image.data;
	reader->context.image_size = reader->image.size;
	return true;
}

void reader_forget_image(struct reader *reader)
{
	bytes_free(&reader->image);
	reader->context.image = NULL;
	reader->context.image_size = 0;
}

static bool parse_chunk(struct reader *reader, bool with_addresses, struct error *err)
{
	struct chunk *chunk = &reader->chunk;

	if (reader->kind != RECORD_CHUNK ||
	    !chunk_parse(chunk, cursor_over(&reader->record), with_addresses))
		return chunk->out_of_memory ? fail_no_memory(err)
					    : fail_damaged(reader, reader->record_offset, err);
	if (chunk->core)
		return fail(err, "%s records several cores, and this program reads only one",
			    reader->name);
	if (chunk->first_instruction != reader->instructions)
		return fail_damaged(reader, reader->record_offset, err);
	reader->instructions += chunk->instructions;
	return true;
}

static bool parse_end(struct reader *reader, struct error *err)
{
	struct cursor from;

	if (!unpack_record(reader, &reader->end, err))
		return false;
	from = cursor_over(&reader->end);
	totals_decode(&from, &reader->totals);
	reader->complete = !from.failed;
	return reader->complete || fail_damaged(reader, reader->record_offset, err);
}

void reader_tell_progress(struct reader *reader, progress_listener *listener, void *self)
{
	reader->listener = listener;
	reader->listener_self = self;
}

bool reader_visit(struct reader *reader, bool with_addresses, chunk_visitor *visit, void *self,
		  struct error *err)
{
	while (!reader->cut && reader->kind != RECORD_END) {
		if (!parse_chunk(reader, with_addresses && reader_has_addresses(reader), err) ||
		    !visit(self, &reader->chunk, err))
			return false;
		if (reader->chunk.damaged)
			return fail_damaged(reader, reader->record_offset, err);
		if (!read_known_record(reader, err))
			return false;
		if (reader->listener)
			reader->listener(reader->listener_self,
					 reader->cut || reader->kind == RECORD_END);
	}
	if (!reader->cut)
		return parse_end(reader, err);
	report_warning(&reader->reporter,
		       "%s was cut short; only its first %" PRIu64 " instructions are counted",
		       reader->name, reader->instructions);
	return true;
}

const struct totals *reader_totals(const struct reader *reader)
{
	return reader->complete ? &reader->totals : NULL;
}
