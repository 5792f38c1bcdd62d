#include "tools/check/handlers/interruptions.h"

static struct interruption **link_to(struct interruptions *all, uint32_t pc, uint32_t sp)
{
	struct interruption **link = &all->buckets[(pc ^ sp ^ sp >> 10) / 4 % INTERRUPTION_BUCKETS];

	while (*link && ((*link)->state.pc != pc || (*link)->state.gpr[STACK_POINTER] != sp))
		link = &(*link)->next;
	return link;
}

struct interruption *interruptions_find(struct interruptions *all, uint32_t pc, uint32_t sp)
{
	return *link_to(all, pc, sp);
}

struct interruption *interruptions_open(struct interruptions *all, uint32_t pc, uint32_t sp)
{
	struct interruption **link = link_to(all, pc, sp);
	struct interruption *opened = *link;

	if (!opened) {
		opened = all->unused ? all->unused : calloc(1, sizeof(*opened));
		if (!opened)
			return NULL;
		all->unused = opened->next;
		all->count++;
		opened->next = NULL;
		opened->state.pc = pc;
		opened->state.gpr[STACK_POINTER] = sp;
		*link = opened;
	}
	opened->is_ambiguous = opened->open_count++ != 0;
	return opened;
}

void interruptions_close(struct interruptions *all, struct interruption *interruption)
{
	const struct register_state *state = &interruption->state;

	if (--interruption->open_count)
		return;
	*link_to(all, state->pc, state->gpr[STACK_POINTER]) = interruption->next;
	interruption->next = all->unused;
	all->unused = interruption;
	all->count--;
}

static void free_list(struct interruption **first)
{
	while (*first) {
		struct interruption *interruption = *first;

		*first = interruption->next;
		race_context_free(&interruption->races);
		free(interruption);
	}
}

void interruptions_clear(struct interruptions *all)
{
	for (size_t i = 0; i < INTERRUPTION_BUCKETS; i++)
		free_list(&all->buckets[i]);
	free_list(&all->unused);
	all->count = 0;
}
