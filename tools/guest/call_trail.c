#include "tools/guest/call_trail.h"

struct call_trail *trail_of(struct call_trails *trails, const struct model_flow *flow)
{
	if (vector_extend(&trails->by_flow, (size_t)flow->number + 1))
		return &trails->by_flow.items[flow->number];
	trails->out_of_memory = true;
	return NULL;
}

static bool is_outermost(enum frame_kind kind)
{
	return kind == FRAME_BASE || kind == FRAME_EXCEPTION;
}

/* Drops the steps of the frames that had ended when `step` was taken. */
static void drop_ended(struct call_trail *trail, const struct trail_step *step, bool is_new_frame)
{
	for (; trail->count; trail->count--) {
		const struct trail_step *old = vector_last(trail);

		if (old->depth < step->depth || (old->depth == step->depth && !is_new_frame &&
						 old->frame_kind == step->frame_kind))
			return;
	}
}

/* A jump back to an earlier step of the same frame drops those after it, so the trail is short. */
static bool go_back(struct call_trail *trail, const struct trail_step *step)
{
	for (size_t i = trail->count; i-- && trail->items[i].depth == step->depth;) {
		const struct trail_step *old = &trail->items[i];

		if (step->function ? old->function == step->function
				   : old->target == step->target) {
			trail->count = i + 1;
			return true;
		}
	}
	return false;
}

bool trails_arrive(struct call_trails *trails, const struct model_flow *flow, enum arrival how,
		   struct trail_step step)
{
	struct call_trail *trail = trail_of(trails, flow);
	bool is_new_frame = how == ARRIVES_BY_CALL || how == ARRIVES_BY_EXCEPTION;
	const struct trail_step *last;
	size_t before;

	if (!trail)
		return false;
	step.depth = flow_depth(flow);
	step.frame_kind = flow->top->kind;
	before = trail->count;
	drop_ended(trail, &step, is_new_frame);
	last = trail->count ? vector_last(trail) : NULL;
	if (last && last->depth == step.depth && how == ARRIVES_BY_RETURN) {
		if (last->function == step.function)
			return false;
		/* A return from the outermost function starts another, as when a task begins. */
		if (trail->count == before && is_outermost(step.frame_kind))
			drop_ended(trail, &step, true);
	}
	if (go_back(trail, &step))
		return false;
	if (!last || last->depth < step.depth)
		step.site = flow->top->pc;
	trails->out_of_memory |= !vector_push(trail, step);
	return true;
}

void trails_copy(struct call_trails *trails, const struct model_flow *copy)
{
	struct call_trail *to = trail_of(trails, copy);
	const struct call_trail *from = to ? &trails->by_flow.items[copy->copied->number] : NULL;

	for (size_t i = 0; from && i < from->count && from->items[i].depth < flow_depth(copy); i++)
		trails->out_of_memory |= !vector_push(to, from->items[i]);
}

void trails_free(struct call_trails *trails)
{
	for (size_t i = 0; i < trails->by_flow.count; i++)
		vector_free(&trails->by_flow.items[i]);
	vector_free(&trails->by_flow);
}
