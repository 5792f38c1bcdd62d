#include "tools/machine/recorded_part.h"

#include "support/base/clock.h"
#include "support/trace/block.h"
#include "tools/guest/effect.h"
#include "tools/guest/fast_forward.h"
#include "tools/machine/part_bound.h"

enum stage { BEFORE_PART, IN_PART, AFTER_PART };

/* What the search for a bound needs of a tag. Zero-initialised has not run yet. */
struct tag_summary {
	uint64_t runs; /* that `totals` lacks */
	uint32_t cycles;
	bool is_ordinary; /* it is known, and is no bound */
	bool awaits_slot;
};

/* A core that is not the current one. */
struct paused_search {
	uint64_t cycle;
	bool in_slot;
};

/* A core that has run nothing of the part yet. */
struct absent_core {
	uint64_t behind; /* the cycles of its sleep that still lie before the part */
	bool is_absent;
};

struct recorded_part {
	struct recording_gate gate;
	struct part_bound from, until;
	enum stage stage;

	/* The thread's own view of the program, and of the files that a kernel maps. */
	struct image *image;
	struct guest_files files;
	struct guest_images images;
	struct fast_forward *fast_forward; /* NULL once the part has begun */

	VECTOR(struct tag_summary) summaries; /* by tag_index */
	const struct trace_block *definitions;
	uint64_t cycle; /* the core's clock */
	bool in_slot;	/* the next block is a delay slot, which stays with its jump */
	bool is_first;	/* the next block began the part, so it cannot end it */
	struct totals totals,
		before; /* of the trace that has been searched; of that before the part */
	bool out_of_memory;

	uint32_t core_count;
	uint32_t core, written_core; /* that the search has come to, and the writing */
	struct paused_search paused[MAX_CORES];
	struct absent_core absent[MAX_CORES];
	uint32_t absent_count;
};

static void add_runs(struct recorded_part *part)
{
	for (size_t i = 1; i < part->summaries.count; i++) {
		const struct trace_block *block = &part->definitions[i];
		uint64_t runs = part->summaries.items[i].runs;

		if (runs) {
			struct totals once = trace_block_totals(block, 0, block->insn_count);

			totals_add(&part->totals, &once, runs);
		}
	}
	part->summaries.count = 0;
}

static void forget_tags(void *self)
{
	struct recorded_part *part = self;

	add_runs(part);
	if (part->fast_forward)
		fast_forward_forget_tags(part->fast_forward);
}

static void see_event(struct recorded_part *part, struct trace_event event)
{
	if (event.kind == TRACE_IDLE) {
		part->cycle += trace_idle_cycles(&event);
		part->totals.cycles[CAUSE_IDLE] += trace_idle_cycles(&event);
	} else if (event.kind == TRACE_RESTORED) {
		part->cycle = trace_event_cycles(&event);
	} else if (event.kind == TRACE_EXCEPTION) {
		part->in_slot = false;
	} else if (event.kind == TRACE_CORE) {
		part->paused[part->core] = (struct paused_search){ part->cycle, part->in_slot };
		part->core = event.values[0];
		part->cycle = part->paused[part->core].cycle;
		part->in_slot = part->paused[part->core].in_slot;
	}
	images_see_event(&part->images, &event);
}

/* Stops at an event, at a block that is not ordinary, and at the cycle. */
static const uint32_t *pass_ordinary(struct recorded_part *part, const uint32_t *raw,
				     const uint32_t *end, uint64_t stop_cycle)
{
	struct tag_summary *summaries = part->summaries.items, *last = NULL;
	uint64_t cycle = part->cycle;

	for (; raw < end && cycle < stop_cycle && summaries[tag_index(*raw)].is_ordinary;
	     raw += tag_length(*raw)) {
		last = &summaries[tag_index(*raw)];
		last->runs++;
		cycle += last->cycles;
	}
	part->cycle = cycle;
	part->in_slot = last ? last->awaits_slot : part->in_slot;
	return raw;
}

/* Counts the block, unless it is the bound. */
static bool pass_block(struct recorded_part *part, uint32_t index, const struct part_bound *bound)
{
	const struct trace_block *block = &part->definitions[index];
	struct tag_summary *summary = &part->summaries.items[index];
	struct totals totals = trace_block_totals(block, 0, block->insn_count);
	bool is_bound = part_bound_is_in(bound, block, &part->images);
	bool is_due = bound->kind == BOUND_CYCLE && part->cycle >= bound->number && !part->in_slot;

	if (is_due || (is_bound && !part->is_first))
		return false;
	summary->cycles = (uint32_t)totals_cycles(&totals);
	summary->is_ordinary = !is_bound;
	summary->awaits_slot = block_effect_of(block).awaits_slot;
	summary->runs++;
	part->cycle += summary->cycles;
	part->in_slot = summary->awaits_slot;
	part->is_first = false;
	return true;
}

