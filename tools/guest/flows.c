/* The frames and open handlers of a flow (model.h). */
#include "tools/guest/internal.h"

enum {
	FIRST_ROOM = 8,
	/* From this depth on, a call without a frame of its own is taken never to return. */
	DEEPEST_WITHOUT_FRAMES = 1 << 16,
};

static struct model_flow *create_with_room(struct guest_model *model, size_t room)
{
	struct model_flow *flow = calloc(1, sizeof(*flow));
	struct model_frame *base = calloc(room, sizeof(*base));

	if (!model_got(model, flow && base && vector_push(&model->flows, flow))) {
		free(flow);
		free(base);
		return NULL;
	}
	*base = (struct model_frame){ .return_address = NO_RETURN_ADDRESS, .kind = FRAME_BASE };
	flow->top = flow->base = base;
	flow->last = base + room - 1;
	flow->number = (uint32_t)model->flows.count - 1;
	return flow;
}

struct model_flow *flow_create(struct guest_model *model)
{
	return create_with_room(model, FIRST_ROOM);
}

struct model_flow *flow_copy(struct guest_model *model, const struct model_flow *original,
			     uint32_t depth)
{
	struct model_flow *flow = create_with_room(model, (size_t)depth + FIRST_ROOM);

	if (flow) {
		memcpy(flow->base, original->base, ((size_t)depth + 1) * sizeof(*flow->base));
		flow->top += depth;
		flow->copied = original;
	}
	return flow;
}

void flow_free(struct model_flow *flow)
{
	vector_free(&flow->handlers);
	free(flow->base);
	free(flow);
}

static bool grow(struct guest_model *model, struct model_flow *flow)
{
	size_t count = (size_t)flow_depth(flow) + 1;
	struct model_frame *base = reallocarray(flow->base, 2 * count, sizeof(*base));

	if (!model_got(model, base))
		return false;
	flow->base = base;
	flow->top = base + count - 1;
	flow->last = base + 2 * count - 1;
	return true;
}

/* Makes room by ending the innermost call or handler. */
static void drop_top(struct model_flow *flow)
{
	if (flow->top->kind == FRAME_EXCEPTION)
		flow->handlers.count--;
	flow->top--;
}

bool flow_push(struct guest_model *model, struct model_frame frame)
{
	struct model_flow *flow = model->flow;

	if (flow->top == flow->last) {
		uint32_t depth = flow_depth(flow);

		if (depth >= DEEPEST_WITHOUT_FRAMES && flow->base[depth / 2].sp == frame.sp) {
			drop_top(flow);
		} else if (depth + 1 >= MAX_CALL_DEPTH) {
			drop_top(flow);
			model->dropped_calls++;
		} else if (!grow(model, flow)) {
			return false;
		}
	}
	*++flow->top = frame;
	return true;
}

void flow_close_handlers(struct model_flow *flow, uint32_t level)
{
	if (level >= flow_level(flow))
		return;
	flow->top = flow->base + flow->handlers.items[level].depth - 1;
	flow->handlers.count = level;
}

/* A handler that meets its own exception with the same r1 has lost its way back. */
static void close_repeated_handler(struct guest_model *model, uint32_t vector)
{
	struct model_flow *flow = model->flow;

	for (uint32_t level = flow_level(flow); level--;) {
		const struct model_handler *handler = &flow->handlers.items[level];

		if (flow->base[handler->depth].sp != model->sp)
			return;
		if (handler->vector == vector)
			flow_close_handlers(flow, level);
	}
}

void flow_open_handler(struct guest_model *model, const struct trace_event *exception)
{
	struct model_flow *flow = model->flow;
	struct model_handler handler = { .vector = exception->values[0], .stack = model->stack };

	close_repeated_handler(model, handler.vector);
	if (!model_got(model, vector_reserve(&flow->handlers, flow->handlers.count + 1)) ||
	    !flow_push(model, (struct model_frame){ exception->values[1], model->sp,
						    NO_RETURN_ADDRESS, FRAME_EXCEPTION }))
		return;
	handler.depth = flow_depth(flow);
	if (handler.vector == VECTOR_INTERRUPT)
		handler.line = exception->values[2];
	if (vector_is_interrupt(handler.vector))
		handler.interrupt = handler.vector;
	else if (flow_level(flow))
		handler.interrupt = flow_handler(flow)->interrupt;
	flow->handlers.items[flow->handlers.count++] = handler;
}

bool flow_unwind(struct guest_model *model)
{
	struct model_flow *flow = model->flow;
	const struct model_frame *before = flow->top;

	for (uint32_t level = flow_level(flow); model->stack && level--;) {
		const struct model_handler *handler = &flow->handlers.items[level];

		if (handler->stack != model->stack)
			continue;
		if (flow->base[handler->depth].sp >= model->sp)
			break;
		flow_close_handlers(flow, level);
	}
	while ((flow->top->kind == FRAME_CALL || flow->top->kind == FRAME_SIGNAL) &&
	       flow->top->sp < model->sp && stack_holds(model->stack, flow->top->sp))
		flow->top--;
	return flow->top != before;
}

/*
 * Several calls may share one r1, since a function written in assembly can call without a frame.
 * A return to none of them, as by longjmp or to a C++ landing pad, ends them all.
 */
void flow_jump(struct guest_model *model, enum transfer transfer, uint32_t target)
{
	struct model_flow *flow = model->flow;
	bool returns = transfer == TRANSFER_RETURN;
	struct model_frame *frame;

	if (returns && !model->was_set && flow->top->return_address == target) {
		flow->top--;
		return;
	}
	if (model->was_set || returns)
		returns |= flow_unwind(model);
	for (frame = flow->top; frame->kind == FRAME_CALL && frame->sp == model->sp; frame--) {
		if (frame->return_address == target) {
			flow->top = frame - 1;
			return;
		}
	}
	if ((returns || model->was_set) && flow->top->return_address == target)
		flow->top--;
	else if (returns)
		flow->top = frame;
}
