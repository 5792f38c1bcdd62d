/* Turns the raw trace into or1ksim's text call log. */
#ifndef TOOLS_OR1KSIM_CALL_LOG_H
#define TOOLS_OR1KSIM_CALL_LOG_H

#include "support/trace/recorder/setup.h"

extern const struct trace_converter call_log_converter;

#endif
