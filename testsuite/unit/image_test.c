/* Images are made with the cross toolchain, in a temporary folder, and then bent as needed. */
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/base/bits.h"
#include "support/image/image.h"
#include "testsuite/unit/harness.h"
#include "testsuite/unit/seeded.h"

/* Linked as a kernel is, at a virtual address. Each line of code is one line of this text. */
static const char program[] = "	.global _start, work, buffer\n"
			      "_start: l.nop 0x11\n" /* line 2 */
			      "	l.nop\n"
			      "	.type work, @function\n"
			      "alias:\n"
			      "work:	l.nop\n" /* line 6, at 8 */
			      "loop:	l.nop\n"
			      "	l.nop\n"
			      "	.size work, . - work\n"
			      "	l.nop\n" /* at 20, in no function */
			      "tail:	l.nop\n"
			      "	.equ constant, 0xc0000004\n"
			      "	l.nop\n"
			      "	.data\n"
			      "word:	.word 0xcafef00d\n"
			      "	.section .bss\n"
			      "	.type buffer, @object\n"
			      "buffer:	.space 64\n"
			      "	.size buffer, 64\n";

static const char layout[] = "SECTIONS {\n"
			     "	.text 0xc0000000 : AT(0) { *(.text) }\n"
			     "	.data 0xc0010000 : AT(0x10000) { *(.data) }\n"
			     "	.bss : { __bss_start = .; *(.bss) __bss_end = .; }\n"
			     "}\n";

#define TEXT 0xc0000000U
#define DATA 0xc0010000U

struct fixture {
	char folder[32];
	struct image *image;
};

static void shell(const char *command)
{
	assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c): fixed commands */
}

static void write_file(const char *path, const void *bytes, size_t size)
{
	FILE *file = fopen(path, "wb");

	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, size, file), size);
	assert_int_equal(fclose(file), 0);
}

static void write_text(const char *path, const char *text)
{
	write_file(path, text, strlen(text));
}

static struct image *open_image(const char *path, enum image_format format, uint32_t address)
{
	struct error err = { "" };
	struct image *image = image_open(path, format, address, &err);

	assert_string_equal(err.message, "");
	assert_non_null(image);
	return image;
}

static int build_program(void **state)
{
	struct fixture *fixture = calloc(1, sizeof(*fixture));

	*state = fixture;
	if (!fixture)
		return -1;
	*fixture = (struct fixture){ .folder = "/tmp/image_test.XXXXXX" };
	if (!mkdtemp(fixture->folder) || chdir(fixture->folder) != 0)
		return -1;
	write_text("app.s", program);
	write_text("app.ld", layout);
	shell("or1k-elf-gcc -Wa,--gdwarf-5 -nostdlib -T app.ld -o app.elf app.s");
	fixture->image = open_image("app.elf", IMAGE_DETECT, 0);
	return 0;
}

static int remove_program(void **state)
{
	struct fixture *fixture = *state;
	char command[64];

	snprintf(command, sizeof(command), "rm -r %s", fixture->folder);
	shell(command);
	image_close(fixture->image);
	free(fixture);
	return 0;
}

static struct image *program_in(void **state)
{
	return ((struct fixture *)*state)->image;
}

/* Writes the program to "bent", with the 16 bits at `offset` replaced. */
static void bend(void **state, size_t offset, uint32_t value)
{
	size_t size;
	const uint8_t *bytes = image_bytes(program_in(state), &size);
	uint8_t *copy = test_malloc(size);

	memcpy(copy, bytes, size);
	store_be16(copy + offset, value);
	write_file("bent", copy, size);
	test_free(copy);
}

static void assert_refused(const char *path, enum image_format format, const char *cause)
{
	struct error err = { "" };

	assert_null(image_open(path, format, 0xfffffffc, &err));
	if (!strstr(err.message, cause) || strchr(err.message, '\n'))
		fail_msg("expected \"%s\" in \"%s\"", cause, err.message);
}

static void assert_segment(const struct image *image, size_t index, uint32_t address,
			   uint32_t file_size, uint32_t memory_size, uint32_t first_word)
{
	size_t count;
	const struct segment *segments = image_segments(image, &count);

	assert_true(index < count);
	assert_int_equal(segments[index].address, address);
	assert_int_equal(segments[index].file_size, file_size);
	assert_int_equal(segments[index].memory_size, memory_size);
	if (file_size)
		assert_int_equal(load_be32(segments[index].data), first_word);
}

