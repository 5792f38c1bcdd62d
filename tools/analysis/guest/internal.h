/* The state that the trackers behind guest.h share. */
#ifndef TOOLS_ANALYSIS_GUEST_INTERNAL_H
#define TOOLS_ANALYSIS_GUEST_INTERNAL_H

#include "tools/analysis/guest/allocations.h"
#include "tools/analysis/guest/fields.h"
#include "tools/analysis/guest/interrupts.h"
#include "tools/analysis/guest/objects.h"
#include "tools/analysis/guest/phases.h"
#include "tools/analysis/guest/statics.h"

/* What is known in advance of a "code", a distinct block of the recording's current chunk. */
struct guest_code {
	struct block_effect effect;
	uint32_t phase; /* the phase that the code starts, plus 1; or 0 */
	uint32_t pc;
	uint32_t place; /* for GUEST_INTERRUPTS; see interrupts_place */
};

struct guest {
	uint32_t flags; /* of the latest block that the model was shown */
	struct guest_state state;
	uint32_t trackers; /* enum guest_tracker */
	struct replay *replay;
	struct image *image; /* or NULL */
	struct guest_model model;

	/* Counts of changes, for struct data_lookup. `any` adds those of the heap and mappings. */
	struct {
		uint64_t layout, any;
		/* By handle: those of the layout, and of the heap blocks that share the count. */
		uint64_t of_block[BLOCK_CHANGE_COUNTS];
	} changes;
	uint32_t heap_layers;	/* the kernel heap's, as last counted there */
	uint64_t stack_changes; /* the model's, as last counted there */

	VECTOR(struct guest_code) codes; /* by variant, and after those by code */
	struct intern_table texts;
	VECTOR(const char *) names[ENTITY_COUNT];
	VECTOR(struct guest_object) objects;
	VECTOR(uint32_t) stack_objects; /* by stack; 0 until one is needed */

	struct phases phases;
	struct statics statics;
	struct fields fields;
	struct allocations allocations;
	struct interrupts interrupts;
};

/* Formats a text that lasts as long as the guest. */
const char *guest_text(struct guest *guest, const char *format, ...) PRINTF_LIKE(2);

/* guest_add_name and guest_add_object return the new number. Names are not copied. */
uint32_t guest_add_name(struct guest *guest, enum guest_entity entity, const char *name);
void guest_rename(struct guest *guest, enum guest_entity entity, uint32_t number, const char *name);
uint32_t guest_add_object(struct guest *guest, const char *name, struct guest_object object);

/* The stack's object, brought up to date but for its name, which is final only after the replay. */
uint32_t guest_stack_object(struct guest *guest, const struct model_stack *stack);
void guest_finish_stack_objects(struct guest *guest);

static inline struct guest_object *guest_mutable_object(const struct guest *guest, uint32_t object)
{
	return &guest->objects.items[object];
}

static inline struct core_past *guest_past(struct guest *guest)
{
	return &guest->interrupts.cores[guest->model.core];
}

static inline void guest_layout_changed(struct guest *guest)
{
	guest->changes.layout++;
	guest->changes.any++;
	for (size_t i = 0; i < BLOCK_CHANGE_COUNTS; i++)
		guest->changes.of_block[i]++;
}

static inline void guest_block_changed(struct guest *guest, uint32_t handle)
{
	guest->changes.any++;
	guest->changes.of_block[handle % BLOCK_CHANGE_COUNTS]++;
}

static inline void stacks_release(struct guest *guest, struct range block)
{
	model_release_stacks(&guest->model, 0, block);
}

#endif
