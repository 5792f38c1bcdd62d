/* A UART script, which then talks to a guest that echoes. */
#include "tools/check/script/script.h"

#include "testsuite/fuzz/board.h"
#include "testsuite/fuzz/target.h"

static bool run(const struct fuzz_bench *bench, struct cursor input)
{
	const struct script_part part = { NULL, INPUT_FILE };
	struct fuzz_board *board = board_create(bench, bench->worker, PLAIN_BOARD, 2);
	struct run_monitors *monitors = &board->monitors;
	struct error err;
	bool accepted;

	write_whole(INPUT_FILE, input);
	monitors->script = script_create(board->machine, &monitors->findings, &part, 1, &err);
	accepted = monitors->script != NULL;
	if (accepted) {
		board_start(board);
		board_finish(board);
	}
	board_destroy(board);
	return accepted;
}

const struct fuzz_target script_target = { "script", run, NULL };
