#include "tools/analysis/common/command.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "support/base/bytes_stream.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/common/text.h"

static void put_message(const char *program, const char *prefix, const char *message)
{
	fprintf(stderr, "%s: %s", program, prefix);
	text_put_plain(stderr, message);
	fputc('\n', stderr);
}

static void warn(void *program, const char *message)
{
	put_message(program, "warning: ", message);
}

struct reporter command_reporter(const char *program)
{
	return (struct reporter){ .warn = warn, .context = (void *)program };
}

bool command_reject_option(const char *program, int result, char *const *argv, struct error *err)
{
	const char *word = argv[optind - 1];
	char letter[] = { '-', (char)optopt, '\0' };

	if (result == ':')
		return fail(err, "%s needs a value; see '%s --help'", word, program);
	if (optopt > UCHAR_MAX)
		return fail(err, "%.*s takes no value; see '%s --help'", (int)strcspn(word, "="),
			    word, program);
	/* Within a bundle of letters, optind has not moved on yet. */
	if (optopt && !(strncmp(word, "--", 2) == 0 && strchr(word, '=')))
		word = letter;
	return fail(err, "unknown option %s; see '%s --help'", word, program);
}

bool command_add_files(const struct report_files *report, struct file_set *set, struct error *err)
{
	const struct file_use use = { "the report", FILE_REPLACED, FILE_TEXT };

	for (size_t i = 0; i < report->recording_count; i++)
		if (!file_set_add_input(set, report->recordings[i], "a recording", err))
			return false;
	for (size_t i = 0; i < report->image_count; i++)
		if (!file_set_add_input(set, report->images[i], "an image", err))
			return false;
	return file_set_add_standard_streams(set, err) &&
	       file_set_add(set, report->output, use, err) &&
	       replace_is_possible(report->output, err);
}

static bool write_bytes(const void *content, FILE *out, struct error *err)
{
	const struct bytes *bytes = content;

	(void)err;
	fwrite(bytes->data, 1, bytes->size, out);
	return true;
}

bool command_replace_file(const char *path, content_writer *write_content, const void *content,
			  struct error *err)
{
	struct bytes bytes = { 0 };
	FILE *stream = allocated(bytes_stream_open(&bytes));
	bool done = write_content(content, stream, err);

	check_allocation(bytes_stream_close(stream, &bytes));
	done = done && replace_file(path, write_bytes, &bytes, err);
	bytes_free(&bytes);
	return done;
}

int command_status(const char *program, bool succeeded, const struct error *err)
{
	if (succeeded)
		return 0;
	put_message(program, "", err->message);
	return STATUS_BAD_INPUT;
}
