/* The configuration's grammar, values, messages and overrides, with the tables of sim. */
#include "testsuite/unit/harness.h"

#include "cpu/timing/model.h"
#include "support/config/config.h"
#include "testsuite/unit/seeded.h"
#include "testsuite/unit/warnings.h"
#include "tools/machine/processor.h"
#include "tools/machine/sections.h"

struct parsed {
	struct config config;
	struct warnings warnings;
	struct error err;
};

struct example {
	const char *text, *message;
};

static bool parse(struct parsed *parsed, const char *text)
{
	*parsed = (struct parsed){ .config.reporter = warnings_reporter(&parsed->warnings) };
	assert_true(define_sections(&parsed->config, &parsed->err));
	return config_parse(&parsed->config, text, "t.cfg", &parsed->err);
}

static const struct section *nth(const struct parsed *parsed, const char *name, size_t index)
{
	const struct section *section = config_section(&parsed->config, name);

	assert_true(index < config_count(&parsed->config, name));
	while (index--)
		section = section_next_of_type(section);
	return section;
}

static void every_spelling_means_the_same(void **state)
{
	static const char *const spellings[] = {
		"section memory\n name = \"RAM\"\n size = 0x800000UL\n delayr = 2\nend\n",
		("/* was /* 4M\n see boards/*.cfg */ "
		 "section memory name RAM size 8_192 KiB delayr 2 end"),
		"section memory name RAM size 8388608 delayr 2 end",
		"\ufeffsection memory\r\n\tname\t=\t\"RAM\"\r\n\tsize=8M\r\n\tdelayr=2\r\nend\r\n",
		"section memory\r name = RAM # one\r size = 8M\r delayr = 2\rend",
		"SECTION Memory NAME = 'RAM' Size = 0X80_0000 DELAYR = +2 End",
		"section memory\n name = \"RAM\";\n size = 8 MiB;\n delayr = 0b10 ;\nend;",
		"section memory name=RAM;size=8192k;delayr=02; end",
		"section memory\n name = RAM,\n size = 8MB,\n delayr = 2,\nend",
		"# size = 1\nsection memory // size = 2\n name=RAM size=8M#3\n delayr=2//4\nend#",
		"/*x*/section/**/memory name/*a*/=/*b*/RAM/*c*/size 8M/* \" */ delayr 2 end/**/",
		"section memory name = \"\" name\n=\nRAM size\n\"8M\" delayr = 9 delayr = 2 end",
		"section \"memory\" name = \u201cRAM\u201d size\u00a0=\u00a08M delayr = 2 end",
	};
	struct parsed parsed;

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++) {
		if (!parse(&parsed, spellings[i]))
			fail_msg("%s: %s", spellings[i], parsed.err.message);
		assert_string_equal(parsed.warnings.text, "");
		assert_string_equal(config_to_text(&parsed.config),
				    "section memory\n  name = \"RAM\"\n  size = 0x00800000\n  "
				    "delayr = 2\nend\n");
		config_free(&parsed.config);
	}
}

static void text_with_quotes_reads_back(void **state)
{
	struct parsed parsed;

	(void)state;
	assert_true(parse(&parsed, "section memory name = Al's\"RAM\" end"));
	assert_contains(config_to_text(&parsed.config), "name = \u201cAl's\"RAM\"\u201d\n");
	config_free(&parsed.config);
	assert_false(parse(&parsed, "section memory name = a'\"\u201d\u2019 end"));
	assert_contains(parsed.err.message, "all four kinds of quote");
	config_free(&parsed.config);
}

