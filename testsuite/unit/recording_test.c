/* The recorder and the codec: what goes in comes out, and no file can hurt the reader. */
#include <stdio.h>

#include "support/trace/block.h"
#include "support/trace/metadata.h"
#include "support/trace/page_map.h"
#include "support/trace/reader.h"
#include "support/trace/version2/migration.h"
#include "testsuite/unit/harness.h"
#include "testsuite/unit/recording_script.h"
#include "tools/analysis/calls/profile.h"
#include "tools/analysis/reports/classic_views.h"

enum { FILE_HEAD_BYTES = RECORDING_MAGIC_BYTES + 4 };

struct reading {
	FILE *stream;
	struct reader *reader;
	uint32_t warnings;
	struct error err;
};

static void count_warning(void *self, const char *message)
{
	assert_non_null(strstr(message, "cut short"));
	((struct reading *)self)->warnings++;
}

static bool open_reading(struct reading *reading, const struct bytes *file)
{
	*reading = (struct reading){ .stream = fmemopen(file->data, file->size, "r") };
	assert_non_null(reading->stream);
	assert_int_equal(fseek(reading->stream, RECORDING_MAGIC_BYTES, SEEK_SET), 0);
	reading->reader =
		reader_open(reading->stream, "file",
			    &(struct reporter){ count_warning, reading, NULL }, &reading->err);
	return reading->reader != NULL;
}

static void close_reading(struct reading *reading)
{
	reader_close(reading->reader);
	fclose(reading->stream);
}

struct comparison {
	struct script script;
	bool with_addresses;
	uint32_t steps, chunks;
	struct page_map map; /* of all chunks so far */
};

static void expect_next(struct comparison *comparison, struct script_step *expected)
{
	do {
		script_next(&comparison->script, expected);
		comparison->steps++;
	} while (expected->event.kind == TRACE_MAP && !comparison->with_addresses);
}

static void compare_block(struct comparison *comparison, const struct chunk *chunk,
			  const struct chunk_step *step)
{
	struct trace_block block = chunk_block(chunk, step->variant);
	struct script_step expected;
	bool equal;

	expect_next(comparison, &expected);
	assert_int_equal(expected.event.kind, 0);
	equal = !memcmp(&block, &expected.block, offsetof(struct trace_block, charge_count) + 4) &&
		!memcmp(block.words, expected.block.words, block.insn_count * sizeof(uint32_t)) &&
		!memcmp(block.accesses, expected.block.accesses, block.insn_count) &&
		!memcmp(block.charges, expected.charges,
			block.charge_count * sizeof(struct charge));
	for (uint32_t i = 0; comparison->with_addresses && i < expected.address_count; i++)
		equal &= step_address(step, i) == expected.addresses[i];
	for (uint32_t i = 0; i < expected.value_count; i++)
		equal &= step_value(step, i) == expected.addresses[expected.address_count + i];
	assert_true(equal);
}

static bool compare_chunk(void *self, struct chunk *chunk, struct error *err)
{
	struct comparison *comparison = self;
	struct page_map *alone = calloc(1, sizeof(*alone));
	struct script_step expected;
	struct chunk_step step;
	struct trace_event event;

	(void)err;
	assert_non_null(alone);
	assert_int_equal(chunk->first_instruction, comparison->script.totals.instructions);
	assert_int_equal(chunk->first_cycle, totals_cycles(&comparison->script.totals));
	for (;;) {
		while (chunk_next_block(chunk, &step))
			compare_block(comparison, chunk, &step);
		if (!chunk_next_event(chunk, &event))
			break;
		page_map_apply(alone, &event);
		if (!page_map_apply(&comparison->map, &event))
			continue;
		expect_next(comparison, &expected);
		assert_memory_equal(&event, &expected.event,
				    sizeof(event.kind) + sizeof(event.values));
		assert_string_equal(event.text ? event.text : "none",
				    expected.event.text ? expected.event.text : "none");
	}
	assert_int_equal(memcmp(alone, &comparison->map, sizeof(*alone)), 0);
	free(alone);
	comparison->chunks++;
	return true;
}

