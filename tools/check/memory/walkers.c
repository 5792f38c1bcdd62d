/* Tells an allocator's own code from the program's, outside the calls that are followed. */
#include "support/image/debug_info.h"
#include "tools/check/memory/report.h"

/* A walker's callees and callbacks count as part of it, to this depth. */
enum { WALKER_DEPTH = 8 };

struct code_judgement {
	const char *allocator; /* the one that the code is a copy of, or NULL */
	bool is_walker, resembles_walker;
};

static void consider(const struct allocator_list *list, const char *name,
		     struct code_judgement *judgement)
{
	enum allocator_part part = allocators_classify(list, name);

	judgement->is_walker |= part == ALLOCATOR_WALKER;
	if (part == ALLOCATOR_ITSELF)
		judgement->allocator = name;
}

static struct code_judgement judge(struct checker *checker, uint32_t pc)
{
	struct heap_checker *heap = &checker->heap;
	const struct allocator_list *list = &checker->machine->allocators.list;
	uint32_t number = intern(&heap->judged, &pc, sizeof(pc));
	struct code_judgement judgement = { 0 };
	struct inlined_call inlined[MAX_INLINED_CALLS];
	const struct symbol *function;

	if (number < heap->verdicts.count)
		return heap->verdicts.items[number];
	function = image_function_at(checker->image, pc);
	if (function)
		consider(list, function->linkage_name, &judgement);
	for (size_t i = image_inlined_calls(checker->image, pc, inlined, MAX_INLINED_CALLS); i--;)
		consider(list, inlined[i].function, &judgement);
	judgement.resembles_walker = allocator_code_resembles_walker(&heap->code, pc);
	checker->out_of_memory |=
		number == INTERN_FAILED || !vector_push(&heap->verdicts, judgement);
	return judgement;
}

static bool is_in_walker(struct checker *checker, uint32_t pc)
{
	const struct model_frame *frame = checker->model.flow->top;

	if (judge(checker, pc).is_walker)
		return true;
	for (uint32_t depth = 0; depth < WALKER_DEPTH && frame->kind == FRAME_CALL;
	     depth++, frame--)
		if (judge(checker, frame->pc).is_walker)
			return true;
	return false;
}

bool heap_excuses(struct checker *checker, uint32_t pc, uint8_t state)
{
	struct code_judgement judgement;

	if (checker->heap.has_unseen_calls || is_in_walker(checker, pc))
		return true;
	judgement = judge(checker, pc);
	if (judgement.allocator) {
		struct error text;

		checker->heap.has_unseen_calls = true;
		error_set(&text,
			  "the heap is not checked from here on: the compiler has inlined or "
			  "cloned %s; give it the attribute noipa",
			  judgement.allocator);
		report_warn(checker, text);
		return true;
	}
	return judgement.resembles_walker && undefined_reason_of(state) == UNDEFINED_RESERVED;
}

bool heap_has_inlined_allocator(const struct checker *checker)
{
	const struct allocator_list *list = &checker->machine->allocators.list;
	uint32_t address;

	for (const struct allocator *at = list->items; at != vector_end(list); at++)
		if (allocator_allocates(&at->function) &&
		    image_inlined_copies(checker->image, at->name, &address, 1))
			return true;
	return false;
}
