/* One piece of input and its moment, as a log holds it in memory and in a file. */
#ifndef SUPPORT_HOST_INPUT_LOG_ENTRY_H
#define SUPPORT_HOST_INPUT_LOG_ENTRY_H

#include "support/base/bytes.h"

/*
 * Within one cycle, events fire, then there may be an exchange, then an instruction runs. A device
 * can ask for input in each. The numbers are part of the file format.
 */
enum moment { WITHOUT_EXCHANGE, IN_EXCHANGE, AFTER_EXCHANGE, RUN_ENDED, RUN_STOPPED };

struct input_entry {
	uint64_t cycle;
	enum moment moment;
	uint64_t source;
	uint64_t preceding;  /* bytes that the channel had received */
	struct cursor bytes; /* none at the end of the input */
};

void input_entry_encode(struct bytes *to, const struct input_entry *entry);

/* False if it is cut short or fails its checksum. */
bool input_entry_decode(struct cursor *from, struct input_entry *entry);

#endif