/* Returns the number of chunks. */
static uint32_t check_file(const struct take *take, const struct bytes *file)
{
	struct comparison *comparison = calloc(1, sizeof(*comparison));
	struct reading reading;
	uint32_t chunks;

	assert_non_null(comparison);
	script_start(&comparison->script, take->seed, take->longest_block);
	comparison->with_addresses = take->kind == RECORDING_ACCESSES;
	assert_true(open_reading(&reading, file));
	assert_int_equal(reader_has_addresses(reading.reader), comparison->with_addresses);
	assert_true(reader_visit(reading.reader, true, compare_chunk, comparison, &reading.err));
	for (struct script_step rest; comparison->steps < take->steps; comparison->steps++) {
		script_next(&comparison->script, &rest);
		assert_true(rest.event.kind == TRACE_MAP && !comparison->with_addresses);
	}
	assert_int_equal(comparison->steps, take->steps);
	assert_memory_equal(reader_totals(reading.reader), &comparison->script.totals,
			    SIMULATED_TOTALS_SIZE);
	assert_int_equal(reading.warnings, 0);
	close_reading(&reading);
	chunks = comparison->chunks;
	free(comparison);
	return chunks;
}

/* Also: how the engine divides its work does not show in the file. */
static uint32_t check_round_trip(struct take take)
{
	struct bytes calm = script_record(&take);
	uint32_t chunks = check_file(&take, &calm);
	struct bytes restless;

	take.restless = true;
	restless = script_record(&take);
	assert_int_equal(calm.size, restless.size);
	assert_int_equal(memcmp(calm.data, restless.data, calm.size), 0);
	bytes_free(&calm);
	bytes_free(&restless);
	return chunks;
}

static void seeded_runs_come_back(void **state)
{
	static const uint32_t lengths[] = { 0, 1, 2, 9, 257, 1000, 20000 };

	(void)state;
	for (uint64_t seed = 0; seed < seeded_setting("RECORDING_SEEDS", 70); seed++)
		check_round_trip((struct take){
			.seed = seed,
			.steps = lengths[seed % ARRAY_LENGTH(lengths)],
			.longest_block = seed % 3 ? 8 : BLOCK_MAX_INSNS,
			.kind = seed % 5 ? RECORDING_ACCESSES : RECORDING_CONTROL_FLOW,
		});
}

static void chunks_end_by_size_and_by_count_and_stand_alone(void **state)
{
	(void)state;
	assert_true(check_round_trip((struct take){ 1, 1200000, BLOCK_MAX_INSNS, RECORDING_ACCESSES,
						    false }) > 1);
	assert_true(check_round_trip(
			    (struct take){ 2, 4300000, 1, RECORDING_CONTROL_FLOW, false }) > 1);
}

static const struct take short_take = { 5, 1200, 5, RECORDING_ACCESSES, false };

static void the_context_comes_back(void **state)
{
	struct bytes file = script_record(&short_take);
	const struct recording_context *context;
	struct reading reading;

	(void)state;
	assert_true(open_reading(&reading, &file));
	assert_true(reader_unpack_image(reading.reader, &reading.err));
	context = reader_context(reading.reader);
	assert_string_equal(context->configuration, script_context.configuration);
	assert_string_equal(context->timing_model, "mor1kx");
	assert_string_equal(context->image_name, "made-up.or32");
	assert_int_equal(context->clock_period_ps, script_context.clock_period_ps);
	assert_memory_equal(&context->icache, &script_context.icache, sizeof(context->icache));
	assert_memory_equal(&context->dcache, &script_context.dcache, sizeof(context->dcache));
	assert_memory_equal(&context->timing, &script_context.timing, sizeof(context->timing));
	assert_int_equal(context->region_count, 2);
	assert_string_equal(context->regions[0].name, "RAM");
	assert_string_equal(context->regions[1].name, "");
	for (size_t i = 0; i < 2; i++)
		assert_memory_equal(&context->regions[i].kind, &script_context.regions[i].kind,
				    sizeof(struct recorded_region) - sizeof(char *));
	assert_int_equal(context->image_size, script_context.image_size);
	assert_memory_equal(context->image, script_context.image, context->image_size);
	close_reading(&reading);
	bytes_free(&file);
}

