/*
 * The visits in the sample (field_layout.h) suggest an order for each struct. The most promising
 * are then timed, with each access moved to where its field would be.
 */
#include "tools/analysis/whatif/field_order.h"

#include "cpu/timing/model.h"
#include "support/base/nearest.h"
#include "support/image/aggregates.h"

enum { OPEN_VISITS = 4096, SEARCHED_STRUCTS = 8, TIMED_STRUCTS = 4 };

/* A visit ends once the path has gone on for this many words for each line of the D-cache. */
enum { WORDS_FOR_A_LINE = 4 };

struct field_visit {
	uint32_t shape, instance;
	uint64_t last_time; /* 0 if there is no visit */
	struct field_set touched;
};

/*
 * A site is a load or store of a code. One that always went to the same place in a struct was
 * compiled for that type, so it also tells what lies in memory that has no known type.
 */
struct site {
	enum {
		SITE_UNSEEN,
		SITE_CONSTANT,
		SITE_CAST, /* went to one offset, but in several structs */
		SITE_VARIED
	} kind;
	struct struct_place last_target;
	struct struct_place place; /* the first, in the innermost struct */
	uint32_t other_shape;	   /* of a SITE_CAST */
};

/* Where a site went, in the outermost struct. */
struct site_target {
	uint32_t site, pc;
	struct struct_place place;
};

struct field_finder {
	const struct rebuild *rebuild;
	struct field_orders *orders;
	const struct cache_config *dcache;
	VECTOR(uint32_t) first_sites; /* by code */
	VECTOR(struct site) sites;
	KEYED_VECTOR(struct site_target) targets; /* of each site until it varied */
	struct field_visit visits[OPEN_VISITS];
};

/* Goes through an excerpt's typed accesses, and finds the site of each. */
struct access_walk {
	const struct field_finder *finder;
	const struct excerpt *excerpt;
	size_t next, step;

	const struct typed_access *access;
	uint32_t site;
};

static bool walk_on(struct access_walk *walk)
{
	const struct path_codes *codes = sample_codes(&walk->finder->rebuild->sample);
	const uint32_t *words = walk->excerpt->path.items;

	if (walk->next == walk->excerpt->typed.count)
		return false;
	walk->access = &walk->excerpt->typed.items[walk->next++];
	while (walk->step + step_code(codes, words[walk->step])->operand_count <
	       walk->access->position)
		walk->step += 1 + step_code(codes, words[walk->step])->operand_count;
	walk->site = walk->finder->first_sites.items[words[walk->step] >> STEP_SHIFT] +
		     (uint32_t)(walk->access->position - walk->step - 1);
	return true;
}

/* Its shape is SHAPE_NONE if the access is not known to go to a struct. */
static struct struct_place place_of(const struct access_walk *walk)
{
	const struct site *site = &walk->finder->sites.items[walk->site];

	if (walk->access->type != SHAPE_UNKNOWN)
		return (struct struct_place){ walk->access->type, walk->access->offset };
	return site->kind == SITE_CONSTANT ? site->place : (struct struct_place){ SHAPE_NONE, 0 };
}

/* A site that is given a pointer to a nested struct may be given one of its own too. */
static struct struct_place innermost_place(const struct struct_uses *uses,
					   struct struct_place place)
{
	for (;;) {
		struct struct_place inside = place_inside(uses, place, place_member(uses, place));

		if (inside.shape == SHAPE_NONE)
			return place;
		place = inside;
	}
}

static void note_target(struct field_finder *self, const struct access_walk *walk,
			struct struct_place place)
{
	const struct path_code *code = step_code(sample_codes(&self->rebuild->sample),
						 walk->excerpt->path.items[walk->step]);
	const struct site_target target = { walk->site, code->pc, place };
	struct site *site = &self->sites.items[walk->site];

