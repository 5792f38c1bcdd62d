#include "support/host/input_log/input_log.h"

#include <inttypes.h>
#include <stdlib.h>

#include "support/base/bits.h"
#include "support/host/channel/interposer.h"
#include "support/host/input_log/entry.h"
#include "support/host/input_log/file.h"

/* One channel of the log. */
struct input_source {
	struct channel_interposer interposer;
	struct input_log *log;
	struct channel *channel;
	struct input_source *next;
	uint64_t number;
	struct bytes backlog; /* from a future that was dropped */
	size_t backlog_taken;
};

struct input_log {
	const struct clock *clock;
	struct input_source *sources;
	struct reporter reporter;
	bool replaying, polling, out_of_memory;
	uint64_t polled_at;
	uint64_t known_until; /* before this cycle, input comes only from the loaded log */

	/* Offsets count from the first entry ever made. */
	struct bytes entries; /* encoded as in a file, from offset `forgotten` on */
	uint64_t forgotten, kept_from, position;
	/* The entry at `position`, which ends at `next_end`, if there is a future. */
	struct input_entry next;
	uint64_t next_end;

	struct input_file file;
};

static uint64_t end_offset(const struct input_log *log)
{
	return log->forgotten + log->entries.size;
}

static bool has_future(const struct input_log *log)
{
	return log->position < end_offset(log);
}

static void move_to(struct input_log *log, uint64_t offset)
{
	struct cursor rest = cursor_over(&log->entries);

	log->position = offset;
	if (!has_future(log))
		return;
	cursor_take(&rest, offset - log->forgotten);
	input_entry_decode(&rest, &log->next);
	log->next_end = end_offset(log) - rest.left;
}

static struct input_source *find_source(const struct input_log *log, uint64_t number)
{
	struct input_source *source = log->sources;

	while (source && source->number != number)
		source = source->next;
	return source;
}

static enum input_phase present_phase(const struct input_log *log)
{
	if (log->polling)
		return IN_POLL;
	return log->polled_at == log->clock->now ? AFTER_POLL : WITHOUT_POLL;
}

/*
 * Whether the next entry belongs to the present cycle and phase. A replay may make polls that the
 * first run did not, which change nothing, so AFTER_POLL also matches WITHOUT_POLL.
 */
static bool is_due(const struct input_log *log)
{
	enum input_phase phase = present_phase(log);

	return has_future(log) && log->next.cycle == log->clock->now &&
	       (log->next.phase == phase ||
		(log->next.phase == WITHOUT_POLL && phase == AFTER_POLL));
}

static ssize_t replay(const struct input_source *source, uint8_t *bytes)
{
	struct input_log *log = source->log;
	struct cursor logged = log->next.bytes;

	if (!is_due(log) || log->next.source != source->number)
		return 0;
	move_to(log, log->next_end);
	if (!logged.left)
		return CHANNEL_ENDED;
	memcpy(bytes, logged.at, logged.left);
	return (ssize_t)logged.left;
}

static ssize_t take_new_input(struct input_source *source, uint8_t *bytes)
{
	size_t size = min_u64(source->backlog.size - source->backlog_taken, CHANNEL_READ_BYTES);

	if (!size)
		return channel_ask_host(source->channel, bytes);
	memcpy(bytes, source->backlog.data + source->backlog_taken, size);
	source->backlog_taken += size;
	return (ssize_t)size;
}

static void append(struct input_log *log, const struct input_entry *entry)
{
	size_t before = log->entries.size;

	input_entry_encode(&log->entries, entry);
	if (log->entries.failed)
		log->entries.size = before;
}