static void flags_durations_and_paths_are_read(void **state)
{
	struct parsed parsed;

	(void)state;
	assert_true(parse(&parsed, "section sim clkcycle = 2.5 ns verbose = TRUE profile = off\n"
				   "mprofile = 7 prof_fn = a//b#c=d end\n"
				   "section uart channel = fd:3,4 16550 = yes end"));
	assert_int_equal(section_number(nth(&parsed, "sim", 0), "clkcycle"), 2500);
	assert_int_equal(section_number(nth(&parsed, "sim", 0), "verbose"), 1);
	assert_int_equal(section_number(nth(&parsed, "sim", 0), "profile"), 0);
	assert_int_equal(section_number(nth(&parsed, "sim", 0), "mprofile"), 1);
	assert_string_equal(section_text(nth(&parsed, "sim", 0), "prof_file", ""), "a//b#c=d");
	assert_string_equal(section_text(nth(&parsed, "uart", 0), "channel", ""), "fd:3,4");
	assert_true(section_flag(nth(&parsed, "uart", 0), "16550"));
	config_free(&parsed.config);
}

static void impossible_values_are_refused_with_their_line(void **state)
{
	static const struct example examples[] = {
		{ "section ic\n\n nsets = 3 end", "t.cfg:3: ic.nsets cannot be \"3\"; it must be "
						  "1, 2, 4, 8, 16, 32, 64, 128, 256" },
		{ "/*\n\n*/ section dc\r\n blocksize = 1 end", "t.cfg:4: dc.blocksize" },
		{ "section dc blocksize = 64 end", "it must be 16 or 32" },
		{ "section dmmu nways = 5 end", "from 1 to 4" },
		{ "section immu pagesize = 4096 end", "it must be 8192" },
		{ "section memory size = 5G end", "to 0x100000000" },
		{ "section memory size = 8Q end", "\"8Q\"" },
		{ "section memory size = 1.3K end", "\"1.3K\"" },
		{ "section memory size = 8 megs end", "\"8 megs\"" },
		{ "section memory\n size = 8 Mbytes\n delayr = 1 end", "\"8 Mbytes\"" },
		{ "section memory delayr = 10 ns end", "\"10 ns\"" },
		{ "section memory name = \"a\nsize = 4 \" end",
		  "t.cfg:1: this string has no closing" },
		{ "\nsection memory /* RAM\n size = 4 /* bytes */ end",
		  "t.cfg:2: this comment has no closing" },
		{ "section memory size = 8,388,608 end", "\"8,388,608\"" },
		{ "section memory size = 8 388 608 end", "\"8 388\"" },
		{ "section memory size = 8 * 1024 end", "\"8 *\"" },
		{ "section memory size = 99999999999999999999 end", "memory.size" },
		{ "section memory size = 0x7fffffffffffffffG end", "memory.size" },
		{ "section memory baseaddr = 00800000 end", "memory.baseaddr" },
		{ "section memory baseaddr = f0000000 end", "memory.baseaddr" },
		{ "section memory baseaddr = -4 end", "memory.baseaddr" },
		{ "section cpu timing = fast end", "off, flat, mor1kx or or1200" },
		{ "section cpu hardfloat = maybe end", "0 or 1" },
		{ "section uart irq = 32 end", "from 0 to 31" },
		{ "section uart enabled = 0 irq = 32 enabled = 1 end", "from 0 to 31" },
		{ "section uart device 0 irq = 32 enddevice device 1 enabled = 0 end", "to 31" },
		{ "section memory delayr = slow end", "memory.delayr" },
		{ "section memory\n name =\n size = 4\nend", "t.cfg:2: memory.name has no value" },
		{ "section memory size = end", "has no value" },
		{ "section memory size", "has no value" },
		{ "section sim\n/* open\n\nend", "t.cfg:2: this comment has no closing" },
		{ "\nsection memory name = \"open\nend", "t.cfg:2: this string has no closing" },
		{ "\n\nsection", "t.cfg:3: this section has no name" },
	};
	struct parsed parsed;

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(examples); i++) {
		if (parse(&parsed, examples[i].text))
			fail_msg("accepted: %s", examples[i].text);
		assert_contains(parsed.err.message, examples[i].message);
		config_free(&parsed.config);
	}
}

