/* Where a Linux kernel keeps things, from its symbols and DWARF, and the reading of its memory. */
#ifndef TOOLS_GUEST_OS_LINUX_KERNEL_H
#define TOOLS_GUEST_OS_LINUX_KERNEL_H

#include "support/base/intern.h"
#include "support/image/call_frames.h"
#include "tools/guest/os/linux/linux.h"

enum linux_member {
#define MEMBER(name, ...) MEMBER_##name,
#include "tools/guest/os/linux/members.def"
#undef MEMBER
	MEMBER_COUNT
};

#define NO_MEMBER UINT32_MAX

/* A kind of node of a maple tree. Each slot but the last has a pivot: its highest index. */
struct maple_layout {
	uint32_t pivots, slots; /* offsets */
	uint32_t slot_count;
};

struct linux_kernel {
	const struct os_guest *guest;
	struct image *image;
	uint32_t offsets[MEMBER_COUNT];
	uint32_t regs_bytes; /* the size of struct pt_regs */
	uint32_t init_task, current_thread_info;
	struct range scheduler; /* the functions in which tasks sleep */

	/* Zero in a kernel that has no such things. */
	struct maple_layout maple_range, maple_arange;
	uint32_t xarray_slots; /* an offset in struct xa_node */
	uint32_t mem_map, page_struct_bytes;

	/* Call frame information that has been looked up. */
	struct intern_table frame_sites;
	VECTOR(struct frame_rules) frame_rules;
};

/* False, with the reason, if the image does not tell all that is needed. */
bool kernel_open(struct linux_kernel *kernel, struct image *image, const struct os_guest *guest,
		 struct error *why);
void kernel_close(struct linux_kernel *kernel);

/* 0 if the kernel has no such symbol. */
uint32_t kernel_symbol(const struct linux_kernel *kernel, const char *name);

/* The kernel's structures all lie in its linear map of RAM. NULL for any other address. */
static inline const uint8_t *kernel_bytes(const struct linux_kernel *kernel, uint32_t address,
					  uint32_t size)
{
	if (address < LINUX_BASE)
		return NULL;
	return kernel->guest->locate_physical(kernel->guest->self, address - LINUX_BASE, size);
}

/* 0 where there is no memory, so that a damaged pointer ends a walk as a null one does. */
static inline uint32_t kernel_word(const struct linux_kernel *kernel, uint32_t address)
{
	const uint8_t *bytes = kernel_bytes(kernel, address, 4);

	return bytes ? load_be32(bytes) : 0;
}

/* A member of one word. */
static inline uint32_t kernel_member(const struct linux_kernel *kernel, uint32_t structure,
				     enum linux_member member)
{
	return kernel_word(kernel, structure + kernel->offsets[member]);
}

/* Reads up to a NUL or `room` - 1 bytes, and ends the text with a NUL. */
void kernel_text(const struct linux_kernel *kernel, uint32_t address, char *text, size_t room);

static inline void kernel_emit(const struct linux_kernel *kernel, struct trace_event event)
{
	kernel->guest->emit(kernel->guest->self, &event);
}

/* Valid until the next call. NULL if there are none. */
const struct frame_rules *kernel_frame_rules(struct linux_kernel *kernel, uint32_t address);

#endif