static const char *name_of(const struct symbol *symbol)
{
	return symbol ? symbol->name : "(none)";
}

static void segments_have_physical_addresses(void **state)
{
	assert_int_equal(image_format(program_in(state)), IMAGE_ELF);
	assert_segment(program_in(state), 0, 0, 32, 32, 0x15000011);
	assert_segment(program_in(state), 1, 0x10000, 4, 68, 0xcafef00d);
}

static void sections_stand_in_for_missing_program_headers(void **state)
{
	bend(state, offsetof(Elf32_Ehdr, e_phnum), 0);

	struct image *image = open_image("bent", IMAGE_DETECT, 0);

	assert_segment(image, 0, TEXT, 32, 32, 0x15000011);
	assert_segment(image, 1, DATA, 4, 4, 0xcafef00d);
	assert_segment(image, 2, DATA + 4, 0, 64, 0);
	image_close(image);
}

static void text_formats_hold_the_same_bytes(void **state)
{
	static const char *const paths[] = { [IMAGE_SREC] = "srec", [IMAGE_IHEX] = "ihex" };
	struct source_line line;

	(void)state;
	shell("or1k-elf-objcopy -O srec app.elf srec && or1k-elf-objcopy -O ihex app.elf ihex");
	for (enum image_format format = IMAGE_SREC; format <= IMAGE_IHEX; format++) {
		struct image *image = open_image(paths[format], IMAGE_DETECT, 0);

		assert_int_equal(image_format(image), format);
		assert_segment(image, 0, 0, 32, 32, 0x15000011);
		assert_segment(image, 1, 0x10000, 4, 4, 0xcafef00d);
		assert_null(image_symbol_at(image, 0));
		assert_false(image_line_at(image, 0, &line));
		image_close(image);
	}
}

static void text_formats_reach_the_upper_half_of_memory(void **state)
{
	static const char *const texts[] = {
		"S309F000010015000001EF\nS70500000000FA\n",
		":02000004F0000A\n:0401000015000001E5\n:00000001FF\n",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
		write_text("high", texts[i]);

		struct image *image = open_image("high", IMAGE_DETECT, 0);

		assert_segment(image, 0, 0xf0000100, 4, 4, 0x15000001);
		image_close(image);
	}
}

static void a_raw_binary_needs_its_name_or_a_request(void **state)
{
	(void)state;
	write_text("flash.ROM", "Stop");
	write_text("flash", "Stop!");

	struct image *named = open_image("flash.ROM", IMAGE_DETECT, 0xfffffffc);
	struct image *requested = open_image("flash", IMAGE_BINARY, 0x100);

	assert_segment(named, 0, 0xfffffffc, 4, 4, 0x53746f70);
	assert_segment(requested, 0, 0x100, 5, 5, 0x53746f70);
	assert_refused("flash", IMAGE_DETECT, "not an ELF, S-record or Intel HEX file");
	assert_refused("flash", IMAGE_BINARY, "past the end of the address space");
	image_close(named);
	image_close(requested);
}

static void content_outranks_the_name_and_a_request_outranks_both(void **state)
{
	(void)state;
	shell("cp app.elf elf.bin");

	struct image *detected = open_image("elf.bin", IMAGE_DETECT, 0);
	struct image *requested = open_image("elf.bin", IMAGE_BINARY, 0);

	assert_int_equal(image_format(detected), IMAGE_ELF);
	assert_int_equal(image_format(requested), IMAGE_BINARY);
	assert_refused("elf.bin", IMAGE_SREC, "not an S-record file");
	image_close(detected);
	image_close(requested);
}

