/*
 * Bit-level data flow over a few thousand instructions, to learn two things about each branch:
 * whether it depends on bits that vary from one iteration to the next, and which bits of which
 * input it tests. A cell is a register or a word that the instructions write; an input is something
 * that they only read. Each cell has a tag (tag.h).
 */
#ifndef TOOLS_CHECK_HANGS_FLOW_H
#define TOOLS_CHECK_HANGS_FLOW_H

#include "tools/check/hangs/tag.h"
#include "tools/machine/machine.h"

enum loop_input_kind { INPUT_MEMORY, INPUT_SPR, INPUT_DEVICE };

struct loop_input {
	enum loop_input_kind kind;
	uint32_t address, physical_address; /* or the number of the SPR */
	uint32_t size;			    /* in bytes */
	uint32_t pc, value;		    /* of the first read */
	uint32_t tested;		    /* the bits that a comparison has seen */
	uint32_t flips; /* changing these bits would reverse the comparison; 0 if none are known to
			 */
	bool in_interrupt; /* only an interrupt's handler reads it */
};

struct flow_cell {
	uint32_t address; /* physical, or an SPR's number */
	bool is_spr;
	bool marked; /* the cell existed at the last flow_mark */
	uint32_t value_at_mark;
	uint32_t assumed; /* the varying bits at the last flow_mark */
	struct bit_tag tag;

	/* For races.h: */
	bool has_last_value, changes;
	bool task_changes; /* the value changes outside the handlers of interrupts */
	uint8_t races;
	uint32_t last_value;
};

enum { FLOW_CELLS = 448, FLOW_SLOTS = 1024, FLOW_INPUTS = 24 };

/* The cells that always exist come after the general registers. */
enum { CELL_SR = GPR_COUNT, CELL_EPCR, CELL_EEAR, CELL_ESR };

struct flow {
	const struct machine *machine;
	uint32_t gpr[GPR_COUNT]; /* before the instruction that is being tracked */
	bool failed;		 /* a varying value had an effect, or the tables are full */
	bool in_interrupt;	 /* for the caller to set */
	uint32_t cell_count, input_count;
	struct loop_input inputs[FLOW_INPUTS];
	uint16_t slots[FLOW_SLOTS]; /* a hash table of cells' numbers, from 1 */
	struct flow_cell cells[FLOW_CELLS];
};

void flow_start(struct flow *flow, const struct machine *machine);

/* NULL if there is no such cell, or if the table is too full to add it, which sets `failed`. */
struct flow_cell *flow_find_cell(struct flow *flow, uint32_t address, bool is_spr, bool adds);

/* Tracks one instruction. False if the loop may not be endless (`failed`), as after any output. */
bool flow_track(struct flow *flow, const struct step_report *step);

/* Call this on entry to any exception handler. */
void flow_track_exception(struct flow *flow);

uint32_t flow_value(const struct flow *flow, const struct flow_cell *cell);

/* Takes a baseline, the "mark": saves each cell's value and tags its `assumed` bits as varying. */
void flow_mark(struct flow *flow);

/* The bits of a cell that differ from the mark. */
uint32_t flow_changes(const struct flow *flow, const struct flow_cell *cell);

#endif
