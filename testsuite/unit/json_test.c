#include "support/base/json.h"

#include "support/base/bits.h"
#include "support/base/bytes.h"
#include "testsuite/unit/harness.h"

static void append(void *written, const char *text, size_t size)
{
	bytes_append(written, text, size);
}

static void expect_written(struct bytes *written, const char *expected)
{
	bytes_append(written, "", 1);
	assert_string_equal((const char *)written->data, expected);
	bytes_free(written);
}

static void each_layout_has_its_white_space(void **state)
{
	static const char *const expected[] = {
		[JSON_COMPACT] = "{\"a\":1,\"b\":[-2,null]}\n",
		[JSON_COMPACT_LINES] = "{\"a\":1,\n\"b\":[-2,\nnull]}\n",
		[JSON_LINES] = "{\n\"a\":1,\n\"b\":[\n-2,\nnull\n]\n}\n",
		[JSON_INLINE] = "{\"a\": 1, \"b\": [-2, null]}\n",
		[JSON_PADDED] = "{ \"a\": 1, \"b\": [ -2, null ] }\n",
		[JSON_INDENTED] = "{\n  \"a\": 1,\n  \"b\": [\n    -2,\n    null\n  ]\n}\n",
		[JSON_HANGING] = "{\n  \"a\": 1,\n  \"b\": [\n    -2,\n    null ] }\n",
	};

	(void)state;
	for (uint32_t layout = 0; layout < ARRAY_LENGTH(expected); layout++) {
		struct bytes written = { 0 };
		struct json json = { .sink = append, .self = &written };

		json_begin_object(&json, NULL, layout);
		json_unsigned(&json, "a", 1);
		json_begin_array(&json, "b", layout);
		json_signed(&json, NULL, -2);
		json_string(&json, NULL, NULL);
		json_end(&json);
		json_end(&json);
		expect_written(&written, expected[layout]);
	}
}

static void only_indented_containers_add_to_the_indent(void **state)
{
	struct bytes written = { 0 };
	struct json json = { .sink = append, .self = &written };

	(void)state;
	json_begin_array(&json, NULL, JSON_INDENTED);
	json_begin_object(&json, NULL, JSON_PADDED);
	json_begin_array(&json, "full", JSON_HANGING);
	json_number(&json, NULL, "%.2f", 0.5);
	json_unsigned(&json, NULL, UINT64_MAX);
	json_end(&json);
	json_begin_array(&json, "empty", JSON_INLINE);
	json_end(&json);
	json_end(&json);
	json_end(&json);
	expect_written(&written, "[\n  { \"full\": [\n    0.50,\n    18446744073709551615 ], "
				 "\"empty\": [] }\n]\n");
}

static void any_bytes_make_a_valid_string(void **state)
{
	struct bytes written = { 0 };
	struct json json = { .sink = append, .self = &written };

	(void)state;
	json_string(&json, NULL, "a\"\\\n\x7f\xc2\x9b<\xc3\xa9\xff\xe2\x82");
	expect_written(&written,
		       "\"a\\\"\\\\\\u000a\\u007f\\u009b<\xc3\xa9\\ufffd\\ufffd\\ufffd\"");
}

static void within_html_no_key_or_string_ends_the_script(void **state)
{
	struct bytes written = { 0 };
	struct json json = { .sink = append, .self = &written, .in_html = true };

	(void)state;
	json_begin_object(&json, NULL, JSON_COMPACT);
	json_string(&json, "<!--", "</script>");
	json_end(&json);
	expect_written(&written, "{\"\\u003c!--\":\"\\u003c/script>\"}\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_layout_has_its_white_space),
		cmocka_unit_test(only_indented_containers_add_to_the_indent),
		cmocka_unit_test(any_bytes_make_a_valid_string),
		cmocka_unit_test(within_html_no_key_or_string_ends_the_script),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
