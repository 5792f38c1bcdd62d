#include "tools/guest/images.h"

#include "support/image/mapped.h"

struct process_mappings {
	VECTOR_MEMBERS(struct file_mapping);
};

void images_free(struct guest_images *images)
{
	for (size_t i = 0; i < images->processes.count; i++)
		vector_free(&images->processes.items[i]);
	vector_free(&images->processes);
	vector_free(&images->task_processes);
	vector_free(&images->freed);
}

static bool allocated_for(struct guest_images *images, bool succeeded)
{
	if (!succeeded)
		files_note_no_memory(images->files);
	return succeeded;
}

/* Keeps what lies of each mapping below and above the range. */
static void cut_out(struct guest_images *images, struct process_mappings *mappings,
		    struct range range)
{
	for (size_t i = mappings->count; i--;) {
		struct file_mapping below = mappings->items[i], above = below;

		if (!ranges_overlap(below.range, range))
			continue;
		vector_remove(mappings, i);
		below.range.end = range.start;
		above.offset += (uint32_t)(range.end - above.range.start);
		above.range.start = range.end;
		if (range_size(below.range))
			allocated_for(images, vector_push(mappings, below));
		if (range_size(above.range))
			allocated_for(images, vector_push(mappings, above));
	}
}

void images_map(struct guest_images *images, uint32_t process, struct file_mapping mapping)
{
	if (!allocated_for(images, vector_extend(&images->processes, (size_t)process + 1)))
		return;
	cut_out(images, &images->processes.items[process], mapping.range);
	allocated_for(images, vector_push(&images->processes.items[process], mapping));
	images->has_mapped = true;
	images->changes++;
}

void images_unmap(struct guest_images *images, uint32_t process, struct range range)
{
	if (process < images->processes.count)
		cut_out(images, &images->processes.items[process], range);
	if (!process)
		allocated_for(images, vector_push(&images->freed, range));
	images->changes++;
}

static void follow_task(struct guest_images *images)
{
	uint32_t task = images->tasks[images->core];
	uint32_t process =
		task < images->task_processes.count ? images->task_processes.items[task] : 0;

	images->changes += images->has_mapped && process != images->process;
	images->process = process;
}

static void read_build_id(struct file_identity *identity, const char *digits)
{
	size_t size = digits ? strspn(digits, "0123456789abcdef") / 2 : 0;

	identity->build_id_size = size <= MAX_BUILD_ID ? (uint32_t)size : 0;
	for (size_t i = 0; i < identity->build_id_size; i++)
		identity->build_id[i] =
			(uint8_t)strtoul((char[]){ digits[2 * i], digits[2 * i + 1], 0 }, NULL, 16);
}

static void see_image(struct guest_images *images, const struct trace_event *event)
{
	const uint32_t *values = event->values;
	struct file_mapping mapping = { range_at(values[1], values[2]), values[3], NULL };

	images->announced.path = event->text ? event->text : "";
	mapping.file = files_mapped(images->files, &images->announced);
	images->announced = (struct file_identity){ 0 };
	if (mapping.file)
		images_map(images, values[0], mapping);
}

/* Ids are dense, so one beyond these comes from a damaged recording, and must not take memory. */
enum { MAX_ID = 1 << 24 };

void images_see_event(struct guest_images *images, const struct trace_event *event)
{
	const uint32_t *values = event->values;

	if (event->kind < TRACE_TASK || values[0] >= MAX_ID)
		return;
	switch (event->kind) {
	case TRACE_TASK:
		images->tasks[images->core] = values[0];
		follow_task(images);
		break;
	case TRACE_CORE:
		images->core = values[0];
		follow_task(images);
		break;
	case TRACE_TASK_INFO:
		if (allocated_for(images,
				  vector_extend(&images->task_processes, (size_t)values[0] + 1)))
			images->task_processes.items[values[0]] = values[4];
		follow_task(images);
		break;
	case TRACE_BUILD_ID:
		read_build_id(&images->announced, event->text);
		break;
	case TRACE_IMAGE:
		see_image(images, event);
		break;
	case TRACE_UNMAP:
		images_unmap(images, values[0], range_at(values[1], values[2]));
		break;
	default:
		break;
	}
}

const struct file_mapping *images_mappings(const struct guest_images *images, uint32_t process,
					   size_t *count)
{
	*count = process < images->processes.count ? images->processes.items[process].count : 0;
	return *count ? images->processes.items[process].items : NULL;
}

const struct file_mapping *images_mapping_at(const struct guest_images *images, uint32_t process,
					     uint32_t address)
{
	size_t count;
	const struct file_mapping *mappings = images_mappings(images, process, &count);

	for (size_t i = 0; i < count; i++)
		if (range_contains(mappings[i].range, address))
			return &mappings[i];
	return NULL;
}

bool mapping_bias(const struct file_mapping *mapping, uint32_t *bias)
{
	const struct program *program = mapping->file->program;
	uint32_t shift;

	if (!program ||
	    !image_link_shift(program->image, range_at(mapping->offset, range_size(mapping->range)),
			      &shift))
		return false;
	*bias = (uint32_t)mapping->range.start - mapping->offset - shift;
	return true;
}

bool program_spans(const struct program *program, uint32_t bias, uint32_t address,
		   struct range *range)
{
	uint32_t linked = address - bias;
	struct range same = ALL_ADDRESSES;
	bool inside = image_spans(program->image, linked, &same);

	range->start = address - min_u64(address - range->start, linked - same.start);
	range->end = min_u64(range->end, address + (same.end - linked));
	return inside;
}

static bool find_mapped(const struct guest_images *images, uint32_t process, uint32_t address,
			struct range *range, struct linked_address *found)
{
	size_t count;
	const struct file_mapping *mappings = images_mappings(images, process, &count);
	uint32_t bias;

	for (size_t i = 0; i < count; i++) {
		const struct program *program = mappings[i].file->program;

		if (mapping_bias(&mappings[i], &bias) &&
		    program_spans(program, bias, address, range)) {
			*found = (struct linked_address){ program, program->image, address - bias };
			return true;
		}
	}
	return false;
}

static bool was_freed(const struct guest_images *images, uint32_t address, struct range *range)
{
	for (size_t i = 0; i < images->freed.count; i++)
		if (range_narrow(range, images->freed.items[i], address))
			return true;
	return false;
}

struct linked_address images_at(const struct guest_images *images, uint32_t process,
				uint32_t address, struct range *range)
{
	const struct program *loaded = files_loaded(images->files);
	struct linked_address found = { .address = address };
	struct range unwanted = ALL_ADDRESSES;

	range = range ? range : &unwanted;
	if ((process && find_mapped(images, process, address, range, &found)) ||
	    find_mapped(images, 0, address, range, &found) || was_freed(images, address, range) ||
	    !loaded)
		return found;
	return (struct linked_address){ loaded, loaded->image, address };
}

/* A program's own image cannot say which overlay is meant. */
static bool has_names(struct linked_address linked)
{
	const struct program *program = linked.program;

	return linked.image &&
	       !(program && program->has_overlays && linked.image == program->image &&
		 image_is_overlaid(linked.image, linked.address));
}

const struct symbol *linked_symbol(struct linked_address linked)
{
	return has_names(linked) ? image_symbol_at(linked.image, linked.address) : NULL;
}

const struct symbol *linked_function(struct linked_address linked)
{
	return has_names(linked) ? image_function_at(linked.image, linked.address) : NULL;
}

bool linked_line(struct linked_address linked, struct source_line *line)
{
	return linked.image && image_line_at(linked.image, linked.address, line);
}