/* Each mistake costs one warning, and what follows it is still read. */
static void mistakes_warn_and_spare_what_follows(void **state)
{
	static const struct example examples[] = {
		{ "/* a\n long\n comment */\nsection ic\n nsest = 4\nend",
		  "t.cfg:5: unknown key \"nsest\" in section ic (the nearest is \"nsets\")" },
		{ "section ic hardfloat = 1 end", "section cpu has such a key" },
		{ "section memroy\n size = 4\nend", "the nearest is \"memory\"" },
		{ "section icache\n nsets = 4\n", "the nearest is \"ic\"" },
		{ "Bob's \"board\n", "t.cfg:1: stray text \"Bob's\" outside any section" },
		{ "section ic\n it's the end /* of\n it */\nend", "t.cfg:2: unknown key \"it's\"" },
		{ "section ic\n ; nsets = 3\nend", "t.cfg:2: stray text \";\"" },
		{ "section ic\n -- nsets = 3\nend", "t.cfg:2: stray text \"--\"" },
		{ "section ic nsets = 4", "has no \"end\"; it ends at the next one" },
		{ "section dc nsets = 3 blocksize = 1 enabled = 0 end",
		  "the section is turned off" },
		{ "section memory delayr = 010 end", "octal, so memory.delayr is 8" },
		{ "section ic end section ic end", "starts again from the defaults" },
		{ "section cpu ver = 0x1200 end", "from an early or1ksim" },
		{ "section ethernet rtx_type = 0 end", "it means file" },
	};
	struct parsed parsed;
	char text[256];

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(examples); i++) {
		snprintf(text, sizeof(text), "%s\nsection pm enabled = 1 end", examples[i].text);
		assert_true(parse(&parsed, text));
		assert_contains(parsed.warnings.text, examples[i].message);
		assert_int_equal(parsed.warnings.count, 1);
		assert_true(section_is_enabled(nth(&parsed, "pm", 0)));
		config_free(&parsed.config);
	}
}

static void no_bad_value_becomes_a_default_or_a_part_of_itself(void **state)
{
	static const struct {
		const char *section, *key, *value;
	} examples[] = {
		{ "cpu", "ver", "0x1234" },
		{ "cpu", "upr", "-1" },
		{ "cpu", "sbuf_len", "65537" },
		{ "sim", "debug", "10" },
		{ "sim", "clkcycle", "10" },
		{ "sim", "clkcycle", "0ns" },
		{ "sim", "clkcycle", "0MHz" },
		{ "sim", "clkcycle", "50M" },
		{ "memory", "delayr", "65536" },
		{ "memory", "delayr", "-1" },
		{ "memory", "pattern", "0xdeadbeef" },
		{ "memory", "type", "zeros" },
		{ "ic", "ustates", "1" },
		{ "debug", "rsp_port", "66666" },
		{ "ethernet", "rtx_type", "slrip" },
		{ "ata", "heads", "255" },
		{ "mc", "index", "8" },
	};
	struct parsed parsed;
	char text[128];

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(examples); i++) {
		const char *section = examples[i].section, *key = examples[i].key;

		snprintf(text, sizeof(text), "section %s %s %s end", section, key,
			 examples[i].value);
		assert_false(parse(&parsed, text));
		assert_contains(parsed.err.message, "; it must be ");
		snprintf(text, sizeof(text), "%s.%s=%s", section, key, examples[i].value);
		assert_false(config_override(&parsed.config, text, "--set", &parsed.err));
		config_free(&parsed.config);
	}
}

static void a_clock_is_a_period_or_a_frequency(void **state)
{
	static const char *const spellings[] = { "50MHz",	"50 mhz", "0.05GHz",
						 "50_000 kHz",	"20ns",	  "0.02\u00b5s",
						 "0.02 \u03bcs" };
	struct parsed parsed;
	char text[128];

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++) {
		snprintf(text, sizeof(text), "section sim clkcycle = %s end", spellings[i]);
		assert_true(parse(&parsed, text));
		assert_string_equal(parsed.warnings.text, "");
		assert_int_equal(section_number(nth(&parsed, "sim", 0), "clkcycle"), 20000);
		config_free(&parsed.config);
	}
}

