/* The expressions of --by and --where. */
#include <inttypes.h>

#include "testsuite/unit/seeded.h"
#include "tools/analysis/query/plan.h"

#include "testsuite/unit/harness.h"

/* NULL if it is refused. */
static struct query_plan *compile(const char *expression, struct error *err)
{
	struct query_plan *plan = calloc(1, sizeof(*plan));
	char *by;

	assert_non_null(plan);
	assert_true(asprintf(&by, "x=%s", expression) > 0);
	if (!plan_make(plan, &(struct query_request){ .by = by }, err)) {
		plan_free(plan);
		free(plan);
		plan = NULL;
	}
	free(by);
	return plan;
}

static void discard(struct query_plan *plan)
{
	plan_free(plan);
	free(plan);
}

static int64_t value_at(const struct query_plan *plan, int64_t address, int64_t cycle,
			struct validity *validity)
{
	int64_t values[KEY_COUNT] = {
		[KEY_ADDR] = address, [KEY_CYCLE] = cycle, [KEY_PADDR] = NO_VALUE
	};

	validity[AXIS_ADDRESS] = validity[AXIS_TIME] = UNLIMITED;
	return expr_value(plan->columns[0].node, values, validity);
}

static void operators_are_those_of_c(void **state)
{
	static const struct {
		const char *text;
		int64_t value;
	} cases[] = {
		{ "1 + 2 * 3 - 4", 3 },
		{ "(1 + 2) * 3", 9 },
		{ "10 - 3 - 2", 5 },
		{ "addr>>13&3", 2 },
		{ "1 << 4 + 1", 32 },
		{ "1 | 6 ^ 3 & 2", 5 },
		{ "-7 / 2", -3 },
		{ "-7 % 2", -1 },
		{ "~0 + !0 + !5", 0 },
		{ "0 || 2 && 3", 1 },
		{ "0 ? 1 : 0 ? 2 : 3", 3 },
		{ "(1 < 2) + (2 <= 2) + (3 > 3) + (3 >= 4) + (1 != 1) + (1 == 1)", 3 },
		{ "0o12 + 0X1f", 41 },
		{ "8M - 0x80_0000 + 2e3 + 0b11", 2003 },
		{ "\t0xffffffff\n+ 1\r\n", INT64_C(1) << 32 },
		{ "1 << 64", 0 },
		{ "-8 >> 100", -1 },
		{ "1 << -1", NO_VALUE },
		{ "1 / 0", NO_VALUE },
		{ "1 % 0 + 1", NO_VALUE },
		{ "(-0x7fffffffffffffff - 1) / -1", NO_VALUE },
		{ "0x7fffffffffffffff * 2", -2 },
		{ "paddr < 1 || paddr >= 1 || paddr == paddr || paddr", 0 },
		{ "paddr != 0", 1 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct validity validity[AXIS_COUNT];
		struct error err;
		struct query_plan *plan = compile(cases[i].text, &err);

		if (!plan || value_at(plan, 0xc123, 0, validity) != cases[i].value)
			fail_msg("%s is not %" PRId64, cases[i].text, cases[i].value);
		else
			discard(plan);
	}
}

static void expect_refusal(const char *text, const char *message)
{
	struct error err = { "" };

	if (compile(text, &err) || !strstr(err.message, message))
		fail_msg("'%.60s' gave '%s'", text, err.message);
}

static void mistakes_are_named(void **state)
{
	static const char *const cases[][2] = {
		{ "", "expected a key or a number at the end" },
		{ "addr +", "expected a key or a number at the end" },
		{ "(addr", "expected ')'" },
		{ "addr)", "at ')'" },
		{ "addr ? 1", "expected ':'" },
		{ "addr = 1", "expected == at '= 1'" },
		{ "adr", "the nearest are 'addr'" },
		{ "cycles > 1", "is a metric" },
		{ "0x", "a whole number" },
		{ "1.5", "a whole number" },
		{ "4q", "a whole number" },
		{ "99999999999999999999", "too large" },
		{ "addr & 3 == 0", "add parentheses" },
		{ "1 < addr < 9", "add parentheses" },
		{ "function", "== or !=" },
		{ "function < \"a\"", "== or !=" },
		{ "function == \"a", "a closing quote" },
		{ "function == \"a\\", "a closing quote" },
		{ "function == “a”", "straight quotes" },
		{ "\"a\" == addr", "only a key with names" },
		{ "task == a || cycle > 1", "cycle and task" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		expect_refusal(cases[i][0], cases[i][1]);
}

static void depth_and_length_are_bounded(void **state)
{
	static const char *const cases[][2] = {
		{ "(", "too deeply" },	  { "-", "too deeply" }, { "1?", "too deeply" },
		{ "1?1:", "too deeply" }, { "1+", "too many" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct bytes text = { 0 };

		for (uint32_t repeat = 0; repeat < 100000; repeat++)
			bytes_append(&text, cases[i][0], strlen(cases[i][0]));
		bytes_append(&text, "1", 2);
		expect_refusal((const char *)text.data, cases[i][1]);
		bytes_free(&text);
	}
}

static void write_random(FILE *out, struct seeded *random, uint32_t depth)
{
	static const char *const leaves[] = {
		"addr", "addr", "cycle", "0", "3", "8", "-5", "96", "500", "0x7fffffffffffff00"
	};
	static const char *const operators[] = { "+",  "-",  "*",  "/",	 "%",	    "<<", ">>",
						 "&",  "|",  "^",  "<",	 ">",	    "<=", ">=",
						 "==", "!=", "&&", "||", "? addr :" };

	if (!depth || seeded_one_in(random, 3)) {
		fputs(SEEDED_PICK(random, leaves), out);
		return;
	}
	fputc('(', out);
	write_random(out, random, depth - 1);
	fprintf(out, " %s ", SEEDED_PICK(random, operators));
	write_random(out, random, depth - 1);
	fputc(')', out);
}

/* Often an end of the reach, where mistakes would be. */
static int64_t move_within(struct seeded *random, int64_t value, struct validity validity)
{
	uint32_t down = (uint32_t)min_u64(validity.down, (uint64_t)value);
	uint32_t width = down + (uint32_t)min_u64(validity.up, 1000);

	return value - down +
	       (seeded_one_in(random, 2) ? seeded_below(random, 2) * width
					 : seeded_below(random, width + 1));
}

static void a_value_holds_throughout_its_validity(void **state)
{
	struct seeded random = { 1 };

	(void)state;
	for (uint32_t round = 0; round < 5000; round++) {
		char text[1024];
		FILE *out = fmemopen(text, sizeof(text), "w");
		struct validity validity[AXIS_COUNT], other[AXIS_COUNT];
		int64_t address = seeded_below(&random, 600), cycle = seeded_below(&random, 600);
		struct error err;
		struct query_plan *plan;
		int64_t value;

		assert_non_null(out);
		write_random(out, &random, 3);
		fclose(out);
		plan = compile(text, &err);
		assert_non_null(plan);
		value = value_at(plan, address, cycle, validity);
		for (uint32_t i = 0; i < 10; i++)
			if (value_at(plan, move_within(&random, address, validity[AXIS_ADDRESS]),
				     move_within(&random, cycle, validity[AXIS_TIME]),
				     other) != value)
				fail_msg("%s near %" PRId64 ", %" PRId64, text, address, cycle);
		discard(plan);
	}
}

/* Valid expressions with pieces of other syntax written over them. */
static void any_text_compiles_or_is_refused_in_one_line(void **state)
{
	static const char *const pieces[] = {
		"(",  ")",    "\"", "'",  "\\", "?",	  ":",	      ",",    "=",
		"\n", "\xff", "-",  "0x", "%s", "kind==", "object!=", "size", "99999999999999999999"
	};
	struct seeded random = { 2 };

	(void)state;
	for (uint32_t round = 0; round < 5000; round++) {
		char text[1024] = { 0 };
		FILE *out = fmemopen(text, sizeof(text) - 1, "w");
		struct validity validity[AXIS_COUNT];
		struct error err;
		struct query_plan *plan;

		assert_non_null(out);
		write_random(out, &random, 3);
		for (uint32_t i = seeded_below(&random, 3); i < 3; i++) {
			fseek(out, seeded_below(&random, (uint32_t)ftell(out) + 1), SEEK_SET);
			fputs(SEEDED_PICK(&random, pieces), out);
		}
		fclose(out);
		plan = compile(text, &err);
		if (plan) {
			value_at(plan, UINT32_MAX, INT64_MAX, validity);
			discard(plan);
		} else if (!err.message[0] || strchr(err.message, '\n')) {
			fail_msg("%s gives '%s'", text, err.message);
		}
	}
}

static void usual_expressions_validity_far(void **state)
{
	struct validity validity[AXIS_COUNT];
	struct error err;
	struct query_plan *plan = compile("cycle < 1000 ? addr - 0x2000 >> 13 & 3 : 0", &err);

	(void)state;
	assert_non_null(plan);
	assert_int_equal(value_at(plan, 0x4010, 10, validity), 1);
	assert_int_equal(validity[AXIS_ADDRESS].down, 0x10);
	assert_int_equal(validity[AXIS_ADDRESS].up, 0x1fef);
	assert_int_equal(validity[AXIS_TIME].up, 989);
	discard(plan);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operators_are_those_of_c),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(depth_and_length_are_bounded),
		cmocka_unit_test(a_value_holds_throughout_its_validity),
		cmocka_unit_test(any_text_compiles_or_is_refused_in_one_line),
		cmocka_unit_test(usual_expressions_validity_far),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
