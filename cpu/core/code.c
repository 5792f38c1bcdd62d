#include "cpu/core/code.h"

#include <stdlib.h>

#include "cpu/core/internal.h"

/* 16 MiB of guest code, in some 70 MB of the host's memory. */
enum { MAX_PAGES = 2048 };

static bool pairs_fit(const struct insn *insn)
{
	enum format format = insn_info(insn)->format;

	return (!(format & OPERAND_D2) || insn_d2(insn) < GPR_COUNT) &&
	       (!(format & OPERAND_A2) || insn_a2(insn) < GPR_COUNT) &&
	       (!(format & OPERAND_B2) || insn_b2(insn) < GPR_COUNT);
}

static bool is_implemented(const struct cpu *cpu, const struct insn *insn)
{
	switch (insn_info(insn)->opclass) {
	case OPCLASS_MAC:
		return !cpu->config.without_mac;
	case OPCLASS_SINGLE:
		return cpu->config.single_precision;
	case OPCLASS_DOUBLE:
		return cpu->config.double_precision && pairs_fit(insn);
	default:
		/* l.jalr r9 could not be restarted after an exception in its delay slot. */
		return insn->opcode != OP_jalr || insn->b != LINK_REGISTER;
	}
}

struct insn decode_for(const struct cpu *cpu, uint32_t word)
{
	struct insn insn = decode(word);

	if (!is_implemented(cpu, &insn))
		insn.opcode = OP_illegal;
	return insn;
}

static struct code_page *page_for(struct code *code, uint32_t address)
{
	struct code_page *page = code->pages[address >> PAGE_BITS];

	if (page)
		return page;
	page = calloc(1, sizeof(*page));
	if (!page)
		return NULL;
	for (uint32_t i = 0; i <= PAGE_INSNS; i++)
		page->insns[i].opcode = OP_UNDECODED;
	page->address = address & PAGE_MASK;
	page->next = code->first;
	code->first = page;
	code->page_count++;
	code->pages[address >> PAGE_BITS] = page;
	return page;
}

const struct insn *code_decode(struct cpu *cpu, uint32_t physical_address)
{
	struct code_page *page;
	struct insn *insn;

	if (!bus_range_bits(cpu->bus, physical_address, 4) ||
	    coherence_code_is_stale(cpu, physical_address))
		return NULL;
	page = page_for(&cpu->code, physical_address);
	if (!page)
		return NULL;
	insn = &page->insns[physical_address / 4 % PAGE_INSNS];
	*insn = decode_for(cpu, bus_peek(cpu->bus, physical_address, WIDTH_32));
	bus_mark(cpu->bus, physical_address, MARK_CODE);
	return insn;
}

bool *code_shares_line(const struct cpu *cpu, struct code_page *page, uint32_t physical_address)
{
	uint32_t line_bits = cpu->timed_memory.icache.line_bits; /* 0 without an I-cache */
	uint32_t line_start = physical_address % PAGE_BYTES >> line_bits << line_bits;

	return &page->shares_line_with_data[line_start / LEAST_LINE_BYTES];
}

void code_forget_word(struct cpu *cpu, uint32_t physical_address)
{
	struct code_page *page = cpu->code.pages[physical_address >> PAGE_BITS];
	uint32_t index = physical_address / 4 % PAGE_INSNS;

	if (!page || page->insns[index].opcode == OP_UNDECODED)
		return;
	if (page->translated[index])
		cpu->translator_ops->drop_page(cpu->translator, page);
	page->insns[index].opcode = OP_UNDECODED;
	*code_shares_line(cpu, page, physical_address) = false;
}

void code_written(void *self, uint32_t physical_address)
{
	struct cpu *cpu = self;

	FOR_EACH_CORE (core, cpu)
		code_forget_word(core, physical_address);
	bus_unmark(cpu->bus, physical_address, MARK_CODE);
}

bool code_is_crowded(const struct code *code)
{
	return code->page_count > MAX_PAGES;
}

void code_clear(struct cpu *cpu)
{
	struct code *code = &cpu->code;

	while (code->first) {
		struct code_page *page = code->first;

		for (uint32_t i = 0; i < PAGE_INSNS && !cpu->cluster; i++)
			if (page->insns[i].opcode != OP_UNDECODED)
				bus_unmark(cpu->bus, page->address + 4 * i, MARK_CODE);
		code->pages[page->address >> PAGE_BITS] = NULL;
		code->first = page->next;
		free(page);
	}
	code->page_count = 0;
}
