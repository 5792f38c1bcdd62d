/*
 * mor1kx's pipeline flush. When the memory stage raises an exception, fetch is up to four words
 * ahead. Those words never complete, but they fill cache lines, and the handler waits for them.
 */
#include "cpu/timing/mor1kx/stages.h"

static void move_on(struct wrong_path *path, int32_t offset)
{
	if (offset == OFFSET_UNKNOWN || path->offset == OFFSET_UNKNOWN)
		path->offset = OFFSET_UNKNOWN;
	else
		path->offset += offset;
}

static struct insn instruction_at(const struct mor1kx_step *step, uint32_t paddr)
{
	if (is_unknown(paddr))
		return (struct insn){ .opcode = OP_nop };
	return decode(request_at(step, REQUEST_INSTRUCTION_WORD, paddr));
}

static void decode_wrong_path(struct mor1kx_step *step, struct wrong_path *path, int32_t fetched)
{
	struct mor1kx_state *pipeline = step->pipeline;
	uint32_t paddr = fetch_paddr(step, path->offset);
	struct insn insn = instruction_at(step, paddr);
	bool was_held = is_held(pipeline);

	pass_decode(step, &insn, fetched);
	if (was_held)
		path->end = step->previous_done;
	move_on(path, steer_fetch_blindly(step, &insn, paddr));

	/* l.rfe, or a slow operation in execute, keeps fetch still until the flush. */
	if (insn.opcode == OP_rfe)
		pipeline->fetch.start = path->end + 1;
	else if (execute_stall(step->config, &insn, 0) && pipeline->decode.left < path->end)
		freeze(step, pipeline->decode.left + 1, path->end + 1);
}

void wrong_path_release(struct mor1kx_step *step, struct wrong_path *path)
{
	struct mor1kx_state *pipeline = step->pipeline;

	if (!is_held(pipeline))
		return;
	if (step->insn->flags & BLOCK_FETCH_FAULT)
		release_held(step, path->end);
	else
		decode_wrong_path(
			step, path,
			fetch_word(step, fetch_paddr(step, path->offset), pipeline->fetch.start));
}

/* Leaves in fetch.start the cycle in which the last fetch is, or would first be, answered. */
void wrong_path_follow(struct mor1kx_step *step, struct wrong_path *path)
{
	struct fetch_port *port = &step->pipeline->fetch;

	if (step->insn->flags & BLOCK_FETCH_FAULT)
		return;
	for (;;) {
		uint32_t paddr = fetch_paddr(step, path->offset);
		int32_t start = thawed(step, port->start);
		/* A bus fetch can start in the cycle of the flush; an I-cache look-up cannot. */
		int32_t limit = path->end + !fetch_is_cached(step, paddr, start);
		int32_t fetched = fetch_before(step, paddr, start, limit);

		if (fetched >= path->end) {
			port->start = later(start, fetched);
			return;
		}
		decode_wrong_path(step, path, fetched);
	}
}

/* last_fetch through the I-cache. The flush has turned the IMMU off, so the address is virtual. */
static int32_t last_cached_fetch(struct mor1kx_step *step, struct wrong_path path)
{
	const struct timed_insn *insn = step->insn;
	int32_t flush = path.end;

	if (step->pipeline->fetch.start == flush && !is_frozen(step, flush) &&
	    fetch_is_ready(step, fetch_paddr(step, path.offset), flush))
		move_on(&path, 4);

	uint32_t paddr = insn->pc + (uint32_t)path.offset;

	if (path.offset == OFFSET_UNKNOWN)
		paddr = insn->pc == insn->paddr ? PADDR_UNKNOWN : insn->pc;
	return fetch_is_ready(step, paddr, flush + 1) ? flush + 1 : flush + 2;
}

/* last_fetch after a fetch fault. On misses, fetch delivers a dummy word every other cycle. */
static int32_t last_refused_fetch(struct mor1kx_step *step, int32_t flush)
{
	uint32_t pc = step->insn->pc & ~3U;
	bool was_hitting = step->pipeline->fetch.enabled &&
			   fetch_is_ready(step, pc & UNTRANSLATED_BITS, flush);

	return was_hitting && !fetch_is_ready(step, pc, flush + 1) ? flush + 2 : flush + 1;
}

/* The first cycle after the flush in which fetch delivers a word, real or dummy. */
static int32_t last_fetch(struct mor1kx_step *step, const struct wrong_path *path)
{
	int32_t answered = step->pipeline->fetch.start;

	if (step->insn->flags & BLOCK_FETCH_FAULT)
		return last_refused_fetch(step, path->end);
	if (fetch_is_cached(step, step->insn->paddr, path->end))
		return last_cached_fetch(step, *path);
	return later(answered, path->end + 2);
}

void wrong_path_flush(struct mor1kx_step *step, const struct wrong_path *path)
{
	struct fetch_port *port = &step->pipeline->fetch;

	port->start = last_fetch(step, path) + 1;
	port->restart = RESTART_VECTOR;
	empty_pipeline(step->pipeline, path->end);
}

void empty_pipeline(struct mor1kx_state *pipeline, int32_t now)
{
	pipeline->decode = (struct decode_stage){
		.left = now - DECODE_TO_MEMORY,
		.written = NO_REGISTER,
		.written_late = NO_REGISTER,
		.counter = pipeline->decode.counter,
	};
	pipeline->held_until = LONG_AGO;
	pipeline->fetch.promoted = false;
	forget_last_operation(&pipeline->data);
}