/* Returns the block at which the bound is reached, or else the trace's end. */
static const uint32_t *find_bound(struct recorded_part *part, const struct raw_trace *trace,
				  const struct part_bound *bound)
{
	uint64_t stop_cycle = bound->kind == BOUND_CYCLE ? bound->number : NEVER;
	const uint32_t *raw = trace->start;

	part->definitions = trace->definitions;
	part->out_of_memory |= !vector_extend(&part->summaries, trace->definition_count);
	while (!part->out_of_memory &&
	       (raw = pass_ordinary(part, raw, trace->end, stop_cycle)) < trace->end) {
		if (raw_is_event(raw))
			see_event(part, raw_event(raw));
		else if (!pass_block(part, tag_index(*raw), bound))
			return raw;
		raw += tag_length(*raw);
	}
	return trace->end;
}

static void write_late_start(const struct trace_sink *sink, uint64_t cycles)
{
	if (cycles)
		sink->write_event(sink->self,
				  &(struct trace_event){ TRACE_LATE_START,
							 .values = { (uint32_t)cycles,
								     (uint32_t)(cycles >> 32) } });
}

static void write_core(const struct trace_sink *sink, uint32_t core)
{
	sink->write_event(sink->self, &(struct trace_event){ TRACE_CORE, .values = { core } });
}

/* The part's time counts from the clock of the core that begins it. */
static void await_other_cores(struct recorded_part *part, const struct trace_sink *sink)
{
	for (uint32_t core = 0; core < part->core_count; core++) {
		const uint64_t cycle = part->paused[core].cycle,
			       earlier = min_u64(cycle, part->cycle);

		if (core == part->core)
			continue;
		part->absent[core] = (struct absent_core){ part->cycle - earlier, true };
		part->absent_count++;
		write_core(sink, core);
		write_late_start(sink, cycle - earlier);
	}
	if (part->absent_count)
		write_core(sink, part->core);
	part->written_core = part->core;
}

/* A sleep that began before the part follows no instruction of it, so it only moves the clock. */
static void write_piece(struct recorded_part *part, struct raw_trace piece,
			const struct trace_sink *sink)
{
	const uint32_t *end = piece.end;

	for (const uint32_t *raw = piece.start; part->absent_count && raw < end;
	     raw += tag_length(*raw)) {
		struct absent_core *core = &part->absent[part->written_core];
		const struct trace_event event =
			raw_is_event(raw) ? raw_event(raw) : (struct trace_event){ 0 };
		const uint64_t cycles = trace_event_cycles(&event),
			       earlier = min_u64(cycles, core->behind);

		if (!raw_is_event(raw)) {
			part->absent_count -= core->is_absent;
			core->is_absent = false;
		} else if (event.kind == TRACE_CORE) {
			part->written_core = event.values[0];
		} else if (event.kind == TRACE_IDLE && core->is_absent) {
			piece.end = raw;
			sink->write(sink->self, &piece);
			piece.start = raw + tag_length(*raw);
			write_late_start(sink, cycles - earlier);
			core->behind -= earlier;
			part->before.cycles[CAUSE_IDLE] += cycles;
		}
	}
	piece.end = end;
	sink->write(sink->self, &piece);
}

static void begin_part(struct recorded_part *part, const struct trace_block *first,
		       const struct trace_sink *sink)
{
	part->out_of_memory |=
		!fast_forward_restate(part->fast_forward, first, part->cycle,
				      (struct event_sink){ sink->write_event, sink->self });
	fast_forward_destroy(part->fast_forward);
	part->fast_forward = NULL;
	add_runs(part);
	part->before = part->totals;
	part->stage = IN_PART;
	part->is_first = true;
	await_other_cores(part, sink);
}

