/* Tells the user which parts of a configuration will have no effect. */
#ifndef TOOLS_OR1KSIM_IGNORED_KEYS_H
#define TOOLS_OR1KSIM_IGNORED_KEYS_H

#include "support/config/config.h"

/* Warns once for each enabled section that is not modelled, and once for all such keys. */
void report_unbuilt(const struct config *config);

/* Warns, in one line, of all keys that the chosen timing model does not use. */
void report_untimed_keys(const struct config *config);

#endif
