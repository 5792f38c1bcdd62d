#include "tools/analysis/replay/recording.h"
#include "tools/guest/os/linux/linux.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CLASSIC_BATCH = 4096 };

static bool is_classic_type(uint8_t type)
{
	return type == ACCESS_INSN || access_is_data(type);
}

static bool fail_to_read(const struct recording *recording, struct error *err)
{
	return fail(err, "cannot read %s: %s", recording->name, strerror(errno));
}

static bool fail_foreign(const struct recording *recording, struct error *err)
{
	return fail(err, "%s is not a recording; 'sim --mprofile' makes one", recording->name);
}

static bool identify(struct recording *recording, struct error *err)
{
	uint8_t *start = recording->first_record;
	size_t count = fread(start, 1, sizeof(recording->first_record), recording->stream);

	_Static_assert(sizeof(recording->first_record) == RECORDING_MAGIC_BYTES, "one read tells");
	if (ferror(recording->stream))
		return fail_to_read(recording, err);
	if (!count)
		return fail(err, "%s is empty", recording->name);
	if (memcmp(start, RECORDING_MAGIC, count) == 0) {
		recording->reader =
			reader_open(recording->stream, recording->name, &recording->reporter, err);
		return recording->reader != NULL;
	}
	recording->is_call_log =
		count == CLASSIC_RECORD_BYTES && memcmp(start, "+0000000", count) == 0;
	if (recording->is_call_log)
		return fail(err, "%s is or1ksim's call log, which has neither addresses nor costs",
			    recording->name);
	return (count == CLASSIC_RECORD_BYTES && is_classic_type(start[CLASSIC_TYPE_OFFSET])) ||
	       fail_foreign(recording, err);
}

bool recording_open_stream(struct recording *recording, FILE *stream, const char *name,
			   const struct reporter *reporter, struct error *err)
{
	*recording = (struct recording){
		.name = name, .reporter = *reporter, .stream = stream, .files.reporter = *reporter
	};
	if (!stream)
		return fail(err, "cannot open %s: %s", name, strerror(errno));
	if (stream == stdin && isatty(STDIN_FILENO))
		return fail(err, "standard input is a terminal; pipe a recording into it");
	if (!identify(recording, err))
		return false;
	read_progress_start(&recording->progress, stream);
	if (recording->reader)
		reader_tell_progress(recording->reader, read_progress_update, &recording->progress);
	return true;
}

bool recording_open(struct recording *recording, const char *path, const struct reporter *reporter,
		    struct error *err)
{
	if (strcmp(path, "-") == 0)
		return recording_open_stream(recording, stdin, "standard input", reporter, err);
	return recording_open_stream(recording, fopen(path, "rbe"), path, reporter, err);
}

void recording_close(struct recording *recording)
{
	read_progress_update(&recording->progress, true);
	files_free(&recording->files);
	image_close(recording->image);
	reader_close(recording->reader);
	if (recording->stream && recording->stream != stdin)
		fclose(recording->stream);
	*recording = (struct recording){ 0 };
}

static bool open_recorded_image(struct recording *recording, struct error *err)
{
	const struct recording_context *context;

	if (!reader_unpack_image(recording->reader, err))
		return false;
	context = reader_context(recording->reader);
	if (!context->image)
		return true;
	recording->image =
		image_open_bytes(context->image, context->image_size, recording->name, err);
	reader_forget_image(recording->reader);
	return recording->image &&
	       files_add_loaded(&recording->files, recording->image, context->image_name, err);
}

/* The recorded folder may be gone, as on another host, and then only its names are lost. */
static bool open_sysroot(struct recording *recording, struct error *err)
{
	const char *recorded = reader_context(recording->reader)->sysroot;
	struct error ignored;

	if (recording->sysroot)
		return files_set_sysroot(&recording->files, recording->sysroot, err);
	if (*recorded && !files_set_sysroot(&recording->files, recorded, &ignored))
		report_warning(&recording->reporter,
			       "the sysroot of %s, %s, is gone; say where it is with --sysroot",
			       recording->name, recorded);
	return true;
}

bool recording_load_image(struct recording *recording, struct error *err)
{
	if (!recording->reader || recording->image_loaded)
		return true;
	recording->image_loaded = true;
	if (!open_recorded_image(recording, err))
		return false;
	return open_sysroot(recording, err) &&
	       files_add_named(&recording->files, recording->further_images,
			       recording->further_image_count, err);
}

const char *recording_why_no_tasks(struct recording *recording)
{
	struct error ignored;

	if (recording_load_image(recording, &ignored) && recording->image &&
	    linux_is_unreadable(recording->image, &recording->why_no_tasks))
		return recording->why_no_tasks.message;
	return "no operating system was recognised; record one that has debugging information, or "
	       "describe it in section os";
}

bool recording_has_symbols(const struct recording *recording)
{
	return files_have_symbols(&recording->files);
}

bool recording_check_names(const struct recording *recording, struct error *err)
{
	return files_check(&recording->files, err);
}

bool recording_require_addresses(const struct recording *recording, struct error *err)
{
	return !recording->reader || reader_has_addresses(recording->reader) ||
	       fail(err, "%s holds control flow only; record accesses with 'sim --mprofile'",
		    recording->name);
}

/* Returns the number of records before the first invalid one. */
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

bool recording_visit_classic(struct recording *recording, classic_visitor *visit, void *self,
			     struct error *err)
{
	uint8_t records[CLASSIC_BATCH * CLASSIC_RECORD_BYTES];
	struct classic_access accesses[CLASSIC_BATCH];
	size_t size = CLASSIC_RECORD_BYTES;
	uint64_t done = 0;

	memcpy(records, recording->first_record, size);
	for (;; size = 0) {
		size_t count;

		size += fread(records + size, 1, sizeof(records) - size, recording->stream);
		if (ferror(recording->stream))
			return fail_to_read(recording, err);
		count = decode_classic(records, size / CLASSIC_RECORD_BYTES, accesses);
		if (count < size / CLASSIC_RECORD_BYTES && !done)
			return fail_foreign(recording, err);
		done += count;
		if (count < size / CLASSIC_RECORD_BYTES)
			return fail(err, "%s is damaged in the record at byte %" PRIu64,
				    recording->name, done * CLASSIC_RECORD_BYTES);
		if (!visit(self, accesses, count, err))
			return false;
		read_progress_update(&recording->progress, size < sizeof(records));
		if (size < sizeof(records))
			break;
	}
	if (size % CLASSIC_RECORD_BYTES)
		report_warning(&recording->reporter,
			       "%s was cut short; only its first %" PRIu64 " accesses are counted",
			       recording->name, done);
	return true;
}
