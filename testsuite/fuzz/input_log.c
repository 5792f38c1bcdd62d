/* A byte that picks the board's variant, and the entries of an input log without their checks. */
#include "support/base/digest.h"
#include "testsuite/fuzz/board.h"
#include "testsuite/fuzz/target.h"
#include "tools/machine/snapshot/identity.h"

enum { NUMBERS_IN_ENTRY = 4 };

static const char listeners[] =
	PLAIN_BOARD "section gpio baseaddr = 0x94000000 channel = fd:0,1 end "
		    "section kbd baseaddr = 0x97000000 rxfile = empty end "
		    "section ethernet baseaddr = 0x92000000 rxfile = empty txfile = tx end";

static void put_entry(struct bytes *file, struct cursor *input)
{
	struct cursor entry = *input;
	uint8_t check[4];

	for (int i = 0; i < NUMBERS_IN_ENTRY; i++)
		cursor_number(input);
	cursor_counted(input);
	entry.left -= input->left;
	store_le32(check, (uint32_t)digest_bytes(0, entry.at, entry.left));
	bytes_append(file, entry.at, entry.left);
	bytes_append(file, check, sizeof(check));
}

static bool run(const struct fuzz_bench *bench, struct cursor input)
{
	static const struct file_kind kind = { "an input log", "ORRINPT\n", 1, false };
	struct fuzz_board *board = board_create(bench, bench->worker, listeners, take_byte(&input));
	struct bytes file = { 0 };
	bool accepted;

	identity_write(&file, &kind, board->machine);
	while (input.left)
		put_entry(&file, &input);
	write_whole(INPUT_FILE, cursor_over(&file));
	bytes_free(&file);
	accepted = board_run(
		board, (struct run_paths){ .replay_input = INPUT_FILE, .record_input = "again" },
		NULL);
	board_destroy(board);
	return accepted;
}

const struct fuzz_target input_log_target = { "input_log", run, NULL };
