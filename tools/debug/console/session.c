#include "tools/debug/console/session.h"

#include <assert.h>
#include <stdlib.h>

#include "tools/debug/console/breakpoints.h"
#include "tools/machine/inspect/saved_registers.h"
#include "tools/machine/inspect/tasks.h"

static void add_groups(struct session *session, const struct command_group *groups)
{
	size_t count = 0;

	while (session->groups[count].title)
		count++;
	for (; groups->title; groups++) {
		assert(count + 1 < MAX_GROUPS);
		session->groups[count++] = *groups;
	}
}

struct session *console_open(struct debugger *debugger, const struct console_extension *extension)
{
	struct session *session = calloc(1, sizeof(*session));

	if (!session)
		return NULL;
	session->extension = extension;
	add_groups(session, command_groups);
	add_groups(session, extension->groups);
	session->debugger = debugger;
	session->machine = debugger_machine(debugger);
	session->image = session->machine->setup.image;
	session->built_by = date_now();
	if (session->machine->setup.image_path)
		build_time_see_file(&session->built_by, session->image,
				    session->machine->setup.image_path);
	session->position.inline_depth = UINT32_MAX;
	session->examined = (struct examination){ .size = 4, .letter = 'x' };
	session->dumped.end = 64;
	return session;
}

void console_close(struct session *session)
{
	if (!session)
		return;
	while (session->breakpoints)
		breakpoint_delete(session, session->breakpoints);
	for (size_t i = 0; i < MAX_DISPLAYS; i++)
		free(session->displays[i].text);
	free(session->source_folder);
	value_store_free(&session->values);
	free(session);
}

bool console_monitor(struct session *session, const char *line, FILE *out, struct error *err)
{
	session->is_monitor = true;
	session_forget_frames(session);
	return session_execute(session, line, out, err);
}

bool session_is_interrupted(const struct session *session)
{
	return debugger_must_end(session->debugger) ||
	       debugger_control(session->debugger)->requests->interrupts != session->interrupts;
}

void session_note_interrupts(struct session *session)
{
	session->interrupts = debugger_control(session->debugger)->requests->interrupts;
}

void session_forget_frames(struct session *session)
{
	session->frame_count = 0;
}

void session_set_position(struct session *session, struct source_position position)
{
	session_forget_frames(session);
	session->selected = session->thread = 0;
	session->position = position;
	session->listed = (struct source_line){ 0 };
}

struct source_position default_source_position(const struct machine *machine)
{
	struct linked_address linked = inspect_linked_code(machine, cpu_pc(machine->cpu));
	struct image *image = linked.image;
	uint32_t site = linked.address, depth = 0;
	struct inlined_call here[MAX_INLINED_CALLS];
	size_t count = image_inlined_calls(image, site, here, MAX_INLINED_CALLS);
	struct statement statement = { 0 };

	while (depth < count && here[depth].entry != site)
		depth++;
	if (depth == count)
		image_statement_at(image, site, &statement);
	return (struct source_position){ depth, statement.line };
}

/* Under GDB the machine moves unseen, so the selected thread may since have come to run. */
static size_t unwind(struct session *session)
{
	const struct machine *machine = session->machine;
	struct os_task running;
	struct frame saved;
	struct error ignored;

	if (session->thread &&
	    !(inspect_running_task(machine, &running) &&
	      running.control_block == session->thread) &&
	    inspect_saved_frame(machine, session->thread, &saved, &ignored))
		return inspect_task_backtrace(machine, &saved, session->frames, MAX_FRAMES);
	session->thread = 0;
	return inspect_backtrace(machine, session->frames, MAX_FRAMES);
}

const struct frame *session_frame(struct session *session)
{
	struct frame *frames = session->frames;
	size_t hidden = 0;

	if (!session->frame_count) {
		session->frame_count = unwind(session);
		while (frames[hidden].inline_depth > session->position.inline_depth)
			hidden++;
		session->frame_count -= hidden;
		memmove(frames, frames + hidden, session->frame_count * sizeof(*frames));
		if (session->position.line.file)
			frames->line = session->position.line;
		session->selected = min_u64(session->selected, session->frame_count - 1);
	}
	return &frames[session->selected];
}

struct scope session_scope(struct session *session)
{
	const struct frame *frame = session_frame(session);

	return (struct scope){ .machine = session->machine,
			       .debugger = session->debugger,
			       .frame = frame,
			       .is_innermost = frame->kind == FRAME_INNERMOST,
			       .store = &session->values,
			       .err = session->err };
}

/* Returns where the next word may start, or NULL if a quote is left open. */
static char *unquote_word(char *word)
{
	char *from = word, quote = 0;

	for (; *from && (quote || !strchr(" \t", *from)); from++) {
		if (quote ? *from == quote : *from == '"' || *from == '\'')
			quote = (char)(quote ? 0 : *from);
		else
			*word++ = *from;
	}
	from += *from != '\0';
	*word = '\0';
	return quote ? NULL : from;
}

bool split_words(struct session *session, char *text, struct words *words)
{
	*words = (struct words){ 0 };
	for (text += strspn(text, " \t"); *text; text += strspn(text, " \t")) {
		if (words->count == MAX_WORDS)
			return fail(session->err, "There are too many arguments.");
		words->each[words->count++] = text;
		text = unquote_word(text);
		if (!text)
			return fail(session->err, "A quotation mark is not closed.");
	}
	return true;
}

bool parse_count(struct session *session, const char *text, uint64_t *count)
{
	struct scope scope;

	*count = 1;
	if (!*text)
		return true;
	scope = session_scope(session);
	return evaluate_number(&scope, text, count) &&
	       ((int64_t)*count > 0 || fail(session->err, "The count must be at least 1."));
}

bool parse_address(struct session *session, const char *text, uint32_t *address)
{
	struct scope scope = session_scope(session);

	return evaluate_address(&scope, text, address);
}

bool parse_path(struct session *session, char *text, const char *usage, const char **path)
{
	struct words words;

	*path = text;
	if (*text != '"' && *text != '\'')
		return *text || fail(session->err, "Usage: %s", usage);
	return split_words(session, text, &words) &&
	       (words.count == 1 || fail(session->err, "Usage: %s", usage));
}
