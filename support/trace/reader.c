#include "support/trace/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "support/base/core_kind.h"
#include "support/base/worker_pool.h"
#include "support/trace/metadata.h"
#include "support/trace/version2/migration.h"

/* A record is read in steps of this size, so that a false size cannot force a huge allocation. */
enum { READ_STEP = 1 << 20 };

/* A chunk's record that has been taken from the stream. */
struct taken_chunk {
	struct bytes record;
	uint32_t kind;
	uint64_t offset;
	struct chunk chunk;
	bool parsed;
};

struct reader {
	FILE *stream;
	const char *name;
	struct reporter reporter;
	uint64_t offset, record_offset;
	uint64_t instructions; /* in the chunks so far */
	bool truncated, complete;
	progress_listener *listener; /* or NULL */
	void *listener_self;

	uint32_t kind; /* of the record that is up next, unless the file was truncated */
	struct bytes record;

	uint32_t flags;
	struct chunk_format format;
	struct migration *migration; /* for format 2 */
	struct recording_context context;
	struct totals totals;
	struct bytes context_bytes, packed_image, image, end;
	uint64_t image_offset;
	struct frame_codec codec;
	struct taken_chunk taken[READER_THREADS];
};

static bool fail_damaged(const struct reader *reader, uint64_t offset, struct error *err)
{
	return fail(err, "%s is damaged in the record at byte %" PRIu64, reader->name, offset);
}

/* The end of the file is no failure; it sets `truncated`. */
static bool read_bytes(struct reader *reader, void *to, size_t size, struct error *err)
{
	size_t count = fread(to, 1, size, reader->stream);

	reader->offset += count;
	reader->truncated |= count < size;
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
	if (reader->truncated)
		return true;
	reader->kind = load_le32(head);
	size = load_le32(head + 4);
	if (load_le32(head + 8) != record_check(reader->kind, size))
		return fail_damaged(reader, reader->record_offset, err);
	for (record->size = 0; record->size < size && !reader->truncated;) {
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
	} while (!reader->truncated &&
		 (reader->kind < RECORD_CONTEXT || reader->kind > RECORD_END));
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
	uint8_t bytes[4] = { 0 };
	uint32_t version;

	if (!read_bytes(reader, bytes, sizeof(bytes), err))
		return false;
	version = load_le32(bytes);
	reader->context.version = version;
	return reader->truncated ||
	       (version >= OLDEST_RECORDING_VERSION && version <= RECORDING_VERSION) ||
	       fail(err, "%s has format version %" PRIu32 ", %s", reader->name, version,
		    version < RECORDING_VERSION
			    ? "from before the first release; record the run again"
			    : "which only a later release of Orrery reads");
}

static bool read_context(struct reader *reader, struct error *err)
{
	struct cursor from;

	if (!read_known_record(reader, err))
		return false;
	if (reader->truncated)
		return fail(err, "%s was cut short before anything was recorded", reader->name);
	if (reader->kind != RECORD_CONTEXT)
		return fail_damaged(reader, reader->record_offset, err);
	if (!unpack_record(reader, &reader->context_bytes, err))
		return false;
	from = cursor_over(&reader->context_bytes);
	reader->flags = cursor_u32(&from);
	if (!context_decode(&from, &reader->context))
		return fail_no_memory(err);
	if (reader->context.version == 2) {
		reader->format = version2_format();
		reader->migration = migration_create(reader_has_addresses(reader));
		if (!reader->migration)
			return fail_no_memory(err);
	} else {
		reader->format.has_values = true;
		cost_names_decode(&from, &reader->format.charges);
	}
	reader->context.core_count = 1;
	if (!reader->migration && from.left)
		reader->context.core_count = (uint32_t)max_u64(cursor_at_most(&from, MAX_CORES), 1);
	if (from.failed)
		return fail_damaged(reader, reader->record_offset, err);
	return !reader->format.charges.unknown_cause ||
	       fail(err, "%s has a cause of stalls that only a later release of Orrery knows",
		    reader->name);
}

