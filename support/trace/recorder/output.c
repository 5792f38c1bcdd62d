#include "support/trace/recorder/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/base/bytes.h"
#include "support/base/core_kind.h"
#include "support/host/host_file.h"
#include "support/host/output.h"
#include "support/trace/format.h"
#include "support/trace/recorder/address_space.h"
#include "support/trace/writer.h"

enum {
	CLASSIC_BUFFER_BYTES = 1 << 17,
	CLASSIC_BLOCK_BYTES = 2 * BLOCK_MAX_INSNS * CLASSIC_RECORD_BYTES,
};

/* How long a write waits for a stalled reader after `stop` is set. A busy reader needs time. */
enum { READER_TIMEOUT_MS = 2000 };

struct destination {
	struct recording_target target;
	int fd;
	struct stat status;
	_Atomic int error;     /* the first failure: an errno, or WRITE_STALLED */
	struct writer *writer; /* compact only */
	void *converter;       /* the state of target.converter, if there is one */
	size_t classic_size;
	uint8_t classic[CLASSIC_BUFFER_BYTES];
};

struct outputs {
	struct space_finder finders[MAX_CORES];
	uint32_t core;
	struct destination *lent; /* the file that outputs_lend chose, or NULL */
	off_t lent_size;	  /* its size without the provisional end record */
	size_t count;
	struct destination each[];
};

static bool is_stdout(const struct destination *output)
{
	return strcmp(output->target.path, "-") == 0;
}

static bool fail_to_write(const struct destination *output, int error, struct error *err)
{
	return fail(err, "cannot write the recording to %s: %s",
		    is_stdout(output) ? "standard output" : output->target.path,
		    write_error_text(error));
}

static bool open_file(struct destination *output, struct error *err)
{
	const char *path = output->target.path;

	if (output->target.pipe_fd > 0) {
		output->fd = fcntl(output->target.pipe_fd, F_DUPFD_CLOEXEC, 0);
	} else if (is_stdout(output)) {
		if (isatty(STDOUT_FILENO))
			return fail(err, "a recording is not text; send standard output to a file "
					 "or into 'mprofiler -f -'");
		output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else {
		output->fd = open_for_writing(path, O_TRUNC);
	}
	if (output->fd < 0 || fstat(output->fd, &output->status) != 0)
		return fail_to_write(output, errno, err);
	return true;
}

static bool check_distinct(const struct outputs *outputs, const struct destination *output,
			   struct error *err)
{
	for (const struct destination *other = outputs->each; other < output; other++)
		if (!S_ISCHR(output->status.st_mode) &&
		    is_same_inode(&other->status, &output->status))
			return fail(err, "two recordings would go to %s; give each its own file",
				    output->target.path);
	return true;
}

static bool open_files(struct outputs *outputs, const struct recording_target *targets,
		       size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		struct destination *output = &outputs->each[outputs->count++];

		output->target = targets[i];
		output->fd = -1;
		if (!open_file(output, err) || !check_distinct(outputs, output, err))
			return false;
	}
	return true;
}

struct outputs *outputs_open(const struct recording_target *targets, size_t count,
			     struct error *err)
{
	struct outputs *outputs =
		calloc_or_fail(sizeof(*outputs) + count * sizeof(struct destination), err);
	struct error ignored;

	if (!outputs)
		return NULL;
	if (open_files(outputs, targets, count, err))
		return outputs;
	outputs_close(outputs, &ignored);
	return NULL;
}

static void write_bytes(void *self, const void *data, size_t size)
{
	struct destination *output = self;

	if (!output->error)
		output->error =
			write_all(output->fd, data, size, output->target.stop, READER_TIMEOUT_MS);
}

void outputs_start(struct outputs *outputs, const struct recording_context *context)
{
	for (size_t i = 0; i < outputs->count; i++) {
		struct destination *output = &outputs->each[i];
		struct byte_sink sink = { write_bytes, output };
		enum recording_kind kind = output->target.kind;

		if (kind == RECORDING_CLASSIC)
			continue;
		if (kind == RECORDING_CONVERTED)
			output->converter = output->target.converter->create(&sink, context);
		else
			output->writer = writer_create(&sink, context, kind == RECORDING_ACCESSES);
		if (!output->writer && !output->converter)
			output->error = ENOMEM;
	}
}

static void flush_classic(struct destination *output)
{
	write_bytes(output, output->classic, output->classic_size);
	output->classic_size = 0;
}

static uint8_t *store_classic(uint8_t *to, uint32_t address, uint8_t access)
{
	store_le64(to, (uint64_t)access << 8 * CLASSIC_TYPE_OFFSET | address);
	return to + CLASSIC_RECORD_BYTES;
}

static const uint32_t *add_classic_blocks(struct destination *output, const struct raw_trace *trace)
{
	const uint32_t *raw = trace->start;

	for (; raw < trace->end && !raw_is_event(raw); raw += tag_length(*raw)) {
		struct trace_block block = trace->definitions[tag_index(*raw)];
		const uint32_t *address = raw + 1;
		uint8_t *to = output->classic + output->classic_size;

		for (uint32_t i = 0; i < block.insn_count; i++) {
			to = store_classic(to, block.pc + 4 * i, ACCESS_INSN);
			if (block.accesses[i])
				to = store_classic(to, *address++, block.accesses[i]);
		}
		output->classic_size = (size_t)(to - output->classic);
		if (output->classic_size > CLASSIC_BUFFER_BYTES - CLASSIC_BLOCK_BYTES)
			flush_classic(output);
	}
	return raw;
}