/* Sums up everything in the chunk, and so touches it. */
static bool digest_chunk(void *self, struct chunk *chunk, struct error *err)
{
	uint64_t *digest = self;
	struct chunk_step step;
	struct trace_event event = { 0 };

	(void)err;
	do {
		*digest = *digest * 3 + event.values[1];
		while (chunk_next_block(chunk, &step)) {
			struct trace_block block = chunk_block(chunk, step.variant);
			struct totals totals = trace_block_totals(&block, 0, block.insn_count);

			*digest = *digest * 3 + totals_cycles(&totals) + block.words[0] + block.pc;
			for (uint32_t i = 0; i < step.code->access_count; i++)
				*digest = *digest * 3 + step_address(&step, i);
		}
	} while (chunk_next_event(chunk, &event));
	return true;
}

static bool digest_file(struct reading *reading, const struct bytes *file, uint64_t *digest)
{
	bool read;

	*digest = 0;
	read = open_reading(reading, file) && reader_unpack_image(reading->reader, &reading->err) &&
	       reader_visit(reading->reader, true, digest_chunk, digest, &reading->err);
	close_reading(reading);
	return read;
}

/* Where the first record of this kind starts. */
static size_t find_record(const struct bytes *file, enum record_kind kind)
{
	size_t at = FILE_HEAD_BYTES;

	while (load_le32(file->data + at) != kind)
		at += RECORD_HEAD_BYTES + load_le32(file->data + at + 4);
	return at;
}

static void a_file_cut_at_any_byte_reads_up_to_the_cut(void **state)
{
	struct bytes file = script_record(&short_take);
	struct reading reading;
	uint64_t whole;

	(void)state;
	assert_true(digest_file(&reading, &file, &whole));
	for (struct bytes cut = file; --cut.size >= RECORDING_MAGIC_BYTES;) {
		uint64_t digest;

		if (cut.size < find_record(&file, RECORD_IMAGE)) {
			assert_false(digest_file(&reading, &cut, &digest));
			assert_non_null(strstr(reading.err.message, "cut short"));
			continue;
		}
		assert_true(digest_file(&reading, &cut, &digest));
		assert_int_equal(reading.warnings, 1);
		assert_int_equal(digest, cut.size < find_record(&file, RECORD_END) ? 0 : whole);
	}
	bytes_free(&file);
}

/* A few bits of a zstd frame's header mean nothing. */
static void a_changed_byte_is_refused_or_harmless(void **state)
{
	struct bytes file = script_record(&short_take);
	struct reading reading;
	uint64_t whole;

	(void)state;
	assert_true(digest_file(&reading, &file, &whole));
	for (size_t i = RECORDING_MAGIC_BYTES; i < file.size; i++) {
		uint64_t digest;
		uint8_t bit = 1 << (i + 2) % 8; /* not the one that makes version 3 version 2 */

		file.data[i] ^= bit;
		if (digest_file(&reading, &file, &digest))
			assert_true(digest == whole && !reading.warnings);
		else
			assert_non_null(strstr(reading.err.message,
					       i < FILE_HEAD_BYTES ? "version" : "damaged"));
		file.data[i] ^= bit;
	}
	bytes_free(&file);
}

/* Repacks the chunk's record with some bytes of one part changed. */
static void spoil(struct seeded *random, struct frame_codec *codec, struct cursor record,
		  struct bytes *spoilt)
{
	uint32_t victim = seeded_below(random, PART_COUNT);
	struct bytes part = { 0 };

	spoilt->size = 0;
	for (uint32_t i = 0; i < PART_COUNT; i++) {
		assert_true(frame_unpack(codec, &record, &part, MAX_PART_BYTES));
		for (uint32_t n = i == victim ? 1 + seeded_below(random, 3) : 0; n; n--)
			part.data[seeded_below(random, (uint32_t)part.size)] =
				(uint8_t)(seeded_word(random) >> 8 * 3 >> seeded_below(random, 8));
		if (i == victim && seeded_one_in(random, 8))
			part.size = seeded_below(random, (uint32_t)part.size);
		frame_pack(codec, spoilt, part.data, part.size, FRAME_TRACE);
	}
	bytes_free(&part);
}

