/* The reader of typed numbers. */
#include <string.h>

#include "support/base/bits.h"
#include "support/base/number.h"
#include "testsuite/unit/harness.h"

enum { TIME = NUMBER_PICOSECONDS, C_SIZE = NUMBER_SIZE | NUMBER_OCTAL };

static void whole_numbers_are_exact(void **state)
{
	static const struct {
		const char *text;
		uint32_t forms;
		int64_t value;
	} examples[] = {
		{ " -12 ", NUMBER_BARE, -12 },
		{ "0X80_0000UL", NUMBER_BARE, 0x800000 },
		{ "0x1e2", NUMBER_BARE, 0x1e2 },
		{ "0x1B", NUMBER_SIZE, 27 },
		{ "0b101", NUMBER_SIZE, 5 },
		{ "12 bytes", NUMBER_SIZE, 12 },
		{ "0o17", NUMBER_BARE, 15 },
		{ "2e9", NUMBER_BARE, 2000000000 },
		{ "2.5E+3", NUMBER_BARE, 2500 },
		{ "9.223372036854775807e18", NUMBER_BARE, INT64_MAX },
		{ "-9223372036854775808", NUMBER_BARE, INT64_MIN },
		{ "8M", NUMBER_SIZE, 8 << 20 },
		{ "1.5\u00a0KiB", NUMBER_SIZE, 1536 },
		{ "0.25k", NUMBER_SIZE, 256 },
		{ "0x10K", NUMBER_SIZE, 16 << 10 },
		{ "10\u00b5s", TIME, 10000000 },
		{ "10 \u03bcs", TIME, 10000000 },
		{ "10US", TIME, 10000000 },
		{ ".1ms", TIME, 100000000 },
		{ "2min", TIME, 120000000000000 },
		{ "010ns", TIME | NUMBER_OCTAL, 10000 },
		{ "33.3MHz", NUMBER_HERTZ, 33300000 },
		{ "5 cycles", NUMBER_CYCLES, 5 },
		{ "010", C_SIZE, 8 },
		{ "007", NUMBER_BARE, 7 },
		{ "08192", NUMBER_BARE, 8192 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(examples); i++) {
		int64_t value;

		if (!number_parse_integer(examples[i].text, examples[i].forms, INT64_MIN, INT64_MAX,
					  &value))
			fail_msg("refused: %s", examples[i].text);
		assert_int_equal(value, examples[i].value);
	}
}

static void what_is_not_understood_is_refused(void **state)
{
	static const char *const texts[] = {
		"",
		".",
		"-",
		"--1",
		"0x",
		"1e",
		"1e-1",
		"1e19",
		"1e99999999999",
		"1.5",
		"1.000",
		"1,000",
		"1 000",
		"1__0",
		"_1",
		"1_",
		"010",
		"0b12",
		"0o8",
		"8Q",
		"100b",
		"8MM",
		"8ms",
		"8MHz",
		"inf",
		"nan",
		"0x1p4",
		"9223372036854775808",
		"18446744073709551616",
		"0x4000000000000000G",
	};
	int64_t value;

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
		if (number_parse_integer(texts[i], NUMBER_SIZE, INT64_MIN, INT64_MAX, &value))
			fail_msg("accepted: %s", texts[i]);
	assert_false(number_parse_integer("08", C_SIZE, 0, 100, &value));
	assert_false(number_parse_integer("10", TIME, 0, 100, &value));
	assert_false(number_parse_integer("101", NUMBER_BARE, 0, 100, &value));
	assert_non_null(strstr(number_advice("010", NUMBER_BARE), "octal"));
	assert_non_null(strstr(number_advice("1M", NUMBER_BARE), "1e6"));
	assert_string_equal(number_advice("10", NUMBER_BARE), "");
}

static void a_scan_stops_where_the_number_does(void **state)
{
	struct number number;

	(void)state;
	assert_string_equal(number_scan("16bx", NUMBER_DIGITS, &number), "bx");
	assert_string_equal(number_scan("0x1e+2", NUMBER_BARE, &number), "+2");
	assert_string_equal(number_scan("8 M", NUMBER_SIZE | NUMBER_UNSPACED, &number), " M");
	assert_string_equal(number_scan("8%3", NUMBER_SIZE, &number), "%3");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whole_numbers_are_exact),
		cmocka_unit_test(what_is_not_understood_is_refused),
		cmocka_unit_test(a_scan_stops_where_the_number_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
