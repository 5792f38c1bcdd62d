#include "tools/check/findings_text.h"

#include <inttypes.h>
#include <string.h>

#include "support/base/text.h"
#include "tools/machine/inspect/names.h"

size_t backtrace_lines(struct image *image, const struct backtrace *backtrace,
		       struct frame lines[MAX_BACKTRACE_LINES])
{
	size_t count = 0;

	for (uint32_t i = 0; i < backtrace->depth; i++) {
		struct frame frame = { .registers.pc = backtrace->pcs[i],
				       .placed = backtrace->files[i] };

		frame.site = backtrace->pcs[i] - frame.placed.bias;
		if (!frame.placed.image)
			frame.placed.image = image;
		count += inspect_expand_frame(frame, lines + count, MAX_BACKTRACE_LINES - count);
	}
	return count;
}

void backtrace_print(FILE *out, struct image *image, const struct backtrace *backtrace)
{
	struct frame lines[MAX_BACKTRACE_LINES];
	size_t count = backtrace_lines(image, backtrace, lines);

	if (count && backtrace->label)
		fprintf(out, "  %s:\n", backtrace->label);
	for (size_t i = 0; i < count; i++) {
		fprintf(out, "    #%zu 0x%08" PRIx32 " in ", i, lines[i].registers.pc);
		text_put_plain(out, lines[i].function ? lines[i].function : "??");
		if (lines[i].line.file) {
			fputs(" at ", out);
			text_put_plain(out, inspect_file_name(&lines[i].line));
			fprintf(out, ":%" PRIu32, lines[i].line.line);
		}
		fputc('\n', out);
	}
}

static ssize_t write_to_output(void *output, const char *bytes, size_t size)
{
	output_write_plain(output, bytes, size, TEXT_LINES);
	return (ssize_t)size;
}

/* The error can be ignored here, since the output reports it again at its last flush. */
static int flush_output(void *output)
{
	struct error ignored;

	output_flush(output, &ignored);
	return 0;
}

FILE *findings_open_messages(const struct findings *findings)
{
	if (!findings->messages)
		return NULL;
	flush_output(findings->machine->setup.console.output);
	if (findings->clear_line && findings->clear_line(findings->terminal))
		output_print(findings->messages, "\n");
	return fopencookie(
		findings->messages, "w",
		(cookie_io_functions_t){ .write = write_to_output, .close = flush_output });
}

static void print_labelled(FILE *out, const char *label, const char *text)
{
	if (!text)
		return;
	fputs(label, out);
	text_put_plain(out, text);
	fputc('\n', out);
}

static void print_notes(FILE *out, const char *notes)
{
	while (notes && *notes) {
		size_t length = strcspn(notes, "\n");
		struct error line;

		error_set(&line, "%.*s", (int)length, notes);
		print_labelled(out, "  ", line.message);
		notes += length + (notes[length] != '\0');
	}
}

void finding_print_to(FILE *out, struct image *image, const char *heading,
		      const struct finding *finding)
{
	fprintf(out, "sim: %s: %s", heading, finding_name(finding->kind));
	print_labelled(out, ": ", finding->what);
	print_labelled(out, "  object: ", finding->object);
	print_labelled(out, "  task: ", finding->task);
	backtrace_print(out, image, &finding->where);
	for (size_t i = 0; i < RELATED_BACKTRACES; i++)
		backtrace_print(out, image, &finding->related[i]);
	print_notes(out, finding->notes);
}

void finding_print(const struct findings *findings, const struct kept_finding *kept)
{
	FILE *out = findings_open_messages(findings);

	if (!out)
		return;
	finding_print_to(out, findings->machine->setup.image, "error", &kept->finding);
	fclose(out);
}

static void write_backtrace(struct json *json, struct image *image,
			    const struct backtrace *backtrace)
{
	struct frame lines[MAX_BACKTRACE_LINES];
	size_t count = backtrace_lines(image, backtrace, lines);

	json_begin_array(json, "backtrace", JSON_HANGING);
	for (size_t i = 0; i < count; i++) {
		char pc[sizeof("0x12345678")];

		snprintf(pc, sizeof(pc), "0x%08" PRIx32, lines[i].registers.pc);
		json_begin_object(json, NULL, JSON_PADDED);
		json_string(json, "pc", pc);
		json_string(json, "function", lines[i].function);
		json_string(json, "file", inspect_file_name(&lines[i].line));
		json_unsigned(json, "line", lines[i].line.line);
		json_end(json);
	}
	json_end(json);
}

static void write_finding(struct json *json, struct image *image, const struct kept_finding *kept)
{
	const struct finding *finding = &kept->finding;

	json_begin_object(json, NULL, JSON_PADDED);
	json_string(json, "name", finding_name(finding->kind));
	json_unsigned(json, "cycle", kept->cycle);
	json_string(json, "message", finding->what);
	json_string(json, "object", finding->object);
	json_string(json, "task", finding->task);
	write_backtrace(json, image, &finding->where);
	json_begin_array(json, "related", JSON_INLINE);
	for (size_t i = 0; i < RELATED_BACKTRACES; i++) {
		if (!finding->related[i].depth)
			continue;
		json_begin_object(json, NULL, JSON_PADDED);
		write_backtrace(json, image, &finding->related[i]);
		json_string(json, "label", finding->related[i].label);
		json_end(json);
	}
	json_end(json);
	json_end(json);
}

void findings_write_json(const struct findings *findings, struct json *json)
{
	json_begin_array(json, "findings", findings->first ? JSON_INDENTED : JSON_INLINE);
	for (const struct kept_finding *at = findings->first; at; at = at->next)
		write_finding(json, findings->machine->setup.image, at);
	json_end(json);
}
