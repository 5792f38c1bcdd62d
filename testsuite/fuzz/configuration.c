/*
 * What becomes a configuration: a file, and after a frame separator the arguments of --set, one a
 * line; a board's file; and an SVD file.
 */
#include "testsuite/fuzz/board.h"
#include "testsuite/fuzz/target.h"
#include "tools/machine/board/board.h"

static bool is_among(const char *name, const char *const *names)
{
	while (*names && strcmp(*names, name) != 0)
		names++;
	return *names != NULL;
}

/* Texts name files, and most devices reach for the host by default. */
static bool is_inert(const struct section *section)
{
	const struct section_type *type = section->type;

	if (!section_is_enabled(section))
		return true;
	for (const struct config_key *key = type->keys; key->name; key++)
		if (section_sets(section, key->name) &&
		    (strstr(key->name, "log") ||
		     (key->type == KEY_TEXT &&
		      !is_among(key->name, NAMES("name", "fields", "csrs", "text")))))
			return false;
	return is_among(type->name,
			NAMES("sim", "cpu", "memory", "ic", "dc", "immu", "dmmu", "pic", "pm",
			      "pcu", "bpb", "linux", "dma", "mc", "generic", "registers",
			      "register", "litex_ctrl", "litex_identifier", "litex_timer"));
}

static bool may_be_built(const struct config *config)
{
	for (const struct section *section = config->first; section; section = section->next) {
		if (!is_inert(section))
			return false;
		/* Filling more would take all the time. */
		if (strcmp(section->type->name, "memory") == 0 &&
		    section_number(section, "size") > 1 << 17)
			return false;
	}
	return true;
}

/* Recordings keep a configuration as this text. */
static void require_same_when_read_back(const struct fuzz_bench *bench, struct config *config)
{
	struct fuzz_board *other = board_begin(bench);
	const char *text = config_to_text(config);
	struct error err;

	REQUIRE(config_parse(&other->config, text, "written", &err));
	REQUIRE(strcmp(config_to_text(&other->config), text) == 0);
	board_destroy(other);
}

static bool configure(struct config *config, struct cursor input)
{
	struct error err;
	bool good;

	write_whole(INPUT_FILE, take_until(&input, FRAME_SEPARATOR));
	good = config_read_file(config, INPUT_FILE, &err);
	while (good && input.left) {
		char *assignment = take_line(&input);

		good = config_override(config, assignment, "--set", &err);
		free(assignment);
	}
	return good;
}

static bool import_board(struct config *config, struct cursor input)
{
	struct error err;

	write_whole(INPUT_FILE, input);
	return board_import(config, "./" INPUT_FILE, &err);
}

static bool import_svd(struct config *config, struct cursor input)
{
	struct error err;

	write_whole(INPUT_FILE, input);
	return config_override(config, "memory.size=64K", "--set", &err) &&
	       svd_import(config, INPUT_FILE, &err);
}

static bool run_with(bool (*read)(struct config *config, struct cursor input),
		     const struct fuzz_bench *bench, struct cursor input)
{
	struct fuzz_board *board = board_begin(bench);
	bool accepted = read(&board->config, input);
	struct error err;

	if (accepted)
		require_same_when_read_back(bench, &board->config);
	if (accepted && may_be_built(&board->config) &&
	    board_build(board, bench->worker, (uint32_t)input.left) &&
	    machine_start(board->machine, NULL, 0, &err))
		board_finish(board);
	board_destroy(board);
	return accepted;
}

static bool run(const struct fuzz_bench *bench, struct cursor input)
{
	return run_with(configure, bench, input);
}

static bool run_board(const struct fuzz_bench *bench, struct cursor input)
{
	return run_with(import_board, bench, input);
}

static bool run_svd(const struct fuzz_bench *bench, struct cursor input)
{
	return run_with(import_svd, bench, input);
}

/* One for each section, with all its keys. */
static void make_seeds(const struct fuzz_bench *bench, const struct seed_sink *sink)
{
	struct fuzz_board *board = board_begin(bench);

	for (size_t i = 0; i < board->config.type_count; i++) {
		const struct section_type *type = board->config.types[i];
		struct bytes seed = { 0 };
		FILE *out = open_memstream((char **)&seed.data, &seed.size);

		REQUIRE(out);
		fprintf(out, "section memory size = 64K type = zero end\nsection %s\n", type->name);
		for (const struct config_key *key = type->keys; key->name; key++) {
			if (key->type == KEY_WORD)
				fprintf(out, "%s = %s\n", key->name, key->words[0]);
			else if (key->type == KEY_FLAG)
				fprintf(out, "%s = 1\n", key->name);
			else if (key->type != KEY_TEXT && key->initial >= key->min &&
				 key->type != KEY_DURATION)
				fprintf(out, "%s = %lld\n", key->name, (long long)key->initial);
		}
		fputs("end\n", out);
		fclose(out);
		sink->take(sink->self, &seed);
		free(seed.data);
	}
	board_destroy(board);
}

const struct fuzz_target configuration_target = { "configuration", run, make_seeds };
const struct fuzz_target board_target = { "board", run_board, NULL };
const struct fuzz_target svd_target = { "svd", run_svd, NULL };