static void device_blocks_end_where_they_say(void **state)
{
	struct parsed parsed;

	(void)state;
	assert_true(parse(&parsed, "section ata enabled = 0 device 0 type = 1 enddevice end\n"
				   "section memory delayr = 3\n"
				   " device 0 size = 4k enddevice\n"
				   " device 1 baseaddr = 1M delayr = 5 enddevice\nend"));
	assert_string_equal(parsed.warnings.text, "");
	assert_int_equal(config_count(&parsed.config, "ata"), 1);
	assert_int_equal(config_count(&parsed.config, "memory"), 2);
	assert_int_equal(section_number(nth(&parsed, "memory", 0), "size"), 4096);
	assert_int_equal(section_number(nth(&parsed, "memory", 0), "delayr"), 3);
	assert_int_equal(section_number(nth(&parsed, "memory", 1), "size"), 1024);
	assert_int_equal(section_number(nth(&parsed, "memory", 1), "delayr"), 5);
	config_free(&parsed.config);
}

static void repeated_sections_accumulate_replace_or_add(void **state)
{
	struct parsed parsed;

	(void)state;
	assert_true(parse(&parsed, "section dc nsets = 4 end section dc nways = 2 end\n"
				   "section ic nsets = 4 end section ic nways = 2 end\n"
				   "section uart end section uart end"));
	assert_int_equal(section_number(nth(&parsed, "dc", 0), "nsets"), 4);
	assert_int_equal(section_number(nth(&parsed, "ic", 0), "nsets"), 1);
	assert_int_equal(config_count(&parsed.config, "uart"), 2);
	config_free(&parsed.config);
}

static bool override(struct parsed *parsed, const char *assignment)
{
	return config_override(&parsed->config, assignment, "--set", &parsed->err);
}

static void overrides_reach_all_one_or_a_new_section(void **state)
{
	struct parsed parsed;

	(void)state;
	assert_true(parse(&parsed, "section memory end section memory end"));
	assert_true(override(&parsed, "memory.delayw=4"));
	assert_true(override(&parsed, "memory[1].delayr=3"));
	assert_true(override(&parsed, "Memory[2].Name = \"a.b=c [d]\""));
	assert_true(override(&parsed, "uart.irq=3"));
	assert_true(override(&parsed, "debug.rsp_enabled=0"));
	assert_int_equal(section_number(nth(&parsed, "memory", 0), "delayw"), 4);
	assert_int_equal(section_number(nth(&parsed, "memory", 1), "delayw"), 4);
	assert_int_equal(section_number(nth(&parsed, "memory", 0), "delayr"), 1);
	assert_int_equal(section_number(nth(&parsed, "memory", 1), "delayr"), 3);
	assert_string_equal(section_text(nth(&parsed, "memory", 2), "name", ""), "a.b=c [d]");
	assert_int_equal(section_number(nth(&parsed, "uart", 0), "irq"), 3);
	config_free(&parsed.config);
}

static void bad_overrides_are_refused(void **state)
{
	static const struct example examples[] = {
		{ "ic.nset=4", "the nearest is \"nsets\"" },
		{ "uatr.irq=1", "the nearest is \"uart\"" },
		{ "ic.nsets=3", "a power of two" },
		{ "ic.nsets=", "cannot be \"\"" },
		{ "ic.nsets", "SECTION.KEY=VALUE" },
		{ "nsets=4", "SECTION.KEY=VALUE" },
		{ "uart[-1].irq=1", "SECTION[INDEX]" },
		{ "uart[0.irq=1", "SECTION[INDEX]" },
		{ "uart[1].irq=1", "the next one to add is uart[0]" },
		{ "cpu[1].ver=1", "only one cpu" },
	};
	struct parsed parsed;

	(void)state;
	assert_true(parse(&parsed, ""));
	for (size_t i = 0; i < ARRAY_LENGTH(examples); i++) {
		assert_false(override(&parsed, examples[i].text));
		assert_contains(parsed.err.message, examples[i].message);
	}
	config_free(&parsed.config);
}

