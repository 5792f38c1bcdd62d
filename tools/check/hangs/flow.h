/*
 * Follows values through a few thousand instructions, to learn two things about each branch:
 * whether it depends on bits that keep changing, and which bits of which register or variable
 * it tests.
 */
#ifndef TOOLS_CHECK_HANGS_FLOW_H
#define TOOLS_CHECK_HANGS_FLOW_H

#include "tools/check/hangs/tag.h"
#include "tools/machine/machine.h"

enum source_kind { SOURCE_MEMORY, SOURCE_SPR, SOURCE_DEVICE };

/* Something that the instructions read but never write. */
struct source {
	enum source_kind kind;
	uint32_t address, physical_address; /* or the number of the SPR */
	uint32_t size;			    /* in bytes */
	uint32_t pc, value;		    /* of the first read */
	uint32_t tested;		    /* the bits that a comparison has seen */
	bool in_interrupt;		    /* only an interrupt's handler reads it */
};

/* A register, or a word that the instructions write. */
struct cell {
	uint32_t address; /* physical, or an SPR's number */
	bool is_spr;
	bool marked; /* it was known at the last flow_mark */
	uint32_t value_at_mark;
	uint32_t assumed; /* the unsteady bits at the last flow_mark */
	struct tag tag;

	/* For races.h. */
	bool has_last_value, changes;
	bool task_changes; /* outside the handlers of interrupts */
	uint8_t races;
	uint32_t last_value;
};

enum { FLOW_GPRS = 32, FLOW_CELLS = 448, FLOW_SLOTS = 1024, FLOW_SOURCES = 24 };

/* The cells that always exist come after the general registers. */
enum { CELL_SR = FLOW_GPRS, CELL_EPCR, CELL_EEAR, CELL_ESR };

struct flow {
	const struct machine *machine;
	uint32_t gpr[FLOW_GPRS]; /* before the instruction that is being followed */
	bool lost;		 /* an unsteady value had an effect, or the tables are full */
	bool in_interrupt;	 /* for the caller to set */
	uint32_t cell_count, source_count;
	struct source sources[FLOW_SOURCES];
	uint16_t slots[FLOW_SLOTS]; /* a hash table of cells' numbers, from 1 */
	struct cell cells[FLOW_CELLS];
};

void flow_start(struct flow *flow, const struct machine *machine);

/* NULL if there is none, or if the table is too full to add it, which sets `lost`. */
struct cell *flow_find_cell(struct flow *flow, uint32_t address, bool is_spr, bool adds);

/* False if the instruction makes progress, or might: see `lost`. Output is progress. */
bool flow_follow(struct flow *flow, const struct step_report *step);

/* On entry to any handler. */
void flow_follow_exception(struct flow *flow);

uint32_t flow_value(const struct flow *flow, const struct cell *cell);

/* Remembers every cell's value, and takes the bits `assumed` for unsteady. */
void flow_mark(struct flow *flow);

/* The bits of a cell that differ from the mark. */
uint32_t flow_changes(const struct flow *flow, const struct cell *cell);

#endif
