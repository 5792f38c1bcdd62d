/* What the guest's trackers share. */
#ifndef TOOLS_ANALYSIS_GUEST_INTERNAL_H
#define TOOLS_ANALYSIS_GUEST_INTERNAL_H

#include "tools/analysis/guest/fields.h"
#include "tools/analysis/guest/phases.h"
#include "tools/analysis/guest/statics.h"
#include "tools/analysis/guest/tasks.h"

/* What is planned for a variant of the current chunk. */
struct guest_code {
	struct stack_effect effect;
	uint32_t phase;	 /* that it starts, plus 1; or 0 */
	uint32_t pc;	 /* as it was linked */
	bool watched;	 /* it can matter even while nothing is under way */
	bool needs_sync; /* whatever the stack pointer is */
};

struct guest {
	struct guest_state state;
	uint32_t trackers; /* enum guest_tracker */
	struct replay *replay;
	struct image *image; /* or NULL */
	bool has_addresses, out_of_memory;
	bool in_user_mode;	/* as of the last block before an event */
	uint32_t kernel_offset; /* a paged kernel's virtual addresses less its physical ones */

	/* What a struct place watches: the layout changes seldom, the heap and mappings often. */
	struct {
		uint64_t layout, any;
	} changes;

	struct bytes codes, actions;
	struct intern_table texts;
	struct bytes names[ENTITY_COUNT]; /* const char * */
	struct bytes objects;		  /* struct guest_object */

	struct tasks tasks;
	struct guest_stacks stacks;
	struct phases phases;
	struct statics statics;
	struct fields fields;
	struct guest_heap heap;
	struct interrupts interrupts;
};

/* Lack of memory is noted in the guest, and these give an empty string, NULL or number 0. */
const char *guest_text(struct guest *guest, const char *format, ...) PRINTF_LIKE(2);
uint32_t guest_add_name(struct guest *guest, enum guest_entity entity, const char *name);
void guest_rename(struct guest *guest, enum guest_entity entity, uint32_t number, const char *name);
uint32_t guest_add_object(struct guest *guest, const char *name, struct guest_object object);

/* Gives each distinct key a counter in the list, which starts at 0. */
uint32_t *guest_counter(struct guest *guest, struct keyed_list *counters, const void *key,
			size_t size);

const struct symbol *guest_function(const struct guest *guest, uint32_t pc);

/* The address in hexadecimal if it has none. */
const char *guest_function_name(struct guest *guest, uint32_t pc);

static inline struct guest_object *guest_mutable_object(const struct guest *guest, uint32_t object)
{
	return &LIST_ITEMS(struct guest_object, guest->objects)[object];
}

static inline void guest_layout_changed(struct guest *guest)
{
	guest->changes.layout++;
	guest->changes.any++;
}

/* A paged kernel's code also runs with the MMU off. */
static inline uint32_t guest_linked(const struct guest *guest, uint32_t pc, uint32_t flags)
{
	return flags & BLOCK_IMMU || pc >= guest->kernel_offset ? pc : pc + guest->kernel_offset;
}

/* Supervisor code sees the same stacks in every address space. */
static inline uint32_t guest_space(const struct guest *guest, uint32_t flags)
{
	return flags & BLOCK_SUPERVISOR || !(flags & BLOCK_DMMU) ? 0 : guest->replay->map.space;
}

#endif
