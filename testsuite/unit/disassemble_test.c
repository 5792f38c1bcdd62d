/* The instruction table, the decoder and the disassembler, against objdump and or1ksim's text. */
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cpu/isa/disassemble.h"
#include "testsuite/unit/harness.h"
#include "testsuite/unit/seeded.h"

enum { WORDS_PER_ROW = 64, STRAY_WORDS = 60000, LINE_SIZE = 128 };

struct text {
	char line[LINE_SIZE];
};

static struct text disassemble(uint32_t word, uint32_t pc, enum syntax syntax)
{
	struct insn insn = decode(word);
	struct operand_text operands = disassemble_operands(&insn, pc, syntax);
	struct text text;

	(void)snprintf(text.line, sizeof(text.line), "%s%s%s", insn_info(&insn)->mnemonic,
		       operands.text[0] ? " " : "", operands.text);
	return text;
}

/* The listing of these words at address 0, as a file that is open at its start. */
static FILE *objdump(const uint32_t *words, size_t count)
{
	char *const command[] = {
		"or1k-elf-objdump",   "-Dz",	    "-bbinary", "-mor1k", "-EB",
		"--no-show-raw-insn", "/dev/stdin", NULL,
	};
	FILE *input = tmpfile();
	FILE *listing = tmpfile();
	posix_spawn_file_actions_t actions;
	pid_t child = 0;
	int status = 0;

	assert_true(input && listing);
	for (size_t i = 0; i < count; i++) {
		uint8_t bytes[4];

		store_be32(bytes, words[i]);
		assert_int_equal(fwrite(bytes, sizeof(bytes), 1, input), 1);
	}
	assert_int_equal(fseek(input, 0, SEEK_SET), 0);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(listing), STDOUT_FILENO);
	if (posix_spawnp(&child, command[0], &actions, NULL, command, environ))
		fail_msg("cannot run %s", command[0]);
	posix_spawn_file_actions_destroy(&actions);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	assert_int_equal(fclose(input), 0);
	assert_int_equal(fseek(listing, 0, SEEK_SET), 0);
	return listing;
}

static const char *next_instruction(FILE *listing, struct text *buffer)
{
	const char *tab = NULL;

	while (!tab) {
		assert_non_null(fgets(buffer->line, sizeof(buffer->line), listing));
		buffer->line[strcspn(buffer->line, "\n")] = '\0';
		tab = strchr(buffer->line, '\t');
	}
	return tab + 1;
}

static uint32_t operand_bits(uint32_t format)
{
	static const struct {
		uint32_t operands, bits;
	} fields[] = {
		{ OPERAND_D | OPERAND_SPLIT, 0x03e00000 },
		{ OPERAND_A, 0x001f0000 },
		{ OPERAND_B, 0x0000f800 },
		{ OPERAND_D2, 0x00000400 },
		{ OPERAND_A2, 0x00000200 },
		{ OPERAND_B2, 0x00000100 },
		{ OPERAND_I | OPERAND_K, 0x0000ffff },
		{ OPERAND_L, 0x0000003f },
		{ OPERAND_N, 0x03ffffff },
		{ OPERAND_PAGE, 0x001fffff },
	};
	uint32_t bits = 0;

	for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
		if (format & fields[i].operands)
			bits |= fields[i].bits;
	return bits;
}

/* binutils 2.40 lacks three instructions of the manual, and has l.muldu one code further on. */
static bool binutils_may_lack(uint32_t word)
{
	enum opcode opcode = decode(word).opcode;

	return opcode == OP_lf || opcode == OP_stod_d || opcode == OP_dtos_d ||
	       (opcode == OP_muldu && !(word & 1));
}

/* Unlike the processor, objdump refuses a word in which a reserved bit is set. */
static bool has_reserved_bits(uint32_t word)
{
	struct insn insn = decode(word);

	return word & ~(insn_info(&insn)->mask | operand_bits(insn_info(&insn)->format) |
			(insn.opcode == OP_muldu));
}

static bool is_left_out(const char *text)
{
	return !strncmp(text, "l.cust", 6) || !strncmp(text, "lf.cust", 7) ||
	       !strncmp(text, "lf.rem.", 7);
}

