/* or1ksim's commands for registers and physical memory, in its formats. */
#include "cpu/isa/disassemble.h"
#include "cpu/isa/spr.h"
#include "tools/or1ksim/commands.h"

enum { LABEL_COLUMNS = 25, DEFAULT_RANGE_BYTES = 64, ROW_BYTES = 16, COPY_BYTES = 4096 };

static void print_classic_label(struct session *session, uint32_t address)
{
	struct linked_address linked = inspect_linked_code(session->machine, address);
	const struct symbol *symbol = linked_symbol(linked);
	int width = symbol && symbol->address == linked.address
			    ? fprintf(session->out, "%08" PRIx32 " <%s>: ", address, symbol->name)
			    : fprintf(session->out, "%08" PRIx32 ":", address);

	fprintf(session->out, "%*s", width < LABEL_COLUMNS ? LABEL_COLUMNS - width : 0, "");
}

struct classic_text {
	char text[64];
};

static struct classic_text classic_text(uint32_t word, uint32_t address)
{
	struct insn insn = decode(word);
	struct operand_text operands = disassemble_operands(&insn, address, SYNTAX_OR1KSIM);
	struct classic_text result;

	snprintf(result.text, sizeof(result.text), "%s%s%s", insn_info(&insn)->mnemonic,
		 operands.text[0] ? " " : "", operands.text);
	return result;
}

void show_classic_line(struct session *session, enum address_space space, uint32_t address)
{
	uint32_t word;

	print_classic_label(session, address);
	if (!inspect_word(session->machine, space, address, &word))
		fputs("XXXXXXXX", session->out);
	else
		fprintf(session->out, "%08" PRIx32 "%s%s", word,
			decode(word).opcode == OP_illegal ? " " : "  ",
			classic_text(word, address).text);
}

void show_classic_registers(struct session *session)
{
	const struct cpu *cpu = session->machine->cpu;
	FILE *out = session->out;
	uint32_t target;

	show_classic_line(session, SPACE_CODE, cpu_spr(cpu, SPR_PPC));
	fprintf(out, " (executed) [cycle %" PRIu64 ", #%" PRIu64 "]\n", session->machine->clock.now,
		cpu_instructions(cpu));
	show_classic_line(session, SPACE_CODE, cpu_pc(cpu));
	fprintf(out, " (next insn) %s", cpu_pending_jump(cpu, &target) ? "(delay insn)" : "");
	for (uint32_t i = 0; i < GPR_COUNT; i++)
		fprintf(out, "%sGPR%02" PRIu32 ": %08" PRIx32 "  ", i % 4 ? "" : "\n", i,
			cpu_gpr(cpu, i));
	fprintf(out, "flag: %d\n", (cpu_spr(cpu, SPR_SR) & SR_F) != 0);
}