/* Keeps the image compressed: a kernel's is large, and many reports need no symbol. */
static bool read_image(struct reader *reader, struct error *err)
{
	if (!read_known_record(reader, err))
		return false;
	if (reader->truncated || reader->kind != RECORD_IMAGE)
		return true;
	reader->packed_image = reader->record;
	reader->image_offset = reader->record_offset;
	reader->record = (struct bytes){ 0 };
	return read_known_record(reader, err);
}

struct reader *reader_open(FILE *stream, const char *name, const struct reporter *reporter,
			   struct error *err)
{
	struct reader *reader = calloc_or_fail(sizeof(*reader), err);

	if (!reader)
		return NULL;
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
	migration_destroy(reader->migration);
	bytes_free(&reader->record);
	bytes_free(&reader->context_bytes);
	context_free_decoded(&reader->context);
	bytes_free(&reader->packed_image);
	bytes_free(&reader->image);
	bytes_free(&reader->end);
	frame_codec_free(&reader->codec);
	for (uint32_t i = 0; i < READER_THREADS; i++) {
		bytes_free(&reader->taken[i].record);
		chunk_free(&reader->taken[i].chunk);
	}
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

static void take_record(struct reader *reader, struct taken_chunk *taken)
{
	struct bytes spare = taken->record;

	taken->record = reader->record;
	taken->kind = reader->kind;
	taken->offset = reader->record_offset;
	reader->record = spare;
}

static void parse_taken(const struct reader *reader, struct taken_chunk *taken, bool with_addresses)
{
	taken->parsed = taken->kind == RECORD_CHUNK &&
			chunk_parse(&taken->chunk, &reader->format, cursor_over(&taken->record),
				    with_addresses);
}

static void parse_in_order(const struct reader *reader, struct taken_chunk *taken,
			   bool with_addresses)
{
	parse_taken(reader, taken,
		    reader->migration ? reader_has_addresses(reader) : with_addresses);
	if (taken->parsed && reader->migration)
		taken->parsed = migration_apply(reader->migration, &taken->chunk, with_addresses);
	taken->chunk.core_count = reader->context.core_count;
}

/* Checks that a chunk follows on from the one before. Called in the order of the file. */
static bool accept_chunk(struct reader *reader, const struct taken_chunk *taken, struct error *err)
{
	const struct chunk *chunk = &taken->chunk;

	if (!taken->parsed)
		return chunk->out_of_memory ? fail_no_memory(err)
					    : fail_damaged(reader, taken->offset, err);
	if (chunk->core || chunk->first_instruction != reader->instructions)
		return fail_damaged(reader, taken->offset, err);
	reader->instructions += chunk->instructions;
	return true;
}

static bool parse_end(struct reader *reader, struct error *err)
{
	struct cursor from;

	if (!unpack_record(reader, &reader->end, err))
		return false;
	from = cursor_over(&reader->end);
	totals_decode(&from, &reader->format.charges, &reader->totals);
	reader->complete = !from.failed;
	return reader->complete || fail_damaged(reader, reader->record_offset, err);
}

void reader_tell_progress(struct reader *reader, progress_listener *listener, void *self)
{
	reader->listener = listener;
	reader->listener_self = self;
}

static bool has_chunks_left(const struct reader *reader)
{
	return !reader->truncated && reader->kind != RECORD_END;
}

static bool read_next_record(struct reader *reader, struct error *err)
{
	if (!read_known_record(reader, err))
		return false;
	if (reader->listener)
		reader->listener(reader->listener_self, !has_chunks_left(reader));
	return true;
}

static bool visit_chunk(const struct reader *reader, struct taken_chunk *taken,
			chunk_visitor *visit, void *self, struct error *err)
{
	return visit(self, &taken->chunk, err) &&
	       (!taken->chunk.damaged || fail_damaged(reader, taken->offset, err));
}

/* Refuses bytes after the end record, such as a second recording joined with cat. */
static bool check_nothing_follows(const struct reader *reader, struct error *err)
{
	return fgetc(reader->stream) == EOF ||
	       fail(err,
		    "%s goes on after the recording's end at byte %" PRIu64
		    "; recordings cannot be joined",
		    reader->name, reader->offset);
}

static bool read_end(struct reader *reader, struct error *err)
{
	if (!reader->truncated)
		return parse_end(reader, err) && check_nothing_follows(reader, err);
	report_warning(&reader->reporter,
		       "%s was cut short; only its first %" PRIu64 " instructions are counted",
		       reader->name, reader->instructions);
	return true;
}

bool reader_visit(struct reader *reader, bool with_addresses, chunk_visitor *visit, void *self,
		  struct error *err)
{
	struct taken_chunk *taken = &reader->taken[0];