	*keyed_at(&self->targets, &target, sizeof(target)) = target;
	site->last_target = place;
	place = innermost_place(&self->rebuild->structs, place);
	if (site->kind == SITE_UNSEEN) {
		site->kind = SITE_CONSTANT;
		site->place = place;
	} else if (site->place.offset != place.offset) {
		site->kind = SITE_VARIED;
	} else if (site->place.shape != place.shape) {
		site->kind = SITE_CAST;
		site->other_shape = place.shape;
	}
}

static void find_sites(struct field_finder *self)
{
	const struct run_sample *sample = &self->rebuild->sample;
	const struct path_codes *codes = sample_codes(sample);

	for (size_t i = 0; i < codes->all.count; i++) {
		must_push(&self->first_sites, (uint32_t)self->sites.count);
		must_extend(&self->sites, self->sites.count + codes->all.items[i]->operand_count);
	}
	for (uint32_t i = 0; i < sample->count; i++) {
		for (struct access_walk walk = { self, .excerpt = &sample->excerpts[i] };
		     walk_on(&walk);) {
			const struct site *site = &self->sites.items[walk.site];
			struct struct_place place = { walk.access->type, walk.access->offset };

			if (place.shape == SHAPE_UNKNOWN || site->kind == SITE_VARIED)
				continue;
			if (site->kind == SITE_UNSEEN ||
			    memcmp(&site->last_target, &place, sizeof(place)) != 0)
				note_target(self, &walk, place);
		}
	}
}

/* The C library's mem and str functions work on whatever bytes they are given. */
static bool has_fixed_offsets(const struct symbol *function, struct image *image, uint32_t pc)
{
	return function && !image_code_has_types(image, pc) &&
	       strncmp(function->name, "mem", strlen("mem")) != 0 &&
	       strncmp(function->name, "str", strlen("str")) != 0;
}

/* Pins the field, and each struct around it, which assembly may have started from. */
static void pin_for_code(struct field_finder *self, struct struct_place place, const char *function)
{
	const struct struct_uses *uses = &self->rebuild->structs;

	for (; place.shape != SHAPE_NONE;
	     place = place_inside(uses, place, place_member(uses, place)))
		pin_bytes(&self->orders->pins.items[place.shape], place.offset + 1,
			  "%s, which is assembly or lacks -g, uses that part", function);
}

static void pin_for_cast(struct field_finder *self, const struct site *site,
			 struct struct_place place)
{
	const struct struct_uses *uses = &self->rebuild->structs;
	uint32_t shape = innermost_place(uses, place).shape;
	uint32_t other = shape == site->place.shape ? site->other_shape : site->place.shape;

	pin_bytes(&self->orders->pins.items[shape], site->place.offset + 1,
		  "the same instructions use that part of %s",
		  shape_name(&uses->shapes.items[other]));
}

static void pin_by_sites(struct field_finder *self)
{
	struct image *image = self->rebuild->replay->recording->image;

	for (const struct site_target *at = self->targets.items; at < vector_end(&self->targets);
	     at++) {
		const struct site *site = &self->sites.items[at->site];
		const struct symbol *function;

		if (site->kind == SITE_VARIED)
			continue;
		if (site->kind == SITE_CAST)
			pin_for_cast(self, site, at->place);
		function = image_function_at(image, at->pc);
		if (has_fixed_offsets(function, image, at->pc))
			pin_for_code(self, at->place, function->name);
	}
}

static void end_visit(struct field_finder *self, struct field_visit *visit)
{
	if (visit->last_time)
		struct_fields_add_visit(&self->orders->structs.items[visit->shape], visit->touched,
					visit->instance % self->dcache->line_bytes);
	visit->last_time = 0;
}

static void touch(struct field_finder *self, uint32_t shape, uint32_t instance, uint32_t field,
		  uint64_t time)
{
	struct field_visit *visit =
		&self->visits[((instance + shape) * 0x9e3779b1U >> 16) % OPEN_VISITS];
	uint64_t longest_gap = (uint64_t)WORDS_FOR_A_LINE * self->dcache->sets * self->dcache->ways;

	if (!visit->last_time || visit->shape != shape || visit->instance != instance ||
	    time - visit->last_time > longest_gap) {
		end_visit(self, visit);
		*visit = (struct field_visit){ shape, .instance = instance };
	}
	visit->last_time = time;
	field_set_add(&visit->touched, field);
}

