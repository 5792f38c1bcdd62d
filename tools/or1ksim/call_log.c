/*
 * A jump is logged once its target is known: from the address of the next block, or from the EPCR
 * of an exception that came first. So the target of l.jalr needs no register values, and a jump
 * that is run again after an exception in its delay slot is logged only once.
 */
#include "tools/or1ksim/call_log.h"

#include <stdlib.h>

#include "support/base/bits.h"
#include "support/image/image.h"
#include "support/trace/block.h"

/* The top six bits of an instruction. */
enum { OPCODE_JAL = 0x01, OPCODE_JR = 0x11, OPCODE_JALR = 0x12 };

struct pending_jump {
	uint32_t opcode; /* 0 for none */
	uint32_t pc, return_address;
	uint64_t cycle;
	bool awaits_slot;
};

struct call_logger {
	struct byte_sink sink;
	struct image *image; /* or NULL */
	uint64_t cycle;
	struct pending_jump jump;
	size_t used;
	char buffer[1 << 16];
};

static void flush(struct call_logger *logger)
{
	logger->sink.write(logger->sink.self, logger->buffer, logger->used);
	logger->used = 0;
}

static void put_character(struct call_logger *logger, char character)
{
	if (logger->used == sizeof(logger->buffer))
		flush(logger);
	logger->buffer[logger->used++] = character;
}

static void put_text(struct call_logger *logger, const char *text)
{
	for (; *text; text++)
		put_character(logger, *text);
}

static void put_number(struct call_logger *logger, char before, uint64_t number, bool capitals)
{
	const char *digits = capitals ? "0123456789ABCDEF" : "0123456789abcdef";

	put_character(logger, before);
	for (uint32_t place = log2_u64(number | UINT32_MAX) / 4 + 1; place--;)
		put_character(logger, digits[number >> 4 * place & 15]);
}

static void *create(const struct byte_sink *sink, const struct recording_context *context)
{
	struct call_logger *logger = calloc(1, sizeof(*logger));
	struct error err;

	if (!logger)
		return NULL;
	logger->sink = *sink;
	if (context->image)
		logger->image = image_open_bytes(context->image, context->image_size, "", &err);
	put_text(logger, "+00000000 FFFFFFFF FFFFFFFF [outside_functions]\n");
	return logger;
}

static void destroy(void *self)
{
	struct call_logger *logger = self;

	image_close(logger->image);
	free(logger);
}

static void put_name(struct call_logger *logger, uint32_t address)
{
	const struct symbol *symbol =
		logger->image ? image_symbol_at(logger->image, address) : NULL;

	put_character(logger, ' ');
	if (!symbol || symbol->address != address) {
		put_number(logger, '@', address, false);
		return;
	}
	for (const char *at = symbol->linkage_name; *at; at++)
		put_character(logger, (char)((uint8_t)*at < ' ' ? '?' : *at));
}

static void log_jump(struct call_logger *logger, uint32_t target)
{
	const struct pending_jump *jump = &logger->jump;
	bool is_call = jump->opcode != OPCODE_JR;

	put_number(logger, is_call ? '+' : '-', jump->cycle, true);
	if (is_call)
		put_number(logger, ' ', jump->return_address, false);
	put_number(logger, ' ', target, false);
	if (is_call)
		put_name(logger, target);
	put_character(logger, '\n');
	logger->jump.opcode = 0;
}

static uint64_t cycles_before(const struct trace_block *block, uint32_t insn)
{
	uint64_t cycles = insn;

	for (uint32_t i = 0; i < block->charge_count && block->charges[i].insn < insn; i++)
		if (block->charges[i].what < CAUSE_COUNT)
			cycles += block->charges[i].amount;
	return cycles;
}

static void note_jump(struct call_logger *logger, const struct trace_block *block, uint32_t insn)
{
	uint32_t opcode = block->words[insn] >> 26;
	uint32_t pc = block->pc + 4 * insn;
	bool has_slot = !(block->flags & BLOCK_NO_DELAY_SLOT);

	if (opcode == OPCODE_JAL || opcode == OPCODE_JALR || opcode == OPCODE_JR)
		logger->jump = (struct pending_jump){ opcode, pc, pc + (has_slot ? 8 : 4),
						      logger->cycle + cycles_before(block, insn),
						      has_slot && insn + 1 == block->insn_count };
}

static const uint32_t *add_blocks(void *self, const struct raw_trace *trace)
{
	struct call_logger *logger = self;
	const uint32_t *raw = trace->start;

	for (; raw < trace->end && !raw_is_event(raw); raw += tag_length(*raw)) {
		const struct trace_block *block = &trace->definitions[tag_index(*raw)];

		if (logger->jump.opcode && !logger->jump.awaits_slot)
			log_jump(logger, block->pc);
		logger->jump.awaits_slot = false;
		note_jump(logger, block, block->insn_count - 1);
		if (block->insn_count > 1)
			note_jump(logger, block, block->insn_count - 2);
		logger->cycle += cycles_before(block, block->insn_count);
	}
	return raw;
}

static void add_event(void *self, const struct trace_event *event)
{
	struct call_logger *logger = self;
	struct pending_jump *jump = &logger->jump;

	if (event->kind == TRACE_IDLE)
		logger->cycle += trace_idle_cycles(event);
	if (event->kind != TRACE_EXCEPTION)
		return;
	/* values[1] is the EPCR. */
	if (jump->opcode && !jump->awaits_slot && jump->pc != event->values[1])
		log_jump(logger, event->values[1]);
	jump->opcode = 0;
}

static void finish(void *self, bool complete)
{
	struct call_logger *logger = self;

	if (complete) {
		put_number(logger, '-', logger->cycle, true);
		put_text(logger, " FFFFFFFF\n");
	}
	flush(logger);
}

const struct trace_converter call_log_converter = { create, add_blocks, add_event, finish,
						    destroy };
