#include "testsuite/fuzz/board.h"

#include "tools/machine/sections.h"

static void drop_output(void *observer, const void *bytes, size_t size)
{
	(void)observer, (void)bytes, (void)size;
}

struct fuzz_board *board_begin(const struct fuzz_bench *bench)
{
	struct fuzz_board *board = calloc(1, sizeof(*board));
	struct error err;

	REQUIRE(board);
	board->config.reporter = bench->deaf;
	board->output.fd = -1;
	board->output.sink = drop_output;
	board->control = (struct run_control){ .limits = { BOARD_CYCLES, NEVER, 0 },
					       .requests = &board->requests,
					       .monitors = &board->monitors,
					       .progress = &board->progress };
	REQUIRE(define_sections(&board->config, &err));
	return board;
}

bool board_build(struct fuzz_board *board, struct image *image, uint32_t variant)
{
	const struct machine_setup setup = {
		.config = &board->config,
		.image = image,
		.image_path = "guest.elf",
		.engine = variant % 2 ? ENGINE_TRANSLATOR : ENGINE_INTERPRETER,
		.vapi = board->vapi,
		.console = { -1, &board->output },
	};
	struct error err;

	board->machine = machine_create(&setup, &err);
	board->monitors.findings.machine = board->machine;
	return board->machine != NULL;
}

struct fuzz_board *board_create(const struct fuzz_bench *bench, struct image *image,
				const char *configuration, uint32_t variant)
{
	static const char *const models[] = { "cpu.timing=mor1kx", "cpu.timing=off",
					      "cpu.timing=flat" };
	struct fuzz_board *board = board_begin(bench);
	struct error err;

	REQUIRE(config_parse(&board->config, configuration, "board", &err));
	REQUIRE(config_override(&board->config, models[variant / 2 % 3], "variant", &err));
	REQUIRE(board_build(board, image, variant));
	return board;
}

void board_start(struct fuzz_board *board)
{
	struct error err;

	REQUIRE(machine_start(board->machine, NULL, 0, &err));
}

enum ending board_finish(struct fuzz_board *board)
{
	return debug_machine(board->machine, &board->control, NULL).ending;
}

static bool run_started(struct fuzz_board *board, struct run_files *files,
			void (*visit)(struct machine *machine))
{
	struct run run = run_begin(board->machine, &board->control);
	enum ending ending = END_NONE;
	struct error err;

	if (!run_files_begin(files, &run, &err))
		return false;
	board->control.limits.cycles += board->machine->clock.now;
	if (visit)
		visit(board->machine);
	while (ending == END_NONE)
		ending = run_advance(&run);
	REQUIRE(run_files_end(files, board->machine, ending, &err));
	run_end(&run, ending);
	return true;
}

bool board_run(struct fuzz_board *board, struct run_paths paths,
	       void (*visit)(struct machine *machine))
{
	struct run_files files = { .paths = paths };
	struct error err;
	bool accepted = run_files_check(&files, board->machine, &err);

	if (accepted) {
		board_start(board);
		accepted = run_started(board, &files, visit);
	}
	run_files_free(&files);
	return accepted;
}

void board_destroy(struct fuzz_board *board)
{
	run_monitors_close(&board->monitors);
	machine_destroy(board->machine);
	config_free(&board->config);
	free(board);
}
