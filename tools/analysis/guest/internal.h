/* The state that the trackers behind guest.h share: those of tasks, stacks, heap and so on. */
#ifndef TOOLS_ANALYSIS_GUEST_INTERNAL_H
#define TOOLS_ANALYSIS_GUEST_INTERNAL_H

#include "tools/analysis/guest/fields.h"
#include "tools/analysis/guest/phases.h"
#include "tools/analysis/guest/statics.h"
#include "tools/analysis/guest/tasks.h"

/* What is known in advance of a "code", a distinct block of the recording's current chunk. */
struct guest_code {
	struct stack_effect effect;
	uint32_t phase;	 /* the phase that the code starts, plus 1; or 0 */
	uint32_t pc;	 /* as it was linked */
	bool watched;	 /* the code may change the task, phase or a stack's bounds */
	bool needs_sync; /* always needs a synchronous step (replay/replay.h) */
};

struct guest {
	struct guest_state state;
	uint32_t trackers; /* enum guest_tracker */
	struct replay *replay;
	struct image *image; /* or NULL */
	bool has_addresses;
	bool in_user_mode;	/* as of the last block before an event */
	uint32_t kernel_offset; /* a paged kernel's virtual addresses less its physical ones */

	/* Counts of changes, for struct data_lookup. `any` adds those of the heap and mappings. */
	struct {
		uint64_t layout, any;
	} changes;

	VECTOR(struct guest_code) codes; /* by variant, and after those by code */
	struct stack_actions actions;
	struct intern_table texts;
	VECTOR(const char *) names[ENTITY_COUNT];
	VECTOR(struct guest_object) objects;

	struct tasks tasks;
	struct guest_stacks stacks;
	struct phases phases;
	struct statics statics;
	struct fields fields;
	struct guest_heap heap;
	struct interrupts interrupts;
};

/* Formats a text that lasts as long as the guest. */
const char *guest_text(struct guest *guest, const char *format, ...) PRINTF_LIKE(2);

/* guest_add_name and guest_add_object return the new number. Names are not copied. */
uint32_t guest_add_name(struct guest *guest, enum guest_entity entity, const char *name);
void guest_rename(struct guest *guest, enum guest_entity entity, uint32_t number, const char *name);
uint32_t guest_add_object(struct guest *guest, const char *name, struct guest_object object);

const struct symbol *guest_function(const struct guest *guest, uint32_t pc);

/* The name of the function at `pc`, or the address in hexadecimal if there is none. */
const char *guest_function_name(struct guest *guest, uint32_t pc);

static inline struct guest_object *guest_mutable_object(const struct guest *guest, uint32_t object)
{
	return &guest->objects.items[object];
}

static inline void guest_layout_changed(struct guest *guest)
{
	guest->changes.layout++;
	guest->changes.any++;
}

/* The pc as it was linked, which differs where a paged kernel's code runs with the MMU off. */
static inline uint32_t guest_linked(const struct guest *guest, uint32_t pc, uint32_t flags)
{
	return flags & BLOCK_IMMU || pc >= guest->kernel_offset ? pc : pc + guest->kernel_offset;
}

/* The address space of a block's stack: 0 for supervisor code, whose stacks all spaces share. */
static inline uint32_t guest_space(const struct guest *guest, uint32_t flags)
{
	return flags & BLOCK_SUPERVISOR || !(flags & BLOCK_DMMU) ? 0 : guest->replay->map.space;
}

#endif
