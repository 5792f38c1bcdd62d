/*
 * Records and replays all that the host gave to a machine's channels, with the time at which a
 * device took it. A log that was rewound or loaded has entries after its position: its "future".
 * While there is a future, devices get their input from the log instead of from the host.
 */
#ifndef SUPPORT_HOST_INPUT_LOG_INPUT_LOG_H
#define SUPPORT_HOST_INPUT_LOG_INPUT_LOG_H

#include "support/base/bytes.h"
#include "support/base/clock.h"
#include "support/host/channel/channel.h"

struct input_log;

/* These return NULL or false without memory. Destroy the log before its channels. */
struct input_log *input_log_create(const struct clock *clock);
bool input_log_attach(struct input_log *log, struct channel *channel);
void input_log_destroy(struct input_log *log);

/* Calls `offer`, which lets the devices poll the host between two instructions. */
void input_log_poll(struct input_log *log, void (*offer)(void *self), void *self);

/* The next cycle at which the run must stop for a poll, or NEVER if the log needs no stop. */
uint64_t input_log_next_stop(const struct input_log *log);

/* False if memory has run out or the file could not be written. */
bool input_log_flush(struct input_log *log, struct error *err);

/* Rewinding, for reverse execution */

struct input_position {
	uint64_t offset;
	uint64_t polled_at;
};

struct input_position input_log_position(const struct input_log *log);
void input_log_rewind(struct input_log *log, struct input_position position);

/*
 * Keeps the entries after this offset in memory, and returns their size. NEVER keeps none, which is
 * the default.
 */
size_t input_log_keep_from(struct input_log *log, uint64_t offset);

/* While replaying, the host is not asked for input and gets no output. */
void input_log_set_replaying(struct input_log *log, bool replaying);

/* Drops the future before the guest diverges from it. The guest gets that input when it asks. */
void input_log_drop_future(struct input_log *log);

/* Files */

/* Appends all later entries to the open file `fd`, which the log will close. */
void input_log_record(struct input_log *log, int fd, const char *name);

/*
 * Completes and closes the file: the run ends at the present cycle, by itself or `stopped` from
 * outside. False if there is no file.
 */
bool input_log_record_end(struct input_log *log, bool stopped);

/* Whether a file's entries are whole and suit the machine. The message follows the file's name. */
bool input_log_check(const struct input_log *log, struct cursor entries, struct error *err);

/*
 * Makes checked entries the log's future, except those that the channels have already received.
 * `stop` gets the cycle at which the logged run was stopped, or NEVER. False without memory.
 */
bool input_log_load(struct input_log *log, struct cursor entries, const struct reporter *reporter,
		    uint64_t *stop);

#endif
