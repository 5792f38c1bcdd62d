#include "tools/analysis/replay/source.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/trace/block.h"

enum { CLASSIC_BATCH = 4096 };

static bool is_classic_type(uint8_t type)
{
	return type == ACCESS_INSN || access_is_data(type);
}

static bool fail_to_read(const struct source *source, struct error *err)
{
	return fail(err, "cannot read %s: %s", source->name, strerror(errno));
}

static bool fail_foreign(const struct source *source, struct error *err)
{
	return fail(err, "%s is not a recording; 'sim --mprofile' makes one", source->name);
}

static bool identify(struct source *source, struct error *err)
{
	uint8_t *start = source->first_record;
	size_t count = fread(start, 1, sizeof(source->first_record), source->stream);

	_Static_assert(sizeof(source->first_record) == RECORDING_MAGIC_BYTES, "one read tells");
	if (ferror(source->stream))
		return fail_to_read(source, err);
	if (!count)
		return fail(err, "%s is empty", source->name);
	if (memcmp(start, RECORDING_MAGIC, count) == 0) {
		source->reader = reader_open(source->stream, source->name, &source->reporter, err);
		return source->reader != NULL;
	}
	source->is_call_log =
		count == CLASSIC_RECORD_BYTES && memcmp(start, "+0000000", count) == 0;
	if (source->is_call_log)
		return fail(err, "%s is or1ksim's call log, which has neither addresses nor costs",
			    source->name);
	return (count == CLASSIC_RECORD_BYTES && is_classic_type(start[CLASSIC_TYPE_OFFSET])) ||
	       fail_foreign(source, err);
}

bool source_open(struct source *source, const char *path, const struct reporter *reporter,
		 struct error *err)
{
	bool piped = strcmp(path, "-") == 0;

	*source = (struct source){ .name = piped ? "standard input" : path, .reporter = *reporter };
	if (piped && isatty(STDIN_FILENO))
		return fail(err, "standard input is a terminal; pipe a recording into it");
	source->stream = piped ? stdin : fopen(path, "rbe");
	if (!source->stream)
		return fail(err, "cannot open %s: %s", path, strerror(errno));
	if (!identify(source, err))
		return false;
	read_progress_start(&source->progress, source->stream);
	if (source->reader)
		reader_tell_progress(source->reader, read_progress_update, &source->progress);
	return true;
}

void source_close(struct source *source)
{
	read_progress_update(&source->progress, true);
	image_close(source->image);
	reader_close(source->reader);
	if (source->stream && source->stream != stdin)
		fclose(source->stream);
	*source = (struct source){ 0 };
}

bool source_load_image(struct source *source, struct error *err)
{
	const struct recording_context *context;

	if (!source->reader || source->image_loaded)
		return true;
	source->image_loaded = true;
	if (!reader_unpack_image(source->reader, err))
		return false;
	context = reader_context(source->reader);
	if (!context->image)
		return true;
	source->image = image_open_bytes(context->image, context->image_size, source->name, err);
	reader_forget_image(source->reader);
	return source->image != NULL;
}

bool source_has_symbols(const struct source *source)
{
	size_t count = 0;

	if (source->image)
		image_symbols(source->image, &count);
	return count != 0;
}

bool source_check_memory(const struct source *source, struct error *err)
{
	return !image_was_short_of_memory(source->image) ||
	       fail(err, "out of memory while reading the symbols and lines of %s", source->name);
}

bool source_require_addresses(const struct source *source, struct error *err)
{
	return !source->reader || reader_has_addresses(source->reader) ||
	       fail(err, "%s holds control flow only; record accesses with 'sim --mprofile'",
		    source->name);
}

/* Stops at a record that is none. */
static size_t decode_classic(const uint8_t *records, size_t count, struct classic_access *accesses)
{
	for (size_t i = 0; i < count; i++, records += CLASSIC_RECORD_BYTES) {
		if (!is_classic_type(records[CLASSIC_TYPE_OFFSET]))
			return i;
		accesses[i].address = load_le32(records);
		accesses[i].bits = records[CLASSIC_TYPE_OFFSET];
	}
	return count;
}

bool source_visit_classic(struct source *source, classic_visitor *visit, void *self,
			  struct error *err)
{
	uint8_t records[CLASSIC_BATCH * CLASSIC_RECORD_BYTES];
	struct classic_access accesses[CLASSIC_BATCH];
	size_t size = CLASSIC_RECORD_BYTES;
	uint64_t done = 0;

	memcpy(records, source->first_record, size);
	for (;; size = 0) {
		size_t count;

		size += fread(records + size, 1, sizeof(records) - size, source->stream);
		if (ferror(source->stream))
			return fail_to_read(source, err);
		count = decode_classic(records, size / CLASSIC_RECORD_BYTES, accesses);
		if (count < size / CLASSIC_RECORD_BYTES && !done)
			return fail_foreign(source, err);
		done += count;
		if (count < size / CLASSIC_RECORD_BYTES)
			return fail(err, "%s is damaged in the record at byte %" PRIu64,
				    source->name, done * CLASSIC_RECORD_BYTES);
		if (!visit(self, accesses, count, err))
			return false;
		read_progress_update(&source->progress, size < sizeof(records));
		if (size < sizeof(records))
			break;
	}
	if (size % CLASSIC_RECORD_BYTES)
		report_warning(&source->reporter,
			       "%s was cut short; only its first %" PRIu64 " accesses are counted",
			       source->name, done);
	return true;
}
