#include "tools/guest/os/linux/kernel.h"

#include "support/image/debug_info.h"
#include "support/image/members.h"

enum need { OPTIONAL, NEEDED };

static const struct member_row {
	enum need need;
	const char *structure, *paths[2];
} member_rows[] = {
#define MEMBER(name, need, structure, ...) { need, structure, { __VA_ARGS__ } },
#include "tools/guest/os/linux/members.def"
#undef MEMBER
};

uint32_t kernel_symbol(const struct linux_kernel *kernel, const char *name)
{
	const struct symbol *symbol = image_symbol_named(kernel->image, name);

	return symbol ? symbol->address : 0;
}

/* A search of every source file is slow, so it starts in one that has the structure. */
static const struct data_type *find_structure(const struct linux_kernel *kernel,
					      const char *function, const char *name)
{
	return image_find_type(kernel->image, kernel_symbol(kernel, function), "struct", name);
}

static bool find_members(struct linux_kernel *kernel, struct error *why)
{
	const struct data_type *type = NULL;

	for (size_t i = 0; i < MEMBER_COUNT; i++) {
		const struct member_row *row = &member_rows[i];
		struct data_member member;
		bool found = false;

		if (!type || strcmp(row->structure, row[-1].structure) != 0)
			type = find_structure(kernel, "mntget", row->structure);
		if (!type && i == 0)
			return fail(why, "the kernel has no debugging information; build it with "
					 "CONFIG_DEBUG_INFO");
		for (size_t path = 0; type && !found && path < 2 && row->paths[path]; path++)
			found = type_find_member(type, row->paths[path], &member);
		kernel->offsets[i] = found ? member.offset : NO_MEMBER;
		if (!found && row->need == NEEDED)
			return fail(why,
				    "the kernel's debugging information has no %s in struct %s",
				    row->paths[0], row->structure);
	}
	return true;
}

static bool find_maple_layout(const struct linux_kernel *kernel, const char *name,
			      struct maple_layout *layout, struct error *why)
{
	const struct data_type *type = find_structure(kernel, "mas_store", name);
	struct data_member pivots, slots;

	if (!type || !type_find_member(type, "pivot", &pivots) ||
	    !type_find_member(type, "slot", &slots))
		return fail(why, "the kernel's debugging information has no struct %s", name);
	*layout = (struct maple_layout){ pivots.offset, slots.offset, slots.type->size / 4 };
	return true;
}

/* The page cache only supplies build ids, which the reader can do without. */
static void find_page_cache(struct linux_kernel *kernel)
{
	const struct data_type *node, *page;
	struct data_member slots;

	if (kernel->offsets[MEMBER_MAPPING_PAGES] == NO_MEMBER)
		return;
	node = find_structure(kernel, "xa_load", "xa_node");
	page = find_structure(kernel, "mntget", "page");
	if (!node || !page || !type_find_member(node, "slots", &slots))
		return;
	kernel->xarray_slots = slots.offset;
	kernel->page_struct_bytes = page->size;
	kernel->mem_map = kernel_symbol(kernel, "mem_map");
}

bool kernel_open(struct linux_kernel *kernel, struct image *image, const struct os_guest *guest,
		 struct error *why)
{
	*kernel = (struct linux_kernel){ .guest = guest, .image = image };
	if (!find_members(kernel, why))
		return false;
	kernel->regs_bytes = find_structure(kernel, "mntget", "pt_regs")->size;
	kernel->init_task = kernel_symbol(kernel, "init_task");
	kernel->current_thread_info = kernel_symbol(kernel, "current_thread_info_set");
	kernel->scheduler = (struct range){ kernel_symbol(kernel, "__sched_text_start"),
					    kernel_symbol(kernel, "__sched_text_end") };
	if (!kernel->init_task || !kernel->current_thread_info)
		return fail(why,
			    "the kernel lacks the symbol init_task or current_thread_info_set");
	find_page_cache(kernel);
	return kernel->offsets[MEMBER_AREA_NEXT] != NO_MEMBER ||
	       (find_maple_layout(kernel, "maple_range_64", &kernel->maple_range, why) &&
		find_maple_layout(kernel, "maple_arange_64", &kernel->maple_arange, why));
}

void kernel_close(struct linux_kernel *kernel)
{
	intern_clear(&kernel->frame_sites);
	vector_free(&kernel->frame_rules);
}

bool linux_is_unreadable(struct image *image, struct error *why)
{
	struct linux_kernel kernel;

	return image_is_linux_kernel(image) && !kernel_open(&kernel, image, NULL, why);
}

void kernel_text(const struct linux_kernel *kernel, uint32_t address, char *text, size_t room)
{
	const uint8_t *bytes = kernel_bytes(kernel, address, (uint32_t)room - 1);
	size_t length = bytes ? strnlen((const char *)bytes, room - 1) : 0;

	if (bytes)
		memcpy(text, bytes, length);
	text[length] = '\0';
}

const struct frame_rules *kernel_frame_rules(struct linux_kernel *kernel, uint32_t address)
{
	uint32_t number = intern_find(&kernel->frame_sites, &address, sizeof(address));
	struct frame_rules rules;

	if (number != INTERN_FAILED)
		return &kernel->frame_rules.items[number];
	if (!image_frame_rules(kernel->image, address, &rules) ||
	    !vector_push(&kernel->frame_rules, rules))
		return NULL;
	if (intern(&kernel->frame_sites, &address, sizeof(address)) != INTERN_FAILED)
		return vector_last(&kernel->frame_rules);
	kernel->frame_rules.count--;
	return NULL;
}
