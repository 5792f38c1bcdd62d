#include "tools/analysis/reports/report.h"

#include "support/base/bytes_stream.h"
#include "support/host/file_set.h"
#include "support/host/replace.h"
#include "tools/analysis/common/alloc.h"

bool report_open(const struct report_request *request, const char *path,
		 struct recording *recording, struct error *err)
{
	const struct report_host *host = request->host;
	bool opened = host->open ? recording_open_stream(recording, host->open(host->self, path),
							 path, &request->reporter, err)
				 : recording_open(recording, path, &request->reporter, err);

	recording->sysroot = request->sysroot;
	recording->further_images = request->images;
	recording->further_image_count = request->image_count;
	return opened;
}

bool report_print_table(const struct report_request *request, struct table *table,
			struct error *err)
{
	if (!table_sort(table, request->query.sort, err))
		return false;
	table_keep(table, request->top);
	return table_print(table, request->format, request->out, err);
}

/* Finds out before a long replay whether the output may and can be written. */
static bool reserve_output(const struct report_request *request, const char *path,
			   struct file_set *files, struct error *err)
{
	const struct file_use use = { "the report", FILE_REPLACED, FILE_TEXT };
	const char *compared = command_line_option(&request->line, "compare")->value;

	for (size_t i = 0; i < request->recording_count; i++)
		if (!file_set_add_input(files, request->recordings[i], "a recording", err))
			return false;
	for (size_t i = 0; i < request->image_count; i++)
		if (!file_set_add_input(files, request->images[i], "an image", err))
			return false;
	return file_set_add_input(files, compared, "a recording", err) &&
	       file_set_add_standard_streams(files, err) && file_set_add(files, path, use, err) &&
	       replace_is_possible(path, err);
}

/* An error in the names replaces the report's own, which it may have caused. */
static bool make_checked(report_maker *make, struct report_request *request,
			 struct recording *recording, struct error *err)
{
	bool done = make(request, recording, err);

	return recording_check_names(recording, err) && done;
}

/* The report is made in memory first, so that an exit for lack of memory leaves no part of it. */
bool report_make_into(const char *path, report_maker *make, struct report_request *request,
		      struct recording *recording, struct error *err)
{
	struct file_set files = { 0 };
	struct bytes text = { 0 };
	bool done;

	if (!path || strcmp(path, "-") == 0)
		return make_checked(make, request, recording, err);
	request->out = allocated(bytes_stream_open(&text));
	done = reserve_output(request, path, &files, err) &&
	       make_checked(make, request, recording, err);
	check_allocation(bytes_stream_close(request->out, &text));
	request->out = request->host->out;
	done = done && replace_file(path, replace_with_bytes, &text, err);
	bytes_free(&text);
	file_set_close(&files);
	return done;
}