static void a_wrong_header_is_named(void **state)
{
	static const struct {
		size_t offset;
		uint32_t value;
		const char *cause;
	} cases[] = {
		{ offsetof(Elf32_Ehdr, e_machine), EM_RISCV, "built for RISC-V" },
		{ offsetof(Elf32_Ehdr, e_type), ET_REL, "an object file" },
		{ offsetof(Elf32_Ehdr, e_type), ET_DYN, "a shared object" },
		{ offsetof(Elf32_Ehdr, e_type), ET_CORE, "not an executable" },
		{ offsetof(Elf32_Ehdr, e_phentsize), 8, "damaged" },
		{ offsetof(Elf32_Ehdr, e_phnum), 0x7000, "truncated: the program header table" },
		{ EI_CLASS, 0x0707, "damaged" },
		{ sizeof(Elf32_Ehdr) + offsetof(Elf32_Phdr, p_type) + 2, PT_INTERP, "dynamically" },
		{ sizeof(Elf32_Ehdr) + offsetof(Elf32_Phdr, p_offset), 0xffff,
		  "truncated: a segm" },
		{ sizeof(Elf32_Ehdr) + offsetof(Elf32_Phdr, p_filesz), 1, "larger in the file" },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		bend(state, cases[i].offset, cases[i].value);
		assert_refused("bent", IMAGE_DETECT, cases[i].cause);
	}
}

static void an_image_without_data_is_refused(void **state)
{
	(void)state;
	write_text("blank", ":00000001FF\n");
	assert_refused("blank", IMAGE_DETECT, "nothing to load");
}

static void no_prefix_of_an_elf_file_is_accepted(void **state)
{
	size_t size;
	const uint8_t *bytes = image_bytes(program_in(state), &size);
	struct error err;

	for (size_t length = 4; length < size; length += length < 200 ? 1 : 37) {
		assert_null(image_open_bytes(bytes, length, "short", &err));
		assert_non_null(strstr(err.message, "short: truncated"));
	}
}

static void symbols_get_their_sizes_and_kinds(void **state)
{
	static const struct {
		const char *name;
		uint32_t address, size;
		enum symbol_kind kind;
	} expected[] = {
		{ "_start", TEXT, 8, SYMBOL_FUNCTION },
		{ "work", TEXT + 8, 12, SYMBOL_FUNCTION },
		{ "loop", TEXT + 12, 8, SYMBOL_LABEL },
		{ "tail", TEXT + 24, 8, SYMBOL_FUNCTION },
		{ "word", DATA, 4, SYMBOL_LABEL },
		{ "buffer", DATA + 4, 64, SYMBOL_OBJECT },
		{ "constant", TEXT + 4, 0, SYMBOL_LABEL },
		{ "__bss_end", DATA + 68, 0, SYMBOL_LABEL },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(expected); i++) {
		const struct symbol *symbol =
			image_symbol_named(program_in(state), expected[i].name);

		assert_string_equal(name_of(symbol), expected[i].name);
		assert_int_equal(symbol->address, expected[i].address);
		assert_int_equal(symbol->size, expected[i].size);
		assert_int_equal(symbol->kind, expected[i].kind);
	}
	assert_null(image_symbol_named(program_in(state), "absent"));
}

static void an_address_gets_its_innermost_and_best_name(void **state)
{
	static const struct {
		uint32_t address;
		const char *symbol, *function;
	} cases[] = {
		{ TEXT - 1, "(none)", "(none)" },  { TEXT + 4, "_start", "_start" },
		{ TEXT + 8, "work", "work" },	   { TEXT + 19, "loop", "work" },
		{ TEXT + 20, "(none)", "(none)" }, { TEXT + 31, "tail", "tail" },
		{ TEXT + 32, "(none)", "(none)" }, { DATA + 4, "buffer", "(none)" },
		{ DATA + 68, "(none)", "(none)" },
	};
	struct image *image = program_in(state);

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		assert_string_equal(name_of(image_symbol_at(image, cases[i].address)),
				    cases[i].symbol);
		assert_string_equal(name_of(image_function_at(image, cases[i].address)),
				    cases[i].function);
	}
}

static void assert_line(struct image *image, uint32_t address, const char *file, uint32_t number)
{
	struct source_line line = { 0 };

	assert_true(image_line_at(image, address, &line));
	assert_string_equal(basename(line.file), file);
	assert_int_equal(line.line, number);
}

static void lines_outlast_the_file(void **state)
{
	struct source_line line;

	(void)state;
	shell("cp app.elf rebuilt");

	struct image *image = open_image("rebuilt", IMAGE_DETECT, 0);

	write_text("rebuilt", "");
	assert_line(image, TEXT, "app.s", 2);
	assert_line(image, TEXT + 11, "app.s", 6);
	assert_false(image_line_at(image, TEXT + 32, &line));
	image_close(image);
}

