#include "tools/debug/console/editor.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include <readline/history.h>
#include <readline/readline.h>

#include "support/host/shared_library.h"
#include "tools/debug/console/completion.h"

#define TEXT_OF(token) #token
#define LIBRARY(version) "libreadline.so." TEXT_OF(version)

/* clang-format off */
#define IMPORTS(X) \
	X(rl_callback_handler_install) X(rl_callback_handler_remove) X(rl_callback_read_char) \
	X(rl_callback_sigcleanup) X(rl_free_line_state) X(rl_completion_matches) X(add_history) \
	X(rl_outstream) X(rl_readline_name) X(rl_catch_signals) X(rl_line_buffer) \
	X(rl_attempted_completion_function) X(rl_attempted_completion_over) \
	X(rl_completer_word_break_characters) X(rl_variable_bind)
/* clang-format on */

enum { POLL_MS = 100 };

struct editor {
	IMPORTS(LIBRARY_POINTER) /* these come first */
	struct session *session;
	FILE *terminal;
	struct completions matches;
	char *line;
	bool has_line;
};

/* readline's state is global, and its callbacks take no context. */
static struct editor *active;

static char *next_match(const char *word UNUSED, int index UNUSED)
{
	return active->matches.count ? active->matches.items[--active->matches.count] : NULL;
}

static char **find_matches(const char *word, int start, int end)
{
	char *line = strndup(*active->rl_line_buffer, (size_t)end);

	*active->rl_attempted_completion_over =
		!line || find_completions(active->session, line, (size_t)start, &active->matches);
	free(line);
	return active->rl_completion_matches(word, next_match);
}

static void take_line(char *line)
{
	active->line = line;
	active->has_line = true;
	active->rl_callback_handler_remove();
}

struct editor *editor_open(struct session *session, FILE *terminal)
{
	struct editor *editor = calloc(1, sizeof(*editor));
	struct error ignored;

	if (!editor || !shared_library_load(LIBRARY(RL_VERSION_MAJOR), IMPORTS(LIBRARY_NAME),
					    editor, &ignored)) {
		free(editor);
		return NULL;
	}
	editor->session = session;
	editor->terminal = terminal;
	*editor->rl_outstream = terminal;
	*editor->rl_readline_name = "orrery";
	*editor->rl_catch_signals = 0;
	*editor->rl_attempted_completion_function = find_matches;
	*editor->rl_completer_word_break_characters = WORD_BREAKS;
	/* Several pasted lines are several commands. */
	editor->rl_variable_bind("enable-bracketed-paste", "off");
	return active = editor;
}

void editor_close(struct editor *editor)
{
	if (editor)
		vector_free(&editor->matches);
	free(editor);
	active = NULL;
}

static void abandon_line(struct editor *editor)
{
	editor->rl_free_line_state();
	editor->rl_callback_sigcleanup();
	editor->rl_callback_handler_remove();
	fputc('\n', editor->terminal);
}

char *editor_read(struct editor *editor, const char *prompt)
{
	struct session *session = editor->session;

	editor->has_line = false;
	editor->line = NULL;
	while (!editor->has_line && !debugger_must_end(session->debugger)) {
		session_note_interrupts(session);
		editor->rl_callback_handler_install(prompt, take_line);
		while (!editor->has_line && !session_is_interrupted(session))
			if (poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1,
				 POLL_MS) > 0)
				editor->rl_callback_read_char();
		if (!editor->has_line)
			abandon_line(editor);
	}
	if (editor->line && *editor->line)
		editor->add_history(editor->line);
	return editor->line;
}
