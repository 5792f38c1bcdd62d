/* Expressions for the console, one a line. Other commands can name files, so none is fuzzed. */
#include "testsuite/fuzz/board.h"
#include "testsuite/fuzz/target.h"
#include "tools/debug/console/session.h"
#include "tools/or1ksim/commands.h"

struct talk {
	struct cursor input;
	FILE *out;
	bool accepted;
};

static bool ask(struct session *session, const char *command, const char *expression, FILE *out)
{
	struct error err = { "" };
	char *line;
	bool done;

	REQUIRE(asprintf(&line, "%s %s", command, expression) > 0);
	done = session_execute(session, line, out, &err);
	free(line);
	REQUIRE(done || err.message[0]);
	return done;
}

static bool converse(void *self, struct debugger *debugger, struct error *err)
{
	struct talk *talk = self;
	struct session *session = console_open(debugger, &classic_console);

	(void)err;
	REQUIRE(session);
	debugger_resume(debugger, &(struct resume_request){ .instructions = 40 }); /* into fill() */
	while (talk->input.left) {
		char *expression = take_line(&talk->input);

		ask(session, "ptype", expression, talk->out);
		talk->accepted |= ask(session, "print", expression, talk->out);
		free(expression);
	}
	console_close(session);
	return true;
}

static bool run(const struct fuzz_bench *bench, struct cursor input)
{
	struct fuzz_board *board = board_create(bench, bench->subject, PLAIN_BOARD, 2);
	struct talk talk = { input, bench->nowhere, false };

	board_start(board);
	debug_machine(board->machine, &board->control, &(struct frontend){ converse, &talk, true });
	board_destroy(board);
	return talk.accepted;
}

const struct fuzz_target console_target = { "console", run, NULL };