static struct cpu_config processor_of(const char *text)
{
	struct parsed parsed;
	struct cpu_config cpu;

	assert_true(parse(&parsed, text));
	assert_true(configure_processor(&parsed.config, &cpu, &parsed.err));
	config_free(&parsed.config);
	return cpu;
}

static void processor_keys_and_their_defaults(void **state)
{
	struct cpu_config cpu = processor_of("");

	(void)state;
	assert_int_equal(cpu.timing.model, MODEL_FLAT);
	assert_int_equal(cpu.timing.store_buffer_entries, 0);
	assert_false(cpu.single_precision || cpu.double_precision || cpu.has_evbar);
	cpu = processor_of("section cpu timing = mor1kx hardfloat = 1 cfgr = 0x1022 end");
	assert_int_equal(cpu.timing.store_buffer_entries, 256);
	assert_true(cpu.single_precision && cpu.double_precision && cpu.has_evbar);
	assert_int_equal(cpu.shadow_files, 2);
	cpu = processor_of(
		"section cpu timing = mor1kx sbuf_len = 0 hardfloat = 1 doublefloat = 0\n"
		"evbar = 0 predictor = gshare ver = 1 cfg = 2 rev = 3 end\n"
		"section dc store_missdelay = 7 end section dmmu hardware_refill = 1 end");
	assert_int_equal(cpu.timing.store_buffer_entries, 0);
	assert_true(cpu.single_precision && !cpu.double_precision && cpu.has_evbar);
	assert_int_equal(cpu.timing.predictor, PREDICTOR_GSHARE);
	assert_int_equal(cpu.vr, 0x01020003);
	assert_int_equal(cpu.timing.dcache.store_miss_delay, 7);
	assert_true(cpu.dmmu.hardware_refill && !cpu.immu.hardware_refill);
}

/* Whatever is accepted must read back from its own text as the same configuration. */
static void random_words_are_read_or_refused(void **state)
{
	static const char *const words[] = {
		"section memory ",
		"section ic ",
		"section ata ",
		"section ",
		"end ",
		"device ",
		"enddevice ",
		"size ",
		"size=4 ",
		"name ",
		"name=x ",
		"nsets 2 ",
		"= ",
		"8",
		"M ",
		"\"a b\"",
		"/*",
		"*/",
		"#",
		";",
		",",
		"\n",
		"\r",
		"\xc2",
	};
	struct seeded random = { 1 };
	struct parsed first;
	struct parsed second;
	unsigned accepted = 0;

	(void)state;
	for (int round = 0; round < 3000; round++) {
		char text[512] = "";

		for (uint32_t count = seeded_below(&random, 24); count; count--)
			strncat(text, SEEDED_PICK(&random, words), 16);
		if (parse(&first, text)) {
			accepted++;
			assert_true(parse(&second, config_to_text(&first.config)));
			assert_string_equal(config_to_text(&second.config),
					    config_to_text(&first.config));
			config_free(&second.config);
		} else {
			assert_contains(first.err.message, "t.cfg:");
		}
		config_free(&first.config);
	}
	assert_in_range(accepted, 300, 2700);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_spelling_means_the_same),
		cmocka_unit_test(text_with_quotes_reads_back),
		cmocka_unit_test(flags_durations_and_paths_are_read),
		cmocka_unit_test(impossible_values_are_refused_with_their_line),
		cmocka_unit_test(mistakes_warn_and_spare_what_follows),
		cmocka_unit_test(no_bad_value_becomes_a_default_or_a_part_of_itself),
		cmocka_unit_test(a_clock_is_a_period_or_a_frequency),
		cmocka_unit_test(device_blocks_end_where_they_say),
		cmocka_unit_test(repeated_sections_accumulate_replace_or_add),
		cmocka_unit_test(overrides_reach_all_one_or_a_new_section),
		cmocka_unit_test(bad_overrides_are_refused),
		cmocka_unit_test(processor_keys_and_their_defaults),
		cmocka_unit_test(random_words_are_read_or_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
