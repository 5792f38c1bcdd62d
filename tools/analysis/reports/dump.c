/*
 * mprofiler --dump: every access in order, one a line. A dump has billions of lines, so they are
 * formatted by hand rather than by printf.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "support/trace/page_map.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/common/text.h"
#include "tools/analysis/reports/dma.h"
#include "tools/analysis/reports/report.h"

enum { LINE_BYTES = 64 };

struct dump_line {
	uint8_t bits; /* enum access_bits */
	uint32_t address, pc, physical;
	bool has_pc, translated, has_physical;
};

struct dump {
	const struct recording_context *context;
	struct range range;
	FILE *out;
	struct dump_line latest;   /* of a classic file, whose fetches give the PC */
	uint32_t core, shown_core; /* the latter is MAX_CORES until one has been named */
	struct page_map maps[MAX_CORES];
};

static char *store_field(char *to, uint32_t value, bool known)
{
	*to++ = ' ';
	if (!known) {
		*to++ = '-';
		return to;
	}
	for (int shift = 28; shift >= 0; shift -= 4)
		*to++ = "0123456789abcdef"[value >> shift & 15];
	return to;
}

/* A line names the core before its accesses. */
static void show_core(struct dump *dump)
{
	if (dump->core != dump->shown_core)
		fprintf(dump->out, "CPU %" PRIu32 "\n", dump->core);
	dump->shown_core = dump->core;
}

static void put_line(struct dump *dump, const struct dump_line *line)
{
	static const char widths[][4] = { "  8", " 16", " 32" };
	char text[LINE_BYTES];
	char *to = text;

	if (!range_contains(dump->range, line->address))
		return;
	show_core(dump);
	*to++ = "RWF"[(line->bits & ACCESS_KINDS) / 2];
	to = mempcpy(to, widths[line->bits / ACCESS_16], 3);
	to = store_field(to, line->address, true);
	to = store_field(to, line->pc, line->has_pc);
	if (line->translated) {
		to = store_field(to, line->physical, line->has_physical);
		to = store_field(to, dump->maps[dump->core].space, true);
	}
	*to++ = '\n';
	fwrite_unlocked(text, 1, (size_t)(to - text), dump->out);
}

static void put_block(struct dump *dump, const struct chunk_step *step)
{
	const struct trace_block *block = &step->code->block;

	for (uint32_t i = 0, access = 0; i < block->insn_count; i++) {
		uint32_t faults = i + 1 == block->insn_count ? block->flags : 0;
		struct dump_line line = { .bits = ACCESS_INSN,
					  .address = block->pc + 4 * i,
					  .pc = block->pc + 4 * i,
					  .physical = block->physical_pc + 4 * i,
					  .has_pc = true,
					  .translated = block->flags & BLOCK_IMMU,
					  .has_physical = !(faults & BLOCK_FETCH_FAULT) };

		put_line(dump, &line);
		if (!block->accesses[i])
			continue;
		line.bits = block->accesses[i];
		line.address = step_address(step, access++);
		line.translated = block->flags & BLOCK_DMMU;
		line.has_physical =
			line.translated && !(faults & BLOCK_DATA_FAULT) &&
			page_map_translate(&dump->maps[dump->core], line.address, &line.physical);
		put_line(dump, &line);
	}
}

static void put_transfer(const struct dump *dump, const uint32_t *values)
{
	if (values[0] >= dump->range.end || (uint64_t)values[0] + values[1] <= dump->range.start)
		return;
	fprintf(dump->out, "DMA %c %08" PRIx32 " %" PRIu32 " ", values[3] ? 'W' : 'R', values[0],
		values[1]);
	text_put_plain(dump->out, dma_device_name(dump->context, values[2]));
	fputc('\n', dump->out);
}

static bool dump_chunk(void *self, struct chunk *chunk, struct error *err)
{
	struct dump *dump = self;
	struct chunk_step step;
	struct trace_event event;

	for (;;) {
		while (chunk_next_block(chunk, &step))
			put_block(dump, &step);
		if (!chunk_next_event(chunk, &event))
			return text_flush(dump->out, err);
		page_map_apply(&dump->maps[dump->core], &event);
		if (event.kind == TRACE_CORE)
			dump->core = event.values[0];
		if (event.kind == TRACE_DMA)
			put_transfer(dump, event.values);
	}
}

static bool dump_classic(void *self, const struct classic_access *accesses, size_t count,
			 struct error *err)
{
	struct dump *dump = self;
	struct dump_line *line = &dump->latest;

	for (size_t i = 0; i < count; i++) {
		line->bits = accesses[i].bits;
		line->address = accesses[i].address;
		if (line->bits == ACCESS_INSN) {
			line->pc = line->address;
			line->has_pc = true;
		}
		put_line(dump, line);
	}
	return text_flush(dump->out, err);
}

bool dump_report(struct report_request *request, struct recording *recording, struct error *err)
{
	struct dump *dump = must_calloc(1, sizeof(*dump));
	bool done;

	if (request->view.on_terminal) /* a progress bar would mix with the lines */
		recording->progress = (struct read_progress){ 0 };
	dump->range = request->view.range;
	dump->out = request->out;
	dump->context = recording->reader ? reader_context(recording->reader) : NULL;
	if (dump->context && dump->context->core_count > 1)
		dump->shown_core = MAX_CORES;
	if (recording->reader)
		done = recording_require_addresses(recording, err) &&
		       reader_visit(recording->reader, true, dump_chunk, dump, err);
	else
		done = recording_visit_classic(recording, dump_classic, dump, err);
	free(dump);
	return done;
}
