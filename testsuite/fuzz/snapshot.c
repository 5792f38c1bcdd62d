/*
 * A byte that picks the board's variant, and the decoded frames of a snapshot: the state, then the
 * pages. What is accepted must also run.
 */
#include "testsuite/fuzz/board.h"
#include "testsuite/fuzz/target.h"
#include "tools/machine/snapshot/identity.h"

enum { USES_REGISTERS = 0x80 }; /* in the first byte */

/* The flash is left out: its 16 MiB would take all the time. */
static const char every_device[] =
	PLAIN_BOARD "section ethernet baseaddr = 0x92000000 irq = 4 rxfile = empty txfile = tx end "
		    "section dma baseaddr = 0x93000000 irq = 5 end "
		    "section gpio baseaddr = 0x94000000 irq = 6 end "
		    "section vga baseaddr = 0x95000000 irq = 7 display = none end "
		    "section fb baseaddr = 0x96000000 display = none end "
		    "section kbd baseaddr = 0x97000000 irq = 8 rxfile = empty end "
		    "section ata baseaddr = 0x98000000 irq = 9 end "
		    "section mc baseaddr = 0x99000000 end";

static struct fuzz_board *create(const struct fuzz_bench *bench, uint8_t variant)
{
	return board_create(bench, bench->worker, every_device, variant & ~USES_REGISTERS);
}

/* The guest knows only of the UART. */
static void use_registers(struct machine *machine)
{
	for (struct device *device = machine->devices; device; device = device->next) {
		const struct device_type *type = device->type;
		enum width width = 1U << log2_u64(type->widths);

		for (const struct device_register *at = type->registers; at->name; at++)
			type->write(device, at->offset, width,
				    type->read(device, at->offset, width));
	}
}

static bool run(const struct fuzz_bench *bench, struct cursor input)
{
	static const struct file_kind kind = { "a snapshot", "ORRSNAP\n", 1, true };
	uint8_t variant = take_byte(&input);
	struct fuzz_board *board = create(bench, variant);
	struct bytes file = { 0 };
	bool accepted;

	identity_write(&file, &kind, board->machine);
	pack_next_frame(&file, &input);
	if (!input.left)
		input = (struct cursor){ .at = (const uint8_t *)"", .left = 1 }; /* no pages */
	while (input.left)
		pack_next_frame(&file, &input);
	write_whole(INPUT_FILE, cursor_over(&file));
	bytes_free(&file);
	board->control.limits.cycles = BOARD_CYCLES / 4;
	accepted = board_run(board, (struct run_paths){ .restore = INPUT_FILE },
			     variant & USES_REGISTERS ? use_registers : NULL);
	board_destroy(board);
	return accepted;
}

/* Fields that are missing keep their values, so a few make a seed in which every change counts. */
static void give_in_pieces(uint8_t variant, struct cursor state, const struct seed_sink *sink)
{
	enum { FIELDS_IN_PIECE = 24 };

	while (state.left) {
		const uint8_t *start = state.at;
		struct bytes seed = { 0 };

		for (int i = 0; i < 2 * FIELDS_IN_PIECE && state.left; i++)
			cursor_counted(&state);
		REQUIRE(!state.failed);
		bytes_append(&seed, &variant, 1);
		bytes_append(&seed, start, (size_t)(state.at - start));
		sink->take(sink->self, &seed);
		bytes_free(&seed);
	}
}

static void make_seeds(const struct fuzz_bench *bench, const struct seed_sink *sink)
{
	for (uint8_t variant = 0; variant < (uint8_t)BOARD_VARIANTS; variant++) {
		struct fuzz_board *board = create(bench, variant);
		struct snapshot_file saved = { 0 };
		struct bytes seed = { 0 };
		struct error err;

		/* Early on, few pages have been written. */
		board->control.limits.cycles = 150;
		REQUIRE(board_run(board, (struct run_paths){ .save = "saved" }, NULL));
		REQUIRE(snapshot_file_read(&saved, "saved", board->machine, &err));
		bytes_append(&seed, &variant, 1);
		bytes_append(&seed, saved.state.data, saved.state.size);
		bytes_append(&seed, FRAME_SEPARATOR, strlen(FRAME_SEPARATOR));
		while (unpack_next_frame(&seed, &saved.source.rest))
			continue;
		sink->take(sink->self, &seed);
		if (!variant)
			give_in_pieces(USES_REGISTERS, cursor_over(&saved.state), sink);
		bytes_free(&seed);
		snapshot_file_free(&saved);
		board_destroy(board);
	}
}

const struct fuzz_target snapshot_target = { "snapshot", run, make_seeds };