	while (has_chunks_left(reader)) {
		take_record(reader, taken);
		parse_in_order(reader, taken, with_addresses && reader_has_addresses(reader));
		if (!accept_chunk(reader, taken, err) ||
		    !visit_chunk(reader, taken, visit, self, err) || !read_next_record(reader, err))
			return false;
	}
	return read_end(reader, err);
}

/* What the threads of reader_visit_parallel have in common. The lock guards it, and the reader. */
struct parallel_visit {
	struct reader *reader;
	chunk_visitor *visit;
	pthread_mutex_t lock;
	pthread_cond_t accepted;
	uint64_t taken_count, accepted_count;
	uint64_t first_failure; /* the number of the chunk at which `err` arose, or UINT64_MAX */
	struct error *err;
};

struct visit_thread {
	struct parallel_visit *common;
	struct taken_chunk *taken;
	void *self;
};

/* The failure that is reported is the one that a visit in order would have met. */
static bool note_outcome(struct parallel_visit *common, uint64_t number, bool done,
			 const struct error *err)
{
	if (!done && number < common->first_failure) {
		common->first_failure = number;
		*common->err = *err;
	}
	return done;
}

/* Visits the next chunk. Called with the lock, which is released for unpacking and visiting. */
static void visit_next_chunk(const struct visit_thread *thread)
{
	struct parallel_visit *common = thread->common;
	struct reader *reader = common->reader;
	uint64_t number = common->taken_count++;
	struct error err;
	bool done;

	take_record(reader, thread->taken);
	note_outcome(common, number + 1, read_next_record(reader, &err), &err);
	pthread_mutex_unlock(&common->lock);
	parse_taken(reader, thread->taken, reader_has_addresses(reader));
	done = !thread->taken->parsed ||
	       visit_chunk(reader, thread->taken, common->visit, thread->self, &err);
	pthread_mutex_lock(&common->lock);
	while (common->accepted_count != number)
		pthread_cond_wait(&common->accepted, &common->lock);
	note_outcome(common, number, accept_chunk(reader, thread->taken, &err) && done, &err);
	common->accepted_count++;
	pthread_cond_broadcast(&common->accepted);
}

static void visit_chunks(void *self)
{
	const struct visit_thread *thread = self;
	struct parallel_visit *common = thread->common;

	pthread_mutex_lock(&common->lock);
	while (common->first_failure == UINT64_MAX && has_chunks_left(common->reader))
		visit_next_chunk(thread);
	pthread_mutex_unlock(&common->lock);
}

bool reader_visit_parallel(struct reader *reader, chunk_visitor *visit,
			   void *const selves[READER_THREADS], struct error *err)
{
	struct parallel_visit common = { reader,
					 visit,
					 PTHREAD_MUTEX_INITIALIZER,
					 PTHREAD_COND_INITIALIZER,
					 .first_failure = UINT64_MAX,
					 .err = err };
	struct visit_thread threads[READER_THREADS];

	for (uint32_t i = 0; i < READER_THREADS; i++)
		threads[i] = (struct visit_thread){ &common, &reader->taken[i], selves[i] };
	worker_pool_run(visit_chunks, threads, sizeof(*threads), READER_THREADS);
	return common.first_failure == UINT64_MAX && read_end(reader, err);
}

bool reader_missed_alloca(const struct reader *reader)
{
	return reader->migration && migration_missed_alloca(reader->migration);
}

const struct totals *reader_totals(const struct reader *reader)
{
	return reader->complete ? &reader->totals : NULL;
}