static ssize_t read_through_log(struct channel_interposer *interposer,
				uint8_t bytes[CHANNEL_READ_BYTES])
{
	struct input_source *source = (struct input_source *)interposer;
	struct input_log *log = source->log;
	struct channel_progress before;
	ssize_t size;

	if (log->replaying || has_future(log) || log->clock->now < log->known_until)
		return replay(source, bytes);
	size = take_new_input(source, bytes);
	if (!size)
		return 0;
	before = channel_state(source->channel).progress;
	if (size > 0 || !before.ended) {
		append(log, &(struct input_entry){
				    log->clock->now,
				    present_phase(log),
				    source->number,
				    before.total,
				    { .at = bytes, .left = size > 0 ? (size_t)size : 0 } });
		log->position = end_offset(log);
	}
	return size;
}

struct input_log *input_log_create(const struct clock *clock)
{
	struct input_log *log = malloc(sizeof(*log));

	if (log)
		*log = (struct input_log){
			.clock = clock, .polled_at = NEVER, .kept_from = NEVER, .file.fd = -1
		};
	return log;
}

bool input_log_attach(struct input_log *log, struct channel *channel)
{
	struct input_source *source = malloc(sizeof(*source));

	if (!source)
		return false;
	*source = (struct input_source){ .interposer.read = read_through_log,
					 .log = log,
					 .channel = channel,
					 .next = log->sources,
					 .number = log->sources ? log->sources->number + 1 : 0 };
	log->sources = source;
	channel_set_interposer(channel, &source->interposer);
	return true;
}

void input_log_destroy(struct input_log *log)
{
	if (!log)
		return;
	while (log->sources) {
		struct input_source *source = log->sources;

		log->sources = source->next;
		channel_set_interposer(source->channel, NULL);
		bytes_free(&source->backlog);
		free(source);
	}
	input_file_close(&log->file);
	bytes_free(&log->entries);
	free(log);
}

static void report_divergence(struct input_log *log)
{
	if (log->reporter.warn)
		report_warning(&log->reporter,
			       "the guest did not take the input that was logged for cycle %" PRIu64
			       "; it gets the rest as soon as it asks",
			       log->next.cycle);
	input_log_drop_future(log);
}

void input_log_poll(struct input_log *log, void (*offer)(void *self), void *self)
{
	uint64_t before;

	if (has_future(log) && log->next.cycle < log->clock->now)
		report_divergence(log);
	log->polling = true;
	do {
		before = log->position;
		offer(self);
	} while (log->position != before && is_due(log));
	log->polling = false;
	log->polled_at = log->clock->now;
}

/* If the next entry is due now and needs no poll, stops a cycle later to see the one after it. */
uint64_t input_log_next_stop(const struct input_log *log)
{
	uint64_t now = log->clock->now;

	if (!has_future(log))
		return now < log->known_until ? log->known_until : NEVER;
	if (log->next.cycle == now && log->next.phase != WITHOUT_POLL && log->polled_at != now)
		return now;
	return max_u64(log->next.cycle, now + 1);
}

/* Discards the entries that are no longer needed, once they fill over half of the buffer. */
static void forget_old_entries(struct input_log *log)
{
	size_t old = min_u64(log->kept_from, log->position) - log->forgotten;

	if (old <= log->entries.size / 2)
		return;
	log->entries.size -= old;
	memmove(log->entries.data, log->entries.data + old, log->entries.size);
	log->forgotten += old;
	move_to(log, log->position);
}

static void update_file(struct input_log *log)
{
	uint64_t written = log->file.written;

	if (log->file.fd >= 0 && written < log->position)
		input_file_append(&log->file, log->entries.data + (written - log->forgotten),
				  log->position - written);
}

bool input_log_flush(struct input_log *log, struct error *err)
{
	update_file(log);
	forget_old_entries(log);
	if (log->file.error)
		return fail(err, "cannot write to %s: %s", log->file.name,
			    strerror(log->file.error));
	return !(log->entries.failed || log->out_of_memory) || fail_no_memory(err);
}

struct input_position input_log_position(const struct input_log *log)
{
	return (struct input_position){ log->position, log->polled_at };
}

void input_log_rewind(struct input_log *log, struct input_position position)
{
	log->polled_at = position.polled_at;
	move_to(log, position.offset);
}