static bool agrees(uint32_t word, const char *ours, const char *theirs)
{
	bool unknown = !strcmp(theirs, "*unknown*");

	if (decode(word).opcode == OP_illegal)
		return unknown || is_left_out(theirs);
	if (unknown)
		return binutils_may_lack(word) || has_reserved_bits(word);
	return !strcmp(ours, theirs);
}

static void compare_with_objdump(const uint32_t *words, uint32_t count)
{
	FILE *listing = objdump(words, count);

	for (uint32_t i = 0; i < count; i++) {
		struct text buffer;
		const char *theirs = next_instruction(listing, &buffer);
		struct text ours = disassemble(words[i], 4 * i, SYNTAX_GNU);

		if (!agrees(words[i], ours.line, theirs))
			fail_msg("%08" PRIx32 " is \"%s\", but \"%s\" to objdump", words[i],
				 ours.line, theirs);
	}
	assert_int_equal(fclose(listing), 0);
}

static void every_row_reads_as_in_objdump(void **state)
{
	uint32_t words[OP_illegal * WORDS_PER_ROW];
	struct seeded random = { 1 };

	(void)state;
	for (uint32_t i = 0; i < ARRAY_LENGTH(words); i++) {
		uint32_t row = i / WORDS_PER_ROW;
		const uint32_t fillings[] = { 0, UINT32_MAX, seeded_word(&random) };
		uint32_t filling = fillings[min_u64(i % WORDS_PER_ROW, 2)];

		words[i] = insn_table[row].match | (filling & operand_bits(insn_table[row].format));
		if (row == OP_muldu)
			words[i] |= i & 1;
		assert_int_equal(decode(words[i]).opcode, row);
		assert_false(has_reserved_bits(words[i]));
	}
	compare_with_objdump(words, ARRAY_LENGTH(words));
}

/* Sparse words seldom have a reserved bit set, so they find what the table lacks. */
static void stray_words_read_as_in_objdump(void **state)
{
	uint32_t words[STRAY_WORDS];
	struct seeded random = { 2 };

	(void)state;
	for (uint32_t i = 0; i < STRAY_WORDS; i++) {
		static const uint32_t shapes[] = { 0xffffffff, 0xffe00000, 0xfc0000ff, 0xfc0003cf };
		uint32_t shape = SEEDED_PICK(&random, shapes);

		words[i] = seeded_word(&random) & shape;
	}
	compare_with_objdump(words, STRAY_WORDS);
}

static void or1ksim_syntax(void **state)
{
	static const struct {
		uint32_t word;
		const char *text;
	} cases[] = {
		{ 0xa8601234, "l.ori r3,r0,0x1234" }, { 0x9c80fff8, "l.addi r4,r0,-8" },
		{ 0x9c800000, "l.addi r4,r0,0x0" },   { 0xd4001a00, "l.sw 0x200(r0),r3" },
		{ 0x8461fffc, "l.lwz r3,-4(r1)" },    { 0xbc050034, "l.sfeqi r5,0x34" },
		{ 0x04000008, "l.jal 0x8" },	      { 0x13fffffd, "l.bf -3" },
		{ 0xc0001820, "l.mtspr r0,r3,0x20" }, { 0x15000000, "l.nop 0" },
		{ 0x18200000, "l.movhi r1,0" },	      { 0x24000000, "l.rfe" },
		{ 0x087fffff, "l.adrp r3,-1" },	      { 0x68640004, "l.lf r3,0x4(r4)" },
		{ 0xc8640434, "lf.stod.d r3,r5,r4" }, { 0xc8640235, "lf.dtos.d r3,r4,r6" },
		{ 0xe003230c, "l.muldu r3,r4" },      { 0xfc000000, "<invalid>" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct text text = disassemble(cases[i].word, 0x2100, SYNTAX_OR1KSIM);

		assert_string_equal(text.line, cases[i].text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_row_reads_as_in_objdump),
		cmocka_unit_test(stray_words_read_as_in_objdump),
		cmocka_unit_test(or1ksim_syntax),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
