/* A machine that hears nothing from the host, says nothing to it, and stops after a short run. */
#ifndef TESTSUITE_FUZZ_BOARD_H
#define TESTSUITE_FUZZ_BOARD_H

#include "testsuite/fuzz/bench.h"
#include "tools/debug/debugger.h"
#include "tools/debug/run_files.h"
#include "tools/run/progress.h"

#define PLAIN_BOARD                                                                                \
	"section memory name = RAM size = 576K type = zero delayr = 2 end section pm enabled = 1 " \
	"end "                                                                                     \
	"section ic enabled = 1 nsets = 4 nways = 2 end "                                          \
	"section dc enabled = 1 nsets = 4 nways = 2 end "                                          \
	"section immu enabled = 1 nsets = 2 end section dmmu enabled = 1 nsets = 2 end "           \
	"section pic enabled = 1 edge_trigger = 0 end "                                            \
	"section uart baseaddr = 0x90000000 irq = 2 16550 = 1 channel = fd:0,1 end "

enum { BOARD_CYCLES = 6000, BOARD_VARIANTS = 6 };

struct fuzz_board {
	struct config config;
	struct output output;
	struct requests requests;
	struct progress progress;
	struct run_monitors monitors;
	struct run_control control;
	struct vapi_server *vapi; /* or NULL */
	struct machine *machine;
};

/* The variant picks the engine and the timing model. The machine has not been started. */
struct fuzz_board *board_create(const struct fuzz_bench *bench, struct image *image,
				const char *configuration, uint32_t variant);

/* The same in two steps, between which the configuration is the caller's to fill. */
struct fuzz_board *board_begin(const struct fuzz_bench *bench);
bool board_build(struct fuzz_board *board, struct image *image, uint32_t variant);

void board_start(struct fuzz_board *board);

/* Runs a started machine to its end. */
enum ending board_finish(struct fuzz_board *board);

/* Starts it and runs it with these files. False if they are refused. `visit` may be NULL. */
bool board_run(struct fuzz_board *board, struct run_paths paths,
	       void (*visit)(struct machine *machine));

void board_destroy(struct fuzz_board *board);

#endif