static void pass_trace(void *self, const struct raw_trace *trace, const struct trace_sink *sink)
{
	struct recorded_part *part = self;
	struct raw_trace piece = *trace;

	if (part->stage == BEFORE_PART) {
		piece.end = find_bound(part, trace, &part->from);
		fast_forward_follow(part->fast_forward, &piece);
		if (piece.end == trace->end)
			return;
		begin_part(part, &trace->definitions[tag_index(*piece.end)], sink);
		piece.start = piece.end;
		piece.end = trace->end;
	}
	if (part->stage != IN_PART)
		return;
	if (part->until.kind != BOUND_NONE)
		piece.end = find_bound(part, &piece, &part->until);
	write_piece(part, piece, sink);
	if (piece.end == trace->end)
		return;
	add_runs(part);
	part->stage = AFTER_PART;
	sink->write_event(sink->self,
			  &(struct trace_event){ TRACE_END, .values = { RECORDED_PART } });
}

static struct totals totals_of_part(void *self, const struct totals *of_run)
{
	const struct recorded_part *part = self;
	struct totals totals = part->stage == AFTER_PART ? part->totals : *of_run;

	if (part->stage == BEFORE_PART)
		return (struct totals){ 0 };
	totals_add(&totals, &part->before, UINT64_MAX); /* subtracts */
	return totals;
}

static bool parse_bounds(struct recorded_part *part, const struct section *sim, bool has_sysroot,
			 struct error *err)
{
	const struct part_bound *from = &part->from, *until = &part->until;

	if (!part_bound_parse(&part->from, "--record-from", section_text(sim, "record_from", NULL),
			      part->image, has_sysroot, err) ||
	    !part_bound_parse(&part->until, "--record-until",
			      section_text(sim, "record_until", NULL), part->image, has_sysroot,
			      err))
		return false;
	return from->kind != BOUND_CYCLE || until->kind != BOUND_CYCLE ||
	       from->number < until->number ||
	       fail(err, "--record-until=%s is not after --record-from=%s", until->text,
		    from->text);
}

static void ignore_warning(void *self, const char *message)
{
	(void)self;
	(void)message;
}

static bool set_up(struct recorded_part *part, const struct section *sim, struct image *image,
		   const struct recording_context *context, struct error *err)
{
	bool has_sysroot = context->sysroot && *context->sysroot;

	part->gate = (struct recording_gate){ pass_trace, forget_tags, totals_of_part, part };
	/* The reports give these warnings, and this thread must not. */
	part->files.reporter = (struct reporter){ ignore_warning, NULL, NULL };
	part->images.files = &part->files;
	part->core_count = context->core_count;
	part->image = image_open_shared(image, err);
	if (!part->image || !parse_bounds(part, sim, has_sysroot, err) ||
	    !files_add_loaded(&part->files, part->image, context->image_name, err) ||
	    (has_sysroot && !files_set_sysroot(&part->files, context->sysroot, err)))
		return false;
	if (part->from.kind == BOUND_NONE) {
		part->stage = IN_PART;
		return true;
	}
	part->fast_forward = fast_forward_create(part->image, context);
	return part->fast_forward || fail_no_memory(err);
}

bool recorded_part_is_wanted(const struct config *config)
{
	const struct section *sim = config_section(config, "sim");

	return section_text(sim, "record_from", NULL) || section_text(sim, "record_until", NULL);
}

bool recorded_part_open(struct recorded_part **part, const struct config *config,
			struct image *image, const struct recording_context *context,
			struct error *err)
{
	if (!recorded_part_is_wanted(config))
		return true;
	*part = calloc_or_fail(sizeof(**part), err);
	return *part && set_up(*part, config_section(config, "sim"), image, context, err);
}

const struct recording_gate *recorded_part_gate(const struct recorded_part *part)
{
	return part ? &part->gate : NULL;
}

bool recorded_part_check(const struct recorded_part *part, const struct reporter *reporter,
			 struct error *err)
{
	struct error why;

	if (!part)
		return true;
	if (part->out_of_memory)
		return fail(err, "out of memory while recording");
	if (part->stage == BEFORE_PART) {
		part_bound_explain_miss(&part->from, part->cycle, "", &why);
		return fail(err, "nothing was recorded, as %s", why.message);
	}
	if (part->stage == IN_PART && part->until.kind != BOUND_NONE) {
		part_bound_explain_miss(&part->until, part->cycle,
					part->from.kind ? " after the recording began" : "", &why);
		report_warning(reporter, "the run was recorded to its end, as %s", why.message);
	}
	return true;
}

void recorded_part_close(struct recorded_part *part)
{
	if (!part)
		return;
	fast_forward_destroy(part->fast_forward);
	vector_free(&part->summaries);
	images_free(&part->images);
	files_free(&part->files);
	image_close(part->image);
	free(part);
}
