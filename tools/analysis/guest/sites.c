#include "tools/analysis/guest/sites.h"

#include <inttypes.h>

#include "support/image/source_names.h"
#include "tools/analysis/guest/internal.h"
#include "tools/guest/allocators.h"

/* A wrapper is looked for among this many calls. */
enum { DEEPEST_WRAPPER = 64 };

struct wrapper {
	const char *name;
	bool was_met;
};

/* A call instruction. It has a source frame for its function, and one for each inlined there. */
struct call_point {
	struct linked_address linked;
	uint32_t first_frame, frame_count; /* in sites.frames, innermost first */
	bool has_delay_slot;
	bool use_is_known;
	struct result_use use;
};

/* Indexes in sites.frames, innermost first. */
struct path {
	uint32_t count, frames[MAX_SITE_DEPTH];
};

void sites_free(struct sites *sites)
{
	vector_free(&sites->each);
	keyed_free(&sites->named);
	keyed_free(&sites->paths);
	keyed_free(&sites->points);
	vector_free(&sites->frames);
	vector_free(&sites->wrappers);
}

void guest_set_sites(struct guest *guest, struct site_settings settings)
{
	struct sites *sites = &guest->allocations.sites;

	sites->depth = settings.depth;
	sites->wrappers.count = 0;
	for (const char *names = settings.wrappers; names;) {
		int length = (int)name_length_in_list(names);

		must_push(&sites->wrappers,
			  (struct wrapper){ .name = guest_text(guest, "%.*s", length, names) });
		names = names[length] ? names + length + 1 : NULL;
	}
}

void guest_want_heap_fields(struct guest *guest)
{
	guest->allocations.sites.finds_types = true;
}

void sites_warn_of_unused_wrappers(const struct guest *guest)
{
	const struct sites *sites = &guest->allocations.sites;

	for (size_t i = 0; i < sites->wrappers.count; i++)
		if (!sites->wrappers.items[i].was_met)
			report_warning(&guest->replay->recording->reporter,
				       "--wrappers: no allocator returned to a function '%s'",
				       sites->wrappers.items[i].name);
}

/* `symbol` is NULL for an inlined function. */
static void add_frame(struct sites *sites, struct image *image, const struct symbol *symbol,
		      struct source_frame frame)
{
	for (struct wrapper *at = sites->wrappers.items; at != vector_end(&sites->wrappers); at++)
		if (symbol ? symbol_is_named(symbol, at->name)
			   : image_name_matches(image, frame.function, NULL, at->name))
			frame.is_wrapper = at->was_met = true;
	frame.is_in_library = allocator_is_wrapper(image, frame.function);
	must_push(&sites->frames, frame);
}

static struct source_frame frame_on_line(struct guest *guest, const char *function,
					 const struct source_line *line)
{
	return (struct source_frame){
		.name = guest_text(guest, "%s:%" PRIu32, function, line->line),
		.function = function,
		.line = line->file
				? guest_text(guest, "%s:%" PRIu32, basename(line->file), line->line)
				: NULL,
	};
}

static void add_frames(struct guest *guest, struct linked_address linked)
{
	struct sites *sites = &guest->allocations.sites;
	const struct symbol *symbol = linked_function(linked);
	struct inlined_call calls[MAX_INLINED_CALLS];
	struct source_line line;
	const char *name;

	if (!symbol) {
		name = guest_text(guest, "0x%08" PRIx32, linked.address);
		must_push(&sites->frames, (struct source_frame){ name, .function = name });
		return;
	}
	if (!linked_line(linked, &line)) {
		name = guest_text(guest, "%s+0x%" PRIx32, symbol->name,
				  linked.address - symbol->address);
		add_frame(sites, linked.image, symbol,
			  (struct source_frame){ name, .function = symbol->name });
		return;
	}
	for (size_t i = image_inlined_calls(linked.image, linked.address, calls, MAX_INLINED_CALLS);
	     i--;) {
		add_frame(sites, linked.image, NULL,
			  frame_on_line(guest, calls[i].function, &line));
		line = calls[i].called_at;
	}
	add_frame(sites, linked.image, symbol, frame_on_line(guest, symbol->name, &line));
}

