/*
 * A "watch" is a variable that interrupted code had just read. Its word carries MARK_OBSERVED, so
 * that the first store to change it is seen, at no cost to any other access.
 */
#ifndef TOOLS_CHECK_HANDLERS_WATCHES_H
#define TOOLS_CHECK_HANDLERS_WATCHES_H

#include "tools/check/handlers/history.h"
#include "tools/check/handlers/update.h"
#include "tools/check/memory/check.h"

struct watch {
	struct variable variable;
	uint32_t value; /* when the code was interrupted */
	struct history_position read;
	bool was_written; /* the code has finished with it, in its last store to anything shared */
};

/* The latest reads come first. */
struct watches {
	VECTOR_MEMBERS(struct watch);
};

struct past_access {
	struct past_insn insn;
	struct history_position position;
};

enum { SEEN_ADDRESSES = 1024 };

/* Room to work in. Zero-initialised is empty. */
struct watch_finder {
	VECTOR(struct past_access) accesses;
	struct {
		uint32_t address, search;
	} seen[SEEN_ADDRESSES];
	uint32_t search;
};

struct watch_source {
	const struct trace_history *history;
	const struct trace_block *definitions;
	uint32_t local_bases; /* as in struct update */
	const struct checker *checker;
	struct bus *bus;
};

/* Finds and marks the watches of the code that is about to be interrupted. */
void watches_find(struct watch_finder *finder, const struct watch_source *source,
		  struct watches *watches);

#endif