/* Adds blocks to every file, up to the first event or the end. Returns where it stopped. */
static const uint32_t *add_blocks(struct outputs *outputs, const struct raw_trace *trace)
{
	const uint32_t *stop = trace->end;

	for (size_t i = 0; i < outputs->count; i++) {
		struct destination *output = &outputs->each[i];

		if (output->writer)
			stop = writer_add_blocks(output->writer, trace);
		else if (output->converter)
			stop = output->target.converter->add_blocks(output->converter, trace);
		else
			stop = add_classic_blocks(output, trace);
	}
	return stop;
}

void outputs_write_event(struct outputs *outputs, const struct trace_event *event)
{
	if (event->kind == TRACE_CORE)
		outputs->core = event->values[0];
	space_finder_see_event(&outputs->finders[outputs->core], event);
	for (size_t i = 0; i < outputs->count; i++)
		if (outputs->each[i].writer)
			writer_add_event(outputs->each[i].writer, event);
		else if (outputs->each[i].converter)
			outputs->each[i].target.converter->add_event(outputs->each[i].converter,
								     event);
}

static const uint32_t *add_watched_block(struct outputs *outputs, struct raw_trace trace)
{
	uint32_t tag = *trace.start;
	struct trace_event event = { .kind = TRACE_SPACE };

	if (space_finder_see_block(&outputs->finders[outputs->core],
				   &trace.definitions[tag_index(tag)], trace.start + 1,
				   &event.values[0]))
		outputs_write_event(outputs, &event);
	trace.end = trace.start + tag_length(tag);
	return add_blocks(outputs, &trace);
}

void outputs_write(struct outputs *outputs, const struct raw_trace *trace)
{
	struct raw_trace rest = *trace;

	while (rest.start < rest.end && !outputs_failed(outputs)) {
		if (raw_is_event(rest.start)) {
			struct trace_event event = raw_event(rest.start);

			outputs_write_event(outputs, &event);
			rest.start += tag_length(*rest.start);
		} else if (outputs->finders[outputs->core].watching) {
			rest.start = add_watched_block(outputs, rest);
		} else {
			rest.start = add_blocks(outputs, &rest);
		}
	}
}

void outputs_forget_tags(struct outputs *outputs)
{
	for (size_t i = 0; i < outputs->count; i++)
		if (outputs->each[i].writer)
			writer_forget_tags(outputs->each[i].writer);
}

static void finish(struct destination *output, const struct totals *totals)
{
	if (output->writer)
		writer_finish(output->writer, totals);
	else if (output->converter)
		output->target.converter->finish(output->converter, totals != NULL);
	else
		flush_classic(output);
}

void outputs_finish(struct outputs *outputs, const struct totals *totals)
{
	/* One file's failure stops them all, so the others must not claim to be complete. */
	if (outputs_failed(outputs))
		totals = NULL;
	for (size_t i = 0; i < outputs->count; i++)
		finish(&outputs->each[i], totals);
}

static bool can_lend(const struct destination *output, bool needs_addresses)
{
	enum recording_kind kind = output->target.kind;

	return !is_stdout(output) && S_ISREG(output->status.st_mode) &&
	       (kind == RECORDING_ACCESSES || (kind == RECORDING_CLASSIC) == needs_addresses);
}

const char *outputs_lend(struct outputs *outputs, const struct totals *totals, bool needs_addresses)
{
	for (struct destination *output = outputs->each; output < outputs->each + outputs->count;
	     output++)
		if (can_lend(output, needs_addresses)) {
			finish(output, NULL);
			outputs->lent = output;
			outputs->lent_size = lseek(output->fd, 0, SEEK_CUR);
			finish(output, totals);
			return output->target.path;
		}
	return NULL;
}

void outputs_take_back(struct outputs *outputs)
{
	struct destination *output = outputs->lent;

	if (output && (ftruncate(output->fd, outputs->lent_size) != 0 ||
		       lseek(output->fd, outputs->lent_size, SEEK_SET) < 0))
		output->error = errno;
	outputs->lent = NULL;
}

static int error_of(const struct destination *output)
{
	if (!output->error && output->writer && writer_failed(output->writer))
		return ENOMEM;
	return output->error;
}

bool outputs_failed(const struct outputs *outputs)
{
	for (size_t i = 0; i < outputs->count; i++)
		if (error_of(&outputs->each[i]))
			return true;
	return false;
}

bool outputs_close(struct outputs *outputs, struct error *err)
{
	bool complete = true;

	for (size_t i = 0; i < outputs->count; i++) {
		struct destination *output = &outputs->each[i];
		int error = error_of(output);

		if (output->fd >= 0 && close(output->fd) != 0 && !error)
			error = errno;
		if (error && complete)
			complete = fail_to_write(output, error, err);
		writer_destroy(output->writer);
		if (output->converter)
			output->target.converter->destroy(output->converter);
	}
	free(outputs);
	return complete;
}
