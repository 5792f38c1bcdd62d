/*
 * Turns the raw trace (support/trace/raw.h) into or1ksim's text call log. A call is the line
 * "+CYCLE RETURN_ADDRESS TARGET NAME", and an l.jr is "-CYCLE TARGET", with hexadecimal numbers.
 */
#ifndef TOOLS_OR1KSIM_CALL_LOG_H
#define TOOLS_OR1KSIM_CALL_LOG_H

#include "support/trace/recorder/setup.h"

extern const struct trace_converter call_log_converter;

#endif