static bool is_store(const struct access_walk *walk)
{
	const struct path_code *code = step_code(sample_codes(&walk->finder->rebuild->sample),
						 walk->excerpt->path.items[walk->step]);
	size_t before = walk->access->position - walk->step - 1;
	const struct path_insn *insn = code->insns;

	while (!insn->access || before--)
		insn++;
	return insn->access & ACCESS_WRITE;
}

/* Stores count only where they fill a line. */
static void add_visits(struct field_finder *self, const struct excerpt *excerpt)
{
	const struct struct_uses *uses = &self->rebuild->structs;
	const struct timing_config *timing = &self->rebuild->memsys.timing;
	bool stores_fill =
		timing_model(timing)->caches.write_allocate || timing->hierarchy.l2.enabled;

	for (struct access_walk walk = { self, .excerpt = excerpt }; walk_on(&walk);) {
		uint32_t word = excerpt->path.items[walk.access->position] & ~3U;
		struct struct_place place = place_of(&walk);

		if (place.shape == SHAPE_NONE || (!stores_fill && is_store(&walk)))
			continue;
		while (place.shape != SHAPE_NONE) {
			const struct shape_member *member = place_member(uses, place);
			const struct struct_fields *fields =
				&self->orders->structs.items[place.shape];

			if (member && fields->fields.count)
				touch(self, place.shape, word - (place.offset & ~3U),
				      fields->field_of_member
					      .items[member -
						     uses->shapes.items[place.shape].members.items],
				      walk.access->position);
			place = place_inside(uses, place, member);
		}
	}
	for (size_t i = 0; i < OPEN_VISITS; i++)
		end_visit(self, &self->visits[i]);
}

struct field_editor {
	const struct field_finder *finder;
	const struct field_advice *advice;
};

static void move_accesses(const void *context, const struct excerpt *excerpt, uint32_t *copy)
{
	const struct field_editor *editor = context;
	const struct field_advice *advice = editor->advice;
	const struct struct_uses *uses = &editor->finder->rebuild->structs;
	const struct struct_fields *fields = &editor->finder->orders->structs.items[advice->shape];

	for (struct access_walk walk = { editor->finder, .excerpt = excerpt }; walk_on(&walk);) {
		struct struct_place place = place_of(&walk);
		const struct shape_member *member;
		uint32_t field, moved;

		while (place.shape != SHAPE_NONE && place.shape != advice->shape)
			place = place_inside(uses, place, place_member(uses, place));
		member = place.shape == SHAPE_NONE ? NULL : place_member(uses, place);
		if (!member)
			continue;
		field = fields->field_of_member
				.items[member - uses->shapes.items[place.shape].members.items];
		moved = place.offset + advice->after.offsets[field] - advice->before.offsets[field];
		copy[walk.access->position] += (moved & ~3U) - (place.offset & ~3U);
	}
}

/* While there is no estimate yet, `saving` holds the lines that there are to save. */
static int by_saving(const void *left, const void *right)
{
	const struct field_advice *a = left, *b = right;

	if (a->saving.value != b->saving.value)
		return a->saving.value < b->saving.value ? 1 : -1;
	return a->shape < b->shape ? -1 : 1;
}

static void keep_best(struct field_orders *orders, size_t most)
{
	vector_sort(&orders->advice, by_saving);
	orders->advice.count = min_u64(orders->advice.count, most);
	while (orders->advice.count && vector_last(&orders->advice)->saving.value <= 0)
		orders->advice.count--;
}