static void nonsense_with_good_checksums_is_survived(void **state)
{
	struct bytes file = script_record(&short_take);
	const uint8_t *head = file.data + find_record(&file, RECORD_CHUNK);
	struct cursor record = { head + RECORD_HEAD_BYTES, load_le32(head + 4), false };
	uint64_t rounds = 50 * seeded_setting("RECORDING_SEEDS", 70);
	struct seeded random = { 1 };
	struct frame_codec codec = { 0 };
	struct chunk_format format = version2_format();
	struct bytes spoilt = { 0 };
	uint64_t refused = 0;
	uint64_t digest = 0;

	(void)state;
	format.has_values = true;
	for (uint64_t round = 0; round < rounds; round++) {
		struct chunk chunk = { 0 };

		spoil(&random, &codec, record, &spoilt);
		if (chunk_parse(&chunk, &format, cursor_over(&spoilt), true))
			digest_chunk(&digest, &chunk, NULL);
		assert_false(chunk.out_of_memory);
		refused += chunk.damaged;
		chunk_free(&chunk);
	}
	assert_in_range(refused, rounds / 4, rounds - 1);
	frame_codec_free(&codec);
	bytes_free(&spoilt);
	bytes_free(&file);
}

static struct bytes insert(const struct bytes *file, size_t at, const void *data, size_t size)
{
	struct bytes longer = { 0 };

	bytes_append(&longer, file->data, at);
	bytes_append(&longer, data, size);
	bytes_append(&longer, file->data + at, file->size - at);
	return longer;
}

static void unknown_records_are_skipped(void **state)
{
	struct bytes file = script_record(&short_take);
	uint8_t record[RECORD_HEAD_BYTES + 3] = { 77, 0, 0, 0, 3 };

	(void)state;
	store_le32(record + 8, record_check(77, 3));
	for (enum record_kind kind = RECORD_CONTEXT; kind <= RECORD_END; kind++) {
		struct bytes longer =
			insert(&file, find_record(&file, kind), record, sizeof(record));

		check_file(&short_take, &longer);
		bytes_free(&longer);
	}
	bytes_free(&file);
}

static void a_chunk_out_of_place_is_refused(void **state)
{
	struct bytes file = script_record(&short_take);
	size_t start = find_record(&file, RECORD_CHUNK);
	size_t end = find_record(&file, RECORD_END);
	struct bytes doubled = insert(&file, end, file.data + start, end - start);
	struct reading reading;
	uint64_t digest;

	(void)state;
	assert_false(digest_file(&reading, &doubled, &digest));
	bytes_free(&doubled);
	bytes_free(&file);
}

static void ignore_warning(void *self, const char *message)
{
	(void)self;
	(void)message;
}

static void open_recording(struct recording *recording, struct reading *reading,
			   const struct bytes *file)
{
	assert_true(open_reading(reading, file));
	*recording = (struct recording){ .name = "file",
					 .reporter.warn = ignore_warning,
					 .reader = reading->reader };
}

static void counts_pass_32_bits(void **state)
{
	struct classic_view view = { .kind = VIEW_ACCESS,
				     .range = { 0, UINT32_MAX },
				     .group_bits = 8 };
	struct query_request request =
		view_as_histogram(&view, &(struct query_request){ .group_bits = view.group_bits });
	struct query *query;
	char text[64] = "";
	FILE *out = fmemopen(text, sizeof(text), "w");
	struct reading reading;
	struct recording recording;
	struct profile profile;
	struct bytes file = script_record_long_run(NULL);

	(void)state;
	open_recording(&recording, &reading, &file);
	query = query_create(&request, &reading.err);
	assert_true(query_read(query, &recording, &reading.err));
	assert_true(view_print(&view, query, &recording, out, &reading.err));
	query_destroy(query);
	assert_string_equal(text, "00000100: 4294967360\n");
	close_reading(&reading);

	open_recording(&recording, &reading, &file);
	assert_true(profile_prepare(&profile, &recording, 0, &reading.err));
	assert_true(profile_run(&profile, &reading.err));
	assert_int_equal(profile.totals.instructions, UINT64_C(4294967360));
	assert_int_equal(totals_cycles(&profile.rows[0].inclusive), UINT64_C(4294967360));
	profile_free(&profile);
	close_reading(&reading);
	fclose(out);
	bytes_free(&file);
}

static bool list_spaces(void *self, struct chunk *chunk, struct error *err)
{
	struct chunk_step step;
	struct trace_event event = { 0 };

	(void)err;
	do {
		if (event.kind == TRACE_SPACE)
			bytes_append(self, event.values, sizeof(uint32_t));
		while (chunk_next_block(chunk, &step))
			continue;
	} while (chunk_next_event(chunk, &event));
	return true;
}