size_t input_log_keep_from(struct input_log *log, uint64_t offset)
{
	log->kept_from = offset;
	return end_offset(log) - min_u64(offset, end_offset(log));
}

void input_log_set_replaying(struct input_log *log, bool replaying)
{
	log->replaying = replaying;
	for (struct input_source *source = log->sources; source; source = source->next)
		source->interposer.muted = replaying;
}

static void move_future_to_backlog(struct input_log *log, struct input_source *source)
{
	uint64_t present = log->position;
	struct bytes backlog = { 0 };

	for (; has_future(log); move_to(log, log->next_end))
		if (log->next.source == source->number)
			bytes_append(&backlog, log->next.bytes.at, log->next.bytes.left);
	move_to(log, present);
	if (source->backlog_taken < source->backlog.size)
		bytes_append(&backlog, source->backlog.data + source->backlog_taken,
			     source->backlog.size - source->backlog_taken);
	log->out_of_memory |= backlog.failed;
	bytes_free(&source->backlog);
	source->backlog = backlog;
	source->backlog_taken = 0;
}

void input_log_drop_future(struct input_log *log)
{
	log->known_until = 0;
	if (!has_future(log))
		return;
	for (struct input_source *source = log->sources; source; source = source->next)
		if (!channel_only_replies(source->channel))
			move_future_to_backlog(log, source);
	log->entries.size = log->position - log->forgotten;
	input_file_cut(&log->file, log->position);
}

void input_log_record(struct input_log *log, int fd, const char *name)
{
	log->file.fd = fd;
	log->file.name = name;
	log->file.written = log->position;
}

bool input_log_record_end(struct input_log *log, bool stopped)
{
	struct bytes encoded = { 0 };

	if (log->file.fd < 0)
		return false;
	update_file(log);
	input_file_cut(&log->file, log->position);
	input_entry_encode(&encoded,
			   &(struct input_entry){ .cycle = log->clock->now,
						  .phase = stopped ? RUN_STOPPED : RUN_ENDED });
	log->out_of_memory |= encoded.failed;
	input_file_append(&log->file, encoded.data, encoded.size);
	bytes_free(&encoded);
	input_file_close(&log->file);
	return true;
}

/* Whether the entry's input lies in the past, as it may for a machine restored from a snapshot. */
static bool is_past(const struct input_log *log, const struct input_source *source,
		    const struct input_entry *entry)
{
	struct channel_state state = channel_state(source->channel);

	if (entry->bytes.left)
		return entry->cycle < log->clock->now || entry->preceding < state.progress.total;
	return entry->cycle < log->clock->now ||
	       (entry->cycle == log->clock->now && state.progress.ended);
}

bool input_log_check(const struct input_log *log, struct cursor entries, struct error *err)
{
	struct input_entry entry = { 0 };

	for (uint64_t number = 1; entries.left; number++) {
		uint64_t earliest = entry.cycle;

		if (!input_entry_decode(&entries, &entry) || entry.cycle < earliest ||
		    entry.cycle == NEVER || entry.bytes.left > CHANNEL_READ_BYTES)
			return fail(err, "is damaged or cut short in entry %" PRIu64, number);
		if (entry.phase < RUN_ENDED && !find_source(log, entry.source))
			return fail(err, "has input for a channel that this machine lacks");
	}
	return true;
}

bool input_log_load(struct input_log *log, struct cursor entries, const struct reporter *reporter,
		    uint64_t *stop)
{
	struct input_entry entry;

	log->reporter = *reporter;
	*stop = NEVER;
	while (entries.left && input_entry_decode(&entries, &entry)) {
		if (entry.phase == RUN_STOPPED && entry.cycle > log->clock->now)
			*stop = entry.cycle;
		if (entry.phase >= RUN_ENDED)
			log->known_until = entry.cycle;
		else if (!is_past(log, find_source(log, entry.source), &entry))
			append(log, &entry);
	}
	move_to(log, log->position);
	return !log->entries.failed;
}
