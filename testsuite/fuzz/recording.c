/*
 * A byte that picks the report, one of `enum form`, and the decoded frames of a recording: the
 * context, five for each chunk, and the end. They are packed here, so that every checksum holds.
 */
#include "support/trace/format.h"
#include "support/trace/frame.h"
#include "testsuite/fuzz/target.h"
#include "tools/analysis/query/query.h"
#include "tools/analysis/reports/report.h"
#include "tools/analysis/whatif/place.h"
#include "tools/or1ksim/call_log_report.h"

enum form { WITH_IMAGE = 1, FIRST_VERSION = 2, AS_IT_IS = 4 /* the rest is the file itself */ };

static void put_word(struct bytes *file, uint32_t word)
{
	uint8_t bytes[4];

	store_le32(bytes, word);
	bytes_append(file, bytes, sizeof(bytes));
}

static void put_record(struct bytes *file, enum record_kind kind, struct cursor *input)
{
	struct bytes frames = { 0 };

	for (int i = 0; i < (kind == RECORD_CHUNK ? PART_COUNT : 1); i++)
		pack_next_frame(&frames, input);
	put_word(file, kind);
	put_word(file, (uint32_t)frames.size);
	put_word(file, record_check(kind, (uint32_t)frames.size));
	bytes_append(file, frames.data, frames.size);
	bytes_free(&frames);
}

static bool is_last_frame(struct cursor input)
{
	take_until(&input, FRAME_SEPARATOR);
	return !input.left;
}

static void write_recording(const struct fuzz_bench *bench, uint8_t form, struct cursor input)
{
	struct bytes file = { 0 };
	struct cursor image = { 0 };

	image.at = image_bytes(bench->subject, &image.left);
	bytes_append(&file, RECORDING_MAGIC, RECORDING_MAGIC_BYTES);
	put_word(&file, form & FIRST_VERSION ? 1 : RECORDING_VERSION);
	put_record(&file, RECORD_CONTEXT, &input);
	if (form & WITH_IMAGE)
		put_record(&file, RECORD_IMAGE, &image);
	while (input.left)
		put_record(&file, is_last_frame(input) ? RECORD_END : RECORD_CHUNK, &input);
	write_whole(INPUT_FILE, cursor_over(&file));
	bytes_free(&file);
}

static bool print_query(struct recording *recording, const char *by, FILE *out, struct error *err)
{
	const struct query_request request = { .by = by, .group_bits = 4 };
	struct query *query = query_create(&request, err);
	bool done;

	REQUIRE(query);
	done = query_read(query, recording, err) && query_print(query, FORMAT_JSON, out, err);
	query_destroy(query);
	return done;
}

static bool by_address(struct recording *recording, FILE *out, struct error *err)
{
	return print_query(recording, "address,kind", out, err);
}

static bool by_much(struct recording *recording, FILE *out, struct error *err)
{
	return print_query(recording, "function,object,context,interval", out, err);
}

static bool dump(struct recording *recording, FILE *out, struct error *err)
{
	struct report_request request = { .out = out, .view.range = { 0, 0x2101 } };

	return dump_report(&request, recording, err);
}

static bool place(struct recording *recording, FILE *out, struct error *err)
{
	return place_report(recording, &(struct rebuild_request){ "RAM", .format = FORMAT_CSV },
			    out, err);
}

static bool profile(struct recording *recording, FILE *out, struct error *err)
{
	struct report_request request = { .out = out, .format = FORMAT_CSV };

	return flat_report(&request, recording, err);
}

static bool page(struct recording *recording, FILE *out, struct error *err)
{
	struct report_request request = { .out = out, .reporter = recording->reporter };

	return html_report(&request, recording, err);
}

static bool (*const reports[])(struct recording *recording, FILE *out, struct error *err) = {
	by_address, by_much, dump, place, profile, page,
};

static bool run(const struct fuzz_bench *bench, struct cursor input)
{
	size_t report = take_byte(&input) % ARRAY_LENGTH(reports);
	uint8_t form = take_byte(&input);
	struct recording recording;
	struct error err = { "" };
	bool accepted;

	if (form & AS_IT_IS)
		write_whole(INPUT_FILE, input);
	else
		write_recording(bench, form, input);
	if (recording_open(&recording, INPUT_FILE, &bench->deaf, &err))
		accepted = reports[report](&recording, bench->nowhere, &err);
	else
		accepted = recording.is_call_log &&
			   call_log_report(&recording, report % 2, bench->nowhere, NULL, &err);
	recording_close(&recording);
	REQUIRE(accepted || err.message[0]);
	return accepted;
}

static void make_seeds(const struct fuzz_bench *bench, const struct seed_sink *sink)
{
	struct bytes file = read_whole(SUBJECT_RECORDING);
	struct cursor rest = cursor_over(&file);
	struct bytes seed = { 0 };

	(void)bench;
	bytes_append(&seed, (uint8_t[]){ 0, WITH_IMAGE }, 2);
	cursor_take(&rest, RECORDING_MAGIC_BYTES + sizeof(uint32_t));
	while (rest.left) {
		const uint8_t *head = cursor_take(&rest, RECORD_HEAD_BYTES);
		struct cursor frames = { .at = rest.at, .left = load_le32(head + 4) };

		cursor_take(&rest, frames.left);
		while (load_le32(head) != RECORD_IMAGE && unpack_next_frame(&seed, &frames))
			continue;
	}
	for (; seed.data[0] < ARRAY_LENGTH(reports); seed.data[0]++)
		sink->take(sink->self, &seed);
	bytes_free(&seed);
	bytes_free(&file);
}

const struct fuzz_target recording_target = { "recording", run, make_seeds };
