#include "tools/analysis/budgets/ending.h"

#include "tools/analysis/replay/recording.h"

/* l.nop 1 and l.nop 12 */
enum { WORD_EXIT = 0x15000001, WORD_SILENT_EXIT = 0x1500000c };

struct evidence {
	uint32_t ending; /* enum recorded_ending, or 0 without a TRACE_END */
	bool ran_exit;	 /* in the latest chunk that has code */
};

static bool see_chunk(void *self, struct chunk *chunk, struct error *err)
{
	struct evidence *evidence = self;
	struct trace_event event;

	(void)err;
	evidence->ran_exit &= !chunk->code_count;
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		const struct trace_block *block = &chunk->codes[i].block;
		uint32_t last = block->words[block->insn_count - 1];

		evidence->ran_exit |= last == WORD_EXIT || last == WORD_SILENT_EXIT;
	}
	while (chunk_next_event(chunk, &event))
		if (event.kind == TRACE_END)
			evidence->ending = event.values[0];
	return true;
}

static const char *shortfall_of(const struct evidence *evidence)
{
	switch (evidence->ending) {
	case 0:
		return evidence->ran_exit ? NULL : "does not show that the guest exited";
	case RECORDED_EXIT:
	case RECORDED_SCRIPT_END:
		return NULL;
	case RECORDED_STUCK:
		return "is of a run that got stuck";
	default:
		return "is of a run that was stopped before its end";
	}
}

/* The only warning is of a cut, which the passes that measure give too. */
static void ignore_warning(void *context, const char *message)
{
	(void)context;
	(void)message;
}

bool ending_find_shortfall(const char *path, const char **shortfall, struct error *err)
{
	struct evidence evidence = { 0 };
	struct recording recording;
	bool done =
		recording_open(&recording, path, &(struct reporter){ .warn = ignore_warning }, err);

	if (done && !recording.reader)
		done = fail(err, "%s is in the classic format, and budgets need the compact one",
			    path);
	done = done && reader_visit(recording.reader, false, see_chunk, &evidence, err);
	if (done)
		*shortfall =
			reader_totals(recording.reader) ? shortfall_of(&evidence) : "was cut short";
	recording_close(&recording);
	return done;
}
