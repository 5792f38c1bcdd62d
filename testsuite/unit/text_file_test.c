/* Text as editors save it. */
#include "testsuite/unit/harness.h"

#include <stdlib.h>

#include "support/host/text_file.h"

/* The text, or the error. */
static void check_reading(const char *bytes, size_t size, const char *expected)
{
	FILE *file = fmemopen((void *)bytes, size, "r");
	struct error err;
	char *text = text_file_read_from(file, "t", "script", 16, &err);

	assert_string_equal(text ? text : err.message, expected);
	free(text);
	fclose(file);
}

#define READS(literal, expected) check_reading(literal, sizeof(literal) - 1, expected)

static void every_line_ends_in_a_newline(void **state)
{
	(void)state;
	READS("", "");
	READS("a\r\nb\rc\n\r\n\td", "a\nb\nc\n\n\td\n");
	READS("\xef\xbb\xbf", "");
	READS("\xef\xbb\xbfx\xe9\r", "x\xe9\n");
}

static void a_byte_order_mark_declares_the_encoding(void **state)
{
	(void)state;
	READS("\xff\xfex\0\r\0\n\0\xac\x20", "x\n\u20ac\n");
	READS("\xfe\xff\0\xe9\xd8\x3d\xde\x00", "\u00e9\U0001f600\n");
	READS("\xff\xfe\0\0x\0\0\0", "x\n");
	READS("\0\0\xfe\xff\0\0\0x", "x\n");
	READS("\xff\xfe", "");
}

#define NOT_TEXT "t is not a script: it is not a text file, or is UTF-16 without a byte-order mark"
#define NOT_UTF16 "t is not a script: its byte-order mark declares UTF-16, which it is not at byte "

static void no_encoding_is_guessed_and_no_damage_mended(void **state)
{
	(void)state;
	READS("x\0y\0", NOT_TEXT);
	READS("\0x\0y", NOT_TEXT);
	READS("\xfe\xff\0x\xdc\x00\0y", NOT_UTF16 "4");
	READS("\xff\xfex\0y\0z", NOT_UTF16 "6");
}

static void what_is_too_long_or_no_text_is_refused(void **state)
{
	(void)state;
	READS("sixteen of these", "sixteen of these\n");
	READS("seventeen of them", "t is not a script: it is over 16 bytes long");
	READS("\177ELF\0\0", NOT_TEXT);
	READS("\xff\xfex\0x\0x\0x\0x\0x\0x\0x\0", "t is not a script: it is over 16 bytes long");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_line_ends_in_a_newline),
		cmocka_unit_test(a_byte_order_mark_declares_the_encoding),
		cmocka_unit_test(no_encoding_is_guessed_and_no_damage_mended),
		cmocka_unit_test(what_is_too_long_or_no_text_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