static void search_orders(struct field_finder *self)
{
	struct field_orders *orders = self->orders;
	const uint32_t line_bytes = self->dcache->line_bytes;

	for (uint32_t i = 0; i < orders->structs.count; i++) {
		struct field_advice advice = { i, .before = field_layout_recorded(
							  &orders->structs.items[i], line_bytes) };

		advice.saving.value =
			(double)(advice.before.lines - orders->structs.items[i].visits);
		must_push(&orders->advice, advice);
	}
	keep_best(orders, SEARCHED_STRUCTS);
	for (struct field_advice *at = orders->advice.items; at < vector_end(&orders->advice);
	     at++) {
		at->after = field_layout_best(&orders->structs.items[at->shape], line_bytes);
		at->saving.value = (double)at->before.lines - (double)at->after.lines;
	}
	keep_best(orders, TIMED_STRUCTS);
}

static void time_orders(struct field_finder *self)
{
	const struct rebuild *rebuild = self->rebuild;
	struct field_orders *orders = self->orders;
	struct field_editor editors[TIMED_STRUCTS];
	struct trial trials[TIMED_STRUCTS];

	for (size_t i = 0; i < orders->advice.count; i++) {
		editors[i] = (struct field_editor){ self, &orders->advice.items[i] };
		trials[i] = rebuild_trial(rebuild, &rebuild->whole);
		trials[i].edit = move_accesses;
		trials[i].editor = &editors[i];
	}
	trials_run(trials, orders->advice.count);
	for (size_t i = 0; i < orders->advice.count; i++) {
		struct estimate saving = trial_gain(&rebuild->whole, &trials[i]).cycles;

		orders->advice.items[i].saving = rebuild_accepts(rebuild, saving, &orders->notes)
							 ? saving
							 : (struct estimate){ 0 };
	}
	keep_best(orders, TIMED_STRUCTS);
}

static bool read_structs(const struct struct_uses *uses, const char *name,
			 struct field_orders *orders, struct error *err)
{
	struct nearest nearest = { .wanted = name };
	bool found = false;

	must_extend(&orders->structs, uses->shapes.count);
	for (size_t i = 0; i < uses->shapes.count; i++) {
		const struct struct_shape *shape = &uses->shapes.items[i];
		struct error why;

		if (name && strcmp(name, shape_name(shape)) != 0) {
			nearest_consider(&nearest, shape_name(shape));
			continue;
		}
		found = true;
		if (struct_fields_read(&orders->structs.items[i], shape, &orders->pins.items[i],
				       &why))
			continue;
		if (name)
			return fail(err, "no order is predicted for %s: %s", name, why.message);
		orders->structs.items[i].fields.count = 0;
	}
	return found || nearest_fail(&nearest, "struct", err);
}

bool field_orders_find(const struct rebuild *rebuild, const char *name, struct field_orders *orders,
		       struct error *err)
{
	const struct run_sample *sample = &rebuild->sample;
	struct field_finder *self;
	bool found;

	if (!rebuild->memsys.timing.dcache.enabled)
		return fail(
			err,
			"the machine had no D-cache, so no order of fields touches fewer lines");
	if (!rebuild->structs.shapes.count)
		return fail(err, "the run used no variable or heap block that is known to be a "
				 "struct; that needs a program that was compiled with -g");
	self = must_calloc(1, sizeof(*self));
	self->rebuild = rebuild;
	self->orders = orders;
	self->dcache = &rebuild->memsys.timing.dcache;
	find_sites(self);
	must_extend(&orders->pins, rebuild->structs.shapes.count);
	pin_by_types(&rebuild->structs, orders->pins.items);
	pin_by_sites(self);
	found = read_structs(&rebuild->structs, name, orders, err);
	if (found) {
		for (uint32_t i = 0; i < sample->count; i += rebuild->searched.stride)
			add_visits(self, &sample->excerpts[i]);
		search_orders(self);
		time_orders(self);
	}
	vector_free(&self->first_sites);
	vector_free(&self->sites);
	keyed_free(&self->targets);
	free(self);
	return found;
}

void field_orders_free(struct field_orders *orders)
{
	for (size_t i = 0; i < orders->structs.count; i++)
		struct_fields_free(&orders->structs.items[i]);
	vector_free(&orders->structs);
	vector_free(&orders->pins);
	vector_free(&orders->advice);
	notes_free(&orders->notes);
}