static void the_address_space_is_found_in_tlb_miss_handlers(void **state)
{
	const uint32_t words[] = { 0x84000000, 0x84000000, 0x24000000 }; /* two loads, l.rfe */
	const uint8_t accesses[] = { 0x21, 0x21, 0 };
	const struct trace_block handler = { 0x900, 0x900, 0, 3, 0, words, accesses, NULL };
	const struct {
		uint32_t vector, eear, loads[3]; /* and l.rfe's value */
	} runs[] = {
		{ 0x900, 0x7f001234, { 0x5008, 0x461fc } },
		{ 0xa00,
		  0xc0000000,
		  { 0x46300, 0x8300 } }, /* the same space; only the first counts */
		{ 0x300, 0x01000000, { 0x2004, 0x2004 } }, /* no TLB miss */
		{ 0x900, 0x01000000, { 0x2008, 0x200c } }, /* no such load */
		{ 0, 0, { 0x2004, 0x2004 } },		   /* after l.rfe */
		{ 0xa00, 0x01000000, { 0xa004, 0 } },
	};
	const uint32_t expected[] = { 0x46000, 0xa000 };
	struct bytes spaces = { 0 };
	struct studio studio;
	struct reading reading;
	struct bytes file;

	(void)state;
	studio_open(&studio, RECORDING_CONTROL_FLOW, &script_context);
	for (size_t i = 0; i < ARRAY_LENGTH(runs); i++) {
		if (runs[i].vector)
			recorder_event(studio.recorder,
				       &(struct trace_event){
					       TRACE_EXCEPTION,
					       .values = { runs[i].vector, 0, runs[i].eear } });
		studio_play(&studio, recorder_define(studio.recorder, &handler), runs[i].loads, 3);
	}
	file = studio_close(&studio, &(struct totals){ 0 });
	assert_true(open_reading(&reading, &file));
	assert_true(reader_visit(reading.reader, false, list_spaces, &spaces, &reading.err));
	assert_int_equal(spaces.size, sizeof(expected));
	assert_memory_equal(spaces.data, expected, sizeof(expected));
	close_reading(&reading);
	bytes_free(&spaces);
	bytes_free(&file);
}

static void put_names(struct bytes *to, const char *names, size_t size, uint32_t count)
{
	bytes_put_number(to, count);
	bytes_append(to, names, size);
}

static void causes_and_counters_are_known_by_name(void **state)
{
	static const char causes[] = "idle\0issue\0later", counters[] = "later\0dmisses";
	static const uint8_t end[] = { 1, 2, 3, /* causes */ 2, 40, 50, /* counters */ 2, 60, 70 };
	struct totals totals,
		expected = { 1, 2, 3, .cycles = { [CAUSE_IDLE] = 40, [CAUSE_ISSUE] = 50 },
			     .event_counts[EVENT_COUNTER_DMISS] = 70 };
	struct bytes names = { 0 };
	struct charge_map map;
	struct cursor from;

	(void)state;
	put_names(&names, causes, sizeof(causes), 3);
	put_names(&names, counters, sizeof(counters), 2);
	from = cursor_over(&names);
	cost_names_decode(&from, &map);
	assert_false(from.failed);
	assert_string_equal(map.unknown_cause, "later");
	totals_decode(&(struct cursor){ end, sizeof(end), false }, &map, &totals);
	assert_memory_equal(&totals, &expected, sizeof(totals));
	bytes_free(&names);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(seeded_runs_come_back),
		cmocka_unit_test(chunks_end_by_size_and_by_count_and_stand_alone),
		cmocka_unit_test(the_context_comes_back),
		cmocka_unit_test(causes_and_counters_are_known_by_name),
		cmocka_unit_test(a_file_cut_at_any_byte_reads_up_to_the_cut),
		cmocka_unit_test(a_changed_byte_is_refused_or_harmless),
		cmocka_unit_test(nonsense_with_good_checksums_is_survived),
		cmocka_unit_test(unknown_records_are_skipped),
		cmocka_unit_test(a_chunk_out_of_place_is_refused),
		cmocka_unit_test(counts_pass_32_bits),
		cmocka_unit_test(the_address_space_is_found_in_tlb_miss_handlers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