/* The index of the call in sites.points. */
static uint32_t point_at(struct guest *guest, uint32_t process, uint32_t pc, uint32_t flags)
{
	struct sites *sites = &guest->allocations.sites;
	const struct guest_images *images = &guest->replay->images;
	uint32_t address = model_linked(&guest->model, pc, flags);
	/* Only a block from before the recorded part can be of a process that is not running. */
	struct linked_address linked = process && process != images->process
					       ? images_at(images, process, address, NULL)
					       : replay_linked(guest->replay, address, flags, NULL);
	const uintptr_t key[] = { (uintptr_t)linked.image, linked.address };
	struct call_point *point = keyed_at(&sites->points, key, sizeof(key));

	if (!point->frame_count) {
		point->linked = linked;
		point->has_delay_slot = !(flags & BLOCK_NO_DELAY_SLOT);
		point->first_frame = (uint32_t)sites->frames.count;
		add_frames(guest, linked);
		point->frame_count = (uint32_t)sites->frames.count - point->first_frame;
	}
	return (uint32_t)(point - sites->points.items);
}

/* Calls on one line of one function share a site. Equal texts of the guest's have one address. */
static uint32_t site_of(struct guest *guest, const struct path *path)
{
	struct sites *sites = &guest->allocations.sites;
	struct site site = { .frame = sites->frames.items[path->frames[0]] };
	const char *name = site.frame.name;
	uint32_t *number;

	for (uint32_t i = 1; i < path->count; i++)
		name = guest_text(guest, "%s < %s", name,
				  sites->frames.items[path->frames[i]].name);
	number = keyed_at(&sites->named, ((const void *[]){ site.frame.line, name }),
			  2 * sizeof(void *));
	if (!*number) {
		site.object = guest_add_object(guest, guest_text(guest, "heap:%s", name),
					       (struct guest_object){ .kind = OBJECT_HEAP });
		must_push(&sites->each, site);
		*number = guest_add_name(guest, ENTITY_SITE, name);
	}
	return *number;
}

/* Adds the call's frames to the path, which starts anew after each wrapper. */
static void extend(const struct sites *sites, const struct call_point *point, struct path *path)
{
	for (uint32_t i = point->first_frame; i < point->first_frame + point->frame_count; i++)
		if (sites->frames.items[i].is_wrapper)
			path->count = 0;
		else if (path->count ? path->count < sites->depth
				     : !sites->frames.items[i].is_in_library)
			path->frames[path->count++] = i;
}

uint32_t sites_find(struct guest *guest, uint32_t process, uint32_t pc, uint32_t flags,
		    struct allocation_origin *origin)
{
	struct sites *sites = &guest->allocations.sites;
	const struct model_frame *frame = guest->model.flow->top;
	uint32_t wanted = sites->wrappers.count ? DEEPEST_WRAPPER : sites->depth;
	const struct call_point *point;
	struct path path = { 0 };
	uint32_t *site;

	for (uint32_t calls = 0;; pc = frame->pc, frame--) {
		uint32_t index = point_at(guest, process, pc, flags);

		point = &sites->points.items[index];
		extend(sites, point, &path);
		if (calls < TYPED_CALLS)
			origin->calls[origin->count++] = index;
		if (frame->kind != FRAME_CALL || calls == DEEPEST_WRAPPER ||
		    (++calls >= wanted && path.count &&
		     (calls >= TYPED_CALLS || !sites->finds_types)))
			break;
	}
	/* Nothing called the wrapper, as far as the recording goes. */
	if (!path.count)
		path.frames[path.count++] = point->first_frame + point->frame_count - 1;
	site = keyed_at(&sites->paths, path.frames, path.count * sizeof(*path.frames));
	if (!*site)
		*site = site_of(guest, &path);
	return *site;
}

const struct result_use *sites_use(struct sites *sites, const struct allocation_origin *origin)
{
	for (uint32_t i = 0; i < origin->count; i++) {
		struct call_point *point = &sites->points.items[origin->calls[i]];

		if (!point->use_is_known && point->linked.image)
			point->use = result_use_at(point->linked.image,
						   point->linked.address +
							   (point->has_delay_slot ? 8 : 4),
						   point->has_delay_slot);
		point->use_is_known = true;
		if (point->use.type || !point->use.is_returned)
			return &point->use;
	}
	return NULL;
}
