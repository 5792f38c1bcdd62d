/*
 * Finds the tasks of a described kernel: in its lists if the description has them, or else
 * wherever the types of variables lead, and among those that the probes have met.
 */
#include "support/image/debug_info.h"
#include "tools/guest/os/described.h"

/* Ends the walk of a list of timers that damage has made circular. */
enum { MAX_TIMERS = 1 << 16 };

struct task_search {
	struct described_os *kernel;
	struct os_reading reading;
	struct intern_table found;
	struct os_control_blocks *tasks;
};

/* False if the task has been found before. */
static bool add_task(struct task_search *search, uint32_t task)
{
	uint32_t known = search->found.count;

	return intern(&search->found, &task, sizeof(task)) == known &&
	       vector_push(search->tasks, task);
}

/*
 * A link points either to the next structure, or to the node within it that holds the link. A
 * circular list of nodes ends at the node that holds its head.
 */
struct list_walk {
	const struct os_reading *reading;
	const struct os_path *link;
	bool links_nodes;
	uint32_t node_offset, head, next;
};

static struct list_walk begin_walk(const struct described_os *kernel,
				   const struct os_reading *reading, const struct os_path *link,
				   const struct data_type *type, uint32_t head)
{
	struct list_walk walk = { .reading = reading, .link = link, .head = head };

	walk.links_nodes =
		link->type &&
		!is_same_structure(image_pointer_target(kernel->image, link->type), type);
	if (walk.links_nodes)
		walk.node_offset = link->offsets[0] - link->last_offset;
	os_read_word(kernel->guest, head, &walk.next);
	return walk;
}

/* The next structure's address, or 0. */
static uint32_t walk_on(struct list_walk *walk)
{
	const struct os_guest *guest = walk->reading->guest;
	uint32_t address = walk->next - walk->node_offset;

	if (!walk->next || address % 4 || !guest->locate(guest->self, address, 4) ||
	    (walk->links_nodes && walk->next + walk->link->last_offset == walk->head))
		return 0;
	walk->next = os_path_value(walk->reading, walk->link, address, 0);
	return address;
}

static bool is_in_use(const struct task_search *search, uint32_t task)
{
	const struct kernel_layout *layout = &search->kernel->layout;
	const struct os_guest *guest = search->kernel->guest;
	const uint8_t *bytes = guest->locate(guest->self, task, layout->task_type->size);
	char name[OS_NAME_BYTES];

	if (!task || task % 4 || !bytes)
		return false;
	if (layout->task_stack_pointer.type)
		return os_path_value(&search->reading, &layout->task_stack_pointer, task, 0) != 0;
	os_path_text(&search->reading, &layout->task_name, task, 0, name);
	return layout->task_name.type ? name[0] != '\0' : !all_zero(bytes, layout->task_type->size);
}

static void search_list(struct task_search *search, const struct os_path *path, uint32_t head)
{
	const struct kernel_layout *layout = &search->kernel->layout;
	struct list_walk walk;

	if (is_same_structure(path->type, layout->task_type)) {
		if (is_in_use(search, head))
			add_task(search, head);
		return;
	}
	walk = begin_walk(search->kernel, &search->reading, &layout->task_link, layout->task_type,
			  head);
	for (uint32_t task; (task = walk_on(&walk)) && add_task(search, task);)
		continue;
}

static bool is_or_points_to_task(const void *self, const struct data_type *type)
{
	const struct described_os *kernel = self;

	return points_to_task(kernel, type) || is_same_structure(type, kernel->layout.task_type);
}

static void search_parts(struct task_search *search, const struct typed_parts *parts, uint32_t base)
{
	for (const struct typed_part *at = parts->items; at < vector_end(parts); at++) {
		uint32_t task = base + at->address;

		if (at->type->kind == TYPE_POINTER)
			os_read_word(search->kernel->guest, task, &task);
		if (is_in_use(search, task))
			add_task(search, task);
	}
}

/* A debugger may have gone back to before a task was made, when its name was not there yet. */
static void search_followed(struct task_search *search)
{
	const struct task_probes *probes = &search->kernel->probes;

	for (const struct followed_task *at = probes->tasks.items; at < vector_end(&probes->tasks);
	     at++) {
		char name[OS_NAME_BYTES];

		read_task_name(search->kernel, at->told.control_block, name);
		if (at->id && strcmp(name, at->told.name) == 0)
			add_task(search, at->told.control_block);
	}
}

static void search_by_types(struct task_search *search, size_t first)
{
	struct described_os *kernel = search->kernel;
	const struct data_type *type = kernel->layout.task_type;
	const struct type_filter filter = { is_or_points_to_task, kernel };
	struct typed_parts links = { 0 };

	if (!kernel->has_task_parts)
		find_static_parts(&kernel->task_parts, &filter, kernel->image);
	kernel->has_task_parts = true;
	search_parts(search, &kernel->task_parts, 0);
	search_followed(search);
	for (size_t i = 0; i < type->member_count; i++)
		find_parts(&links, &filter,
			   (struct typed_part){ type->members[i].offset, type->members[i].type });
	for (size_t i = first; i < search->tasks->count; i++)
		search_parts(search, &links, search->tasks->items[i]);
	vector_free(&links);
}

void list_described_tasks(struct os *os, struct os_control_blocks *tasks)
{
	struct described_os *kernel = (struct described_os *)os;
	const struct os_paths *lists = &kernel->layout.task_lists;
	struct task_search search = { kernel, { .guest = kernel->guest }, .tasks = tasks };
	uint32_t current = os->type->current_task(os);
	size_t first = tasks->count;

	for (const struct os_path *list = lists->items; list < vector_end(lists); list++)
		for (uint32_t i = 0; i < list->count; i++)
			search_list(&search, list, os_path_address(&search.reading, list, 0, i));
	/* The running task may be between two lists. */
	if (current)
		add_task(&search, current);
	if (!lists->count)
		search_by_types(&search, first);
	intern_clear(&search.found);
}

/* Also true if the description cannot tell. */
bool has_timer(const struct described_os *kernel, uint32_t task)
{
	const struct kernel_layout *layout = &kernel->layout;
	const struct os_paths *lists = &layout->timer_lists;
	const struct os_reading reading = { .guest = kernel->guest };
	uint32_t count = 0;

	if (!lists->count || !layout->timer_task.type)
		return true;
	for (const struct os_path *list = lists->items; list < vector_end(lists); list++)
		for (uint32_t i = 0; i < list->count; i++) {
			struct list_walk walk = begin_walk(kernel, &reading, &layout->timer_link,
							   layout->timer_type,
							   os_path_address(&reading, list, 0, i));

			for (uint32_t timer; (timer = walk_on(&walk));)
				if (++count == MAX_TIMERS ||
				    os_path_value(&reading, &layout->timer_task, timer, 0) == task)
					return true;
		}
	return false;
}
