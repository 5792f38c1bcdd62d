/* An entry of the input log, which replays a run: bytes from the host, and when they came. */
#ifndef SUPPORT_HOST_INPUT_LOG_ENTRY_H
#define SUPPORT_HOST_INPUT_LOG_ENTRY_H

#include "support/base/bytes.h"

/*
 * Within one cycle, events fire, then the machine may poll the host, then an instruction runs. A
 * device can ask for input in each phase. The RUN_ values end the log. Files store these numbers.
 */
enum input_phase { WITHOUT_POLL, IN_POLL, AFTER_POLL, RUN_ENDED, RUN_STOPPED };

struct input_entry {
	uint64_t cycle;
	enum input_phase phase;
	uint64_t source;     /* the channel's number */
	uint64_t preceding;  /* how many bytes the channel had received before */
	struct cursor bytes; /* none at the end of the input */
};

void input_entry_encode(struct bytes *to, const struct input_entry *entry);

/* False if the entry is cut short or fails its checksum. */
bool input_entry_decode(struct cursor *from, struct input_entry *entry);

#endif
