/* Builds the configuration, the program image and the machine from sim's command line. */
#ifndef TOOLS_SIM_BOARD_H
#define TOOLS_SIM_BOARD_H

#include "support/config/config.h"
#include "tools/sim/options.h"

/* Reads the board, --svd and -f, then applies -m, every --set and --timing, in that order. */
bool configure_board(struct config *config, const struct options *options, struct error *err);

/* An empty image if no program is named. */
struct image *open_program(const struct options *options, const struct config *config,
			   struct error *err);

/* Creates the machine, with or1ksim's logs and text trace attached. */
struct machine *create_machine(const struct options *options, struct config *config,
			       struct image *image, struct console console, struct error *err);

#endif
