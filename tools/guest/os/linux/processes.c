#include "tools/guest/os/linux/processes.h"

#include <stdio.h>

#include "tools/guest/os/linux/files.h"

struct process *process_create(uint32_t id)
{
	struct process *process = malloc(sizeof(*process));

	if (process)
		*process = (struct process){ .id = id, .task_count = 1 };
	return process;
}

void process_leave(struct process *process)
{
	if (process && --process->task_count == 0) {
		vector_free(&process->images);
		free(process);
	}
}

static bool has_area(const struct areas *areas, const struct area *area)
{
	for (const struct area *at = areas->items; at != vector_end(areas); at++)
		if (at->range.start == area->range.start && at->range.end == area->range.end &&
		    at->file == area->file && at->offset == area->offset)
			return true;
	return false;
}

static struct trace_event area_event(enum trace_event_kind kind, const struct process *process,
				     const struct area *area)
{
	return (struct trace_event){ .kind = kind,
				     .values = { process->id, (uint32_t)area->range.start,
						 (uint32_t)range_size(area->range) } };
}

static void write_image(const struct process *process, const struct linux_kernel *kernel,
			const struct area *area)
{
	struct trace_event event = area_event(TRACE_IMAGE, process, area);
	struct os_mapping mapping;
	char build_id[2 * sizeof(mapping.build_id) + 1];

	describe_mapping(kernel, area, &mapping);
	for (size_t i = 0; i < mapping.build_id_size; i++)
		snprintf(build_id + 2 * i, 3, "%02x", mapping.build_id[i]);
	if (mapping.build_id_size)
		kernel_emit(kernel,
			    (struct trace_event){ .kind = TRACE_BUILD_ID,
						  .values = { event.values[0], event.values[1] },
						  .text = build_id });
	event.values[3] = area->offset;
	event.text = mapping.path;
	kernel_emit(kernel, event);
}

void process_update(struct process *process, const struct linux_kernel *kernel, uint32_t mm,
		    bool repeat)
{
	struct areas old = process->images, now = { 0 };
	size_t kept = 0;

	areas_list(kernel, mm, ALL_ADDRESSES, &now);
	for (size_t i = 0; i < now.count; i++)
		if (area_is_image(&now.items[i]))
			now.items[kept++] = now.items[i];
	now.count = kept;

	for (size_t i = 0; i < old.count; i++)
		if (!has_area(&now, &old.items[i]))
			kernel_emit(kernel, area_event(TRACE_UNMAP, process, &old.items[i]));
	for (size_t i = 0; i < now.count; i++)
		if (repeat || !has_area(&old, &now.items[i]))
			write_image(process, kernel, &now.items[i]);
	vector_free(&old);
	process->images = now;
}

bool process_has_image_in(const struct process *process, struct range range)
{
	for (size_t i = 0; i < process->images.count; i++)
		if (ranges_overlap(process->images.items[i].range, range))
			return true;
	return false;
}