void show_classic_sprs(struct session *session)
{
	static const struct {
		const char *before;
		uint32_t number;
	} parts[] = {
		{ "VR   : ", SPR_VR },	       { "  UPR  : ", SPR_UPR },
		{ "\nSR   : ", SPR_SR },       { "\nMACLO: ", SPR_MACLO },
		{ "  MACHI: ", SPR_MACHI },    { "\nEPCR0: ", SPR_EPCR },
		{ "  EPCR1: ", SPR_EPCR + 1 }, { "\nEEAR0: ", SPR_EEAR },
		{ "  EEAR1: ", SPR_EEAR + 1 }, { "\nESR0 : ", SPR_ESR },
		{ "  ESR1 : ", SPR_ESR + 1 },  { "\nTTMR : ", SPR_TTMR },
		{ "  TTCR : ", SPR_TTCR },     { "\nPICMR: ", SPR_PICMR },
		{ "  PICSR: ", SPR_PICSR },    { "\nPPC:   ", SPR_PPC },
		{ "  NPC   : ", SPR_NPC },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
		fprintf(session->out, "%s0x%08" PRIx32, parts[i].before,
			cpu_spr(session->machine->cpu, parts[i].number));
	fputs("\n\n", session->out);
}

static bool dump_registers(struct session *session, char *arguments UNUSED)
{
	show_classic_registers(session);
	return true;
}

/* A symbol stands for its address here, and may have a "_" that the program's name lacks. */
static bool parse_word(struct session *session, const char *text, uint32_t *number)
{
	const char *rest = text;
	const struct symbol *symbol = NULL;
	struct name name;
	uint32_t offset = 0;

	if (take_name(&rest, &name) && strchr("+-", *rest)) {
		symbol = image_symbol_named(session->image, name.text);
		if (!symbol && name.text[0] == '_')
			symbol = image_symbol_named(session->image, name.text + 1);
	}
	if (!symbol)
		return parse_address(session, text, number);
	if (*rest && !parse_address(session, rest, &offset))
		return false;
	*number = symbol->address + offset;
	return true;
}

static bool parse_words(struct session *session, char *arguments, const char *usage,
			uint32_t *numbers, size_t count)
{
	struct words words;

	if (!split_words(session, arguments, &words))
		return false;
	if (words.count != count)
		return fail(session->err, "Usage: %s", usage);
	for (size_t i = 0; i < count; i++)
		if (!parse_word(session, words.each[i], &numbers[i]))
			return false;
	session_forget_frames(session);
	return true;
}

static bool patch_register(struct session *session, char *arguments)
{
	uint32_t numbers[2];

	if (!parse_words(session, arguments + (*arguments == 'r'), "pr REGISTER VALUE", numbers, 2))
		return false;
	if (numbers[0] >= GPR_COUNT)
		return fail(session->err, "The registers are numbered from 0 to 31.");
	if (numbers[0])
		debugger_set_gpr(session->debugger, numbers[0], numbers[1]);
	return true;
}

static bool patch_pc(struct session *session, char *arguments)
{
	uint32_t pc;

	if (!parse_words(session, arguments, "pc ADDRESS", &pc, 1))
		return false;
	debugger_set_pc(session->debugger, pc);
	session_set_position(session, default_source_position(session->machine));
	return true;
}

static bool patch_memory(struct session *session, char *arguments)
{
	uint32_t numbers[2];
	uint8_t bytes[4];

	if (!parse_words(session, arguments, "pm ADDRESS VALUE", numbers, 2))
		return false;
	store_be32(bytes, numbers[1]);
	return write_virtual(session->debugger, numbers[0], bytes, sizeof(bytes), session->err);
}

/* Copies upwards, so a copy onto its own tail repeats the start. */
static bool copy_memory(struct session *session, char *arguments)
{
	uint32_t numbers[3];
	uint8_t bytes[COPY_BYTES];

	if (!parse_words(session, arguments, "cm FROM TO BYTES", numbers, 3))
		return false;
	for (uint64_t done = 0, size, total = (numbers[2] + 3ULL) & ~3ULL; done < total;
	     done += size) {
		uint32_t from = (uint32_t)(numbers[0] + done);

		size = min_u64(total - done, numbers[1] - numbers[0] < COPY_BYTES ? 4 : COPY_BYTES);
		if (inspect_read(session->machine, SPACE_PHYSICAL, from, bytes, size) != size)
			return fail(session->err,
				    "Cannot access memory from address 0x%" PRIx32 " on.", from);
		if (!debugger_write(session->debugger, (uint32_t)(numbers[1] + done), bytes, size,
				    session->err))
			return false;
	}
	return true;
}

/* Leaves the range in session->dumped, which a later command without arguments reuses. */
static bool parse_range(struct session *session, char *arguments, struct words *words)
{
	uint32_t from, to;

	if (!split_words(session, arguments, words))
		return false;
	if (!words->count)
		return true;
	if (!parse_word(session, words->each[0], &from) ||
	    (words->count > 1 && !parse_word(session, words->each[1], &to)))
		return false;
	session->dumped.start = from;
	session->dumped.end =
		words->count > 1 ? to : min_u64((uint64_t)from + DEFAULT_RANGE_BYTES, 1ULL << 32);
	return true;
}

static void dump_rows(struct session *session, uint32_t step,
		      void (*row)(struct session *, uint32_t))
{
	for (uint64_t at = session->dumped.start & (step == 4 ? ~3U : ~0U);
	     at < session->dumped.end && !session_is_interrupted(session); at += step) {
		row(session, (uint32_t)at);
		fputc('\n', session->out);
	}
}

static bool dump(struct session *session, char *arguments, uint32_t step,
		 void (*row)(struct session *, uint32_t))
{
	struct words words;

	if (!parse_range(session, arguments, &words))
		return false;
	if (words.count > 2)
		return fail(session->err, "There are too many arguments; give FROM and TO.");
	dump_rows(session, step, row);
	fputc('\n', session->out);
	return true;
}

static void byte_row(struct session *session, uint32_t address)
{
	uint8_t byte;

	print_classic_label(session, address);
	for (uint32_t i = 0; i < ROW_BYTES; i++)
		if (inspect_read(session->machine, SPACE_PHYSICAL, address + i, &byte, 1))
			fprintf(session->out, "%02x ", byte);
		else
			fputs("XX ", session->out);
}

static void code_row(struct session *session, uint32_t address)
{
	show_classic_line(session, SPACE_PHYSICAL, address);
}

static void word_row(struct session *session, uint32_t address)
{
	uint32_t word = 0;

	if (inspect_word(session->machine, SPACE_PHYSICAL, address, &word))
		fprintf(session->out, "%08" PRIx32, word);
	else
		fputs("XXXXXXXX", session->out);
}

static void verilog_row(struct session *session, uint32_t address)
{
	uint32_t word = 0;

	inspect_word(session->machine, SPACE_PHYSICAL, address, &word);
	fprintf(session->out,
		"\tmem['h%" PRIx32 "] = 32'h%08" PRIx32 ";\n\tdis['h%" PRIx32 "] = {\"%-25.25s\"};",
		address / 4, word, address / 4, classic_text(word, address).text);
}

static bool dump_bytes(struct session *session, char *arguments)
{
	return dump(session, arguments, ROW_BYTES, byte_row);
}

static bool dump_code(struct session *session, char *arguments)
{
	return dump(session, arguments, 4, code_row);
}

static bool dump_words(struct session *session, char *arguments)
{
	return dump(session, arguments, 4, word_row);
}

static bool dump_verilog(struct session *session, char *arguments)
{
	struct words words;

	if (!parse_range(session, arguments, &words))
		return false;
	fprintf(session->out,
		"module %s(clk, data, addr, ce, we, disout);\n\n"
		"parameter dw = 32;\nparameter amin = %" PRIu32 ";\nparameter amax = %" PRIu64
		";\n\n"
		"input clk;\ninout [dw-1:0] data;\ninput [31:0] addr;\ninput ce;\ninput we;\n"
		"output [25*8-1:0] disout;\n\n"
		"reg [dw-1:0] mem [amax:amin];\nreg [25*8-1:0] dis [amax:amin];\n"
		"reg [dw-1:0] dataout;\nreg [25*8-1:0] disout;\n\n"
		"assign data = ce && !we ? dataout : {dw{1'bz}};\n\n"
		"always @(posedge clk)\n\tif (ce && we) begin\n\t\tmem[addr] <= data;\n"
		"\t\tdis[addr] <= \"(data)\";\n\tend else if (ce) begin\n"
		"\t\tdataout <= mem[addr];\n\t\tdisout <= dis[addr];\n\tend\n\n"
		"initial begin\n",
		words.count > 2 ? words.each[2] : "or1k_mem", (uint32_t)session->dumped.start / 4,
		session->dumped.end / 4);
	dump_rows(session, 4, verilog_row);
	fputs("end\n\nendmodule\n\n", session->out);
	return true;
}

const struct command classic_commands[] = {
	{ "r", "", "", "the registers", dump_registers, REPEATS | BARE },
	{ "pr", "", "N VALUE", "set a register", patch_register, 0 },
	{ "pc", "", "ADDRESS", "set the next instruction", patch_pc, 0 },
	{ "pm", "", "ADDRESS VALUE", "store a word, through the MMU", patch_memory, 0 },
	{ "cm", "", "FROM TO BYTES", "copy words", copy_memory, 0 },
	{ "dm", "", "[FROM [TO]]", "bytes", dump_bytes, REPEATS },
	{ "de", "", "[FROM [TO]]", "instructions", dump_code, REPEATS },
	{ "dh", "", "[FROM [TO]]", "words, for $readmemh", dump_words, REPEATS },
	{ "dv", "", "[FROM [TO [MODULE]]]", "a memory in Verilog", dump_verilog, REPEATS },
	{ 0 },
};