static void a_discarded_function_does_not_claim_the_vectors(void **state)
{
	(void)state;
	write_text("vectors.s", ".global _start\n_start: l.j used\nl.nop\n");
	write_text("code.c", "int unused(int a) { return a * 7 + 1; }\nvoid used(void) {}\n");
	shell("or1k-elf-as --gdwarf-5 -o vectors.o vectors.s && "
	      "or1k-elf-gcc -g -nostdlib -ffunction-sections -o gc.elf vectors.o code.c "
	      "-Wl,--gc-sections,-Ttext=0,-e,_start");

	struct image *image = open_image("gc.elf", IMAGE_DETECT, 0);

	assert_line(image, 4, "vectors.s", 3);
	image_close(image);
}

static void a_stripped_program_has_no_names_or_lines(void **state)
{
	struct source_line line;
	size_t count;

	(void)state;
	shell("or1k-elf-strip -o stripped app.elf");

	struct image *image = open_image("stripped", IMAGE_DETECT, 0);

	image_symbols(image, &count);
	assert_int_equal(count, 0);
	assert_null(image_function_at(image, TEXT));
	assert_false(image_line_at(image, TEXT, &line));
	image_close(image);
}

/* What a caller does with an image; under the sanitizers, every byte of it is checked. */
static void use_everything(struct image *image)
{
	size_t count;
	const struct segment *segments = image_segments(image, &count);
	struct source_line line;

	for (size_t i = 0; i < count; i++) {
		uint8_t *memory = test_malloc(segments[i].file_size);

		assert_true(segments[i].file_size <= segments[i].memory_size);
		memcpy(memory, segments[i].data, segments[i].file_size);
		test_free(memory);
	}

	const struct symbol *symbols = image_symbols(image, &count);

	for (size_t i = 0; i < count; i++) {
		assert_true(i == 0 || symbols[i - 1].address <= symbols[i].address);
		assert_true(!symbols[i].size || image_symbol_at(image, symbols[i].address));
		image_line_at(image, symbols[i].address, &line);
	}
}

static void random_damage_gives_an_image_or_a_message(void **state)
{
	enum { ROUNDS = 3000, HEADERS = 116, TABLES = 1200 };
	size_t size, accepted = 0;
	const uint8_t *bytes = image_bytes(program_in(state), &size);
	uint8_t *copy = test_malloc(size);
	struct seeded random = { 1 };

	for (int round = 0; round < ROUNDS; round++) {
		struct error err = { "" };

		memcpy(copy, bytes, size);
		copy[seeded_below(&random, HEADERS)] = (uint8_t)seeded_word(&random);
		for (int i = 0; i < 4; i++)
			copy[size - 1 - seeded_below(&random, TABLES)] =
				(uint8_t)seeded_word(&random);
		if (round % 4 == 0)
			store_be16(copy + offsetof(Elf32_Ehdr, e_phnum), 0);

		struct image *image = image_open_bytes(copy, size, "damaged", &err);

		assert_true(image || strncmp(err.message, "damaged:", 8) == 0);
		if (image) {
			use_everything(image);
			accepted++;
		}
		image_close(image);
	}
	assert_in_range(accepted, 1, ROUNDS - 1);
	test_free(copy);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(segments_have_physical_addresses),
		cmocka_unit_test(sections_stand_in_for_missing_program_headers),
		cmocka_unit_test(text_formats_hold_the_same_bytes),
		cmocka_unit_test(text_formats_reach_the_upper_half_of_memory),
		cmocka_unit_test(a_raw_binary_needs_its_name_or_a_request),
		cmocka_unit_test(content_outranks_the_name_and_a_request_outranks_both),
		cmocka_unit_test(a_wrong_header_is_named),
		cmocka_unit_test(an_image_without_data_is_refused),
		cmocka_unit_test(no_prefix_of_an_elf_file_is_accepted),
		cmocka_unit_test(symbols_get_their_sizes_and_kinds),
		cmocka_unit_test(an_address_gets_its_innermost_and_best_name),
		cmocka_unit_test(lines_outlast_the_file),
		cmocka_unit_test(a_discarded_function_does_not_claim_the_vectors),
		cmocka_unit_test(a_stripped_program_has_no_names_or_lines),
		cmocka_unit_test(random_damage_gives_an_image_or_a_message),
	};

	return cmocka_run_group_tests(tests, build_program, remove_program);
}
