#include "tools/analysis/whatif/core_clocks.h"

static int64_t later(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

static int64_t earlier(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static void count_work(struct core_clocks *self)
{
	const uint64_t cycles = self->is_waiting ? 0 : self->now - self->counted;

	for (enum assumption i = 0; i < ASSUMPTION_COUNT; i++)
		self->assumed[i] += (int64_t)cycles;
	self->worked += cycles;
	self->counted = self->now;
}

void clocks_skip_to(struct core_clocks *clocks, uint64_t cycle)
{
	count_work(clocks);
	clocks->now = clocks->counted = max_u64(clocks->now, cycle);
}

static const struct clock_mark *awaited_mark(const struct core_clocks *source,
					     const struct path_event *event)
{
	const bool is_kept = source->mark_count - event->mark <= KEPT_MARKS;

	return &source->marks[(is_kept ? event->mark : source->mark_count) % KEPT_MARKS];
}

uint64_t clocks_awaited_cycle(const struct core_clocks *source, const struct path_event *event)
{
	const struct clock_mark *mark = awaited_mark(source, event);

	if (event->mark >= source->mark_count)
		return UINT64_MAX;
	return (uint64_t)later((int64_t)(mark->now + event->cycle - mark->recorded), 0);
}

static void add_mark(struct core_clocks *self, uint64_t recorded)
{
	struct clock_mark *mark = &self->marks[self->mark_count % KEPT_MARKS];

	if (!self->mark_count++) {
		clocks_skip_to(self, recorded);
		for (enum assumption i = 0; i < ASSUMPTION_COUNT; i++)
			self->assumed[i] = (int64_t)recorded;
	}
	mark->recorded = recorded;
	mark->now = self->now;
	memcpy(mark->assumed, self->assumed, sizeof(mark->assumed));
}

static void await(struct core_clocks *self, const struct path_event *event,
		  const struct core_clocks *source)
{
	const struct clock_mark *mark = awaited_mark(source, event);
	const int64_t delay = (int64_t)(event->cycle - mark->recorded);
	int64_t *in_order = &self->assumed[ASSUME_SAME_ORDER];
	int64_t *in_any_order = &self->assumed[ASSUME_ANY_ORDER];
	int64_t until = mark->assumed[ASSUME_ANY_ORDER] + delay;

	*in_order = later(*in_order, mark->assumed[ASSUME_SAME_ORDER] + delay);
	if (event->most_stall != UINT32_MAX)
		until = earlier(until, *in_any_order + event->most_stall);
	*in_any_order = later(until, *in_any_order - event->polled);
	clocks_skip_to(self, clocks_awaited_cycle(source, event));
	self->is_waiting = false;
}

void clocks_apply(struct core_clocks *clocks, const struct path_event *event,
		  const struct core_clocks *source)
{
	count_work(clocks);
	if (event->kind == EVENT_MARK)
		add_mark(clocks, event->cycle);
	else if (event->kind == EVENT_AWAIT)
		await(clocks, event, source);
	else if (event->kind != EVENT_END)
		clocks->is_waiting = true;
}
