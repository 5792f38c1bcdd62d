#include "tools/analysis/query/sorter.h"

static bool accept_missing_key(const struct sorter *sorter, enum key_id id, struct error *err)
{
	const struct source *source = sorter->scene.source;
	struct error message;

	error_set(
		&message,
		"%s has or1ksim's records, which do not tell the %s; record with 'sim --mprofile'",
		source->name, all_keys[id].name);
	if (sorter->plan->filtered_keys & KEY_BIT(id))
		return fail(err, "%s", message.message);
	report_warning(&source->reporter, "%s", message.message);
	return true;
}

bool sorter_open(struct sorter *sorter, const struct plan *plan, struct error *err)
{
	sorter->plan = plan;
	sorter->scene.keys = plan->keys;
	sorter->scene.group_bits = sorter->scene.request->group_bits;
	sorter->rows.width = (uint32_t)max_u64(plan->slot_count, plan->column_count);
	sorter->range = request_range(sorter->scene.request);
	sorter->max_rows = sorter->scene.request->max_rows;
	if (!sorter->max_rows || plan_slot_of(plan, KEY_ADDRESS) == MAX_SLOTS)
		sorter->max_rows = UINT32_MAX;
	sorter->traits = keys_traits(plan->keys);
	if (sorter->range.from || sorter->range.to != UINT32_MAX)
		sorter->traits |= BY_ADDRESS;
	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		uint32_t traits = all_keys[id].traits;

		sorter->values[id] = NO_VALUE;
		if (!(plan->keys & KEY_BIT(id)))
			continue;
		if (sorter->scene.replay || traits & IN_CLASSIC)
			*(traits & BY_CODE ? &sorter->code_keys : &sorter->access_keys) |=
				KEY_BIT(id);
		else if (!accept_missing_key(sorter, id, err))
			return false;
	}
	return scene_open(&sorter->scene, err);
}

void sorter_close(struct sorter *sorter)
{
	scene_close(&sorter->scene);
	rows_free(&sorter->rows);
}

int64_t *sorter_name_code(struct sorter *sorter, struct access *access, int64_t *to)
{
	for (uint32_t keys = sorter->code_keys; keys; keys &= keys - 1)
		*to++ = all_keys[__builtin_ctz(keys)].value(&sorter->scene, access);
	return to;
}

uint32_t sorter_row(struct sorter *sorter, struct access *access, const int64_t *code_values)
{
	static const uint64_t never_changes = 0;
	const struct plan *plan = sorter->plan;
	struct address_range range = sorter->range;
	struct reach *reach = access->reach;
	uint32_t address = access->address;

	access->watch = (struct watch){ &never_changes, 0 };
	reach[AXIS_TIME] = UNLIMITED;
	if (!range_holds(range, address)) {
		reach[AXIS_ADDRESS] = (struct reach){ address, UINT32_MAX - address };
		reach_cut(&reach[AXIS_ADDRESS], address, range.from);
		reach_cut(&reach[AXIS_ADDRESS], address, (uint64_t)range.to + 1);
		return NO_ROW;
	}
	reach[AXIS_ADDRESS] = (struct reach){ address - range.from, range.to - address };
	for (uint32_t keys = sorter->code_keys; keys; keys &= keys - 1)
		sorter->values[__builtin_ctz(keys)] = *code_values++;
	for (uint32_t keys = sorter->access_keys; keys; keys &= keys - 1) {
		enum key_id id = (enum key_id)__builtin_ctz(keys);

		sorter->values[id] = all_keys[id].value(&sorter->scene, access);
	}
	if (!filter_passes(&plan->early, sorter->values, reach))
		return NO_ROW;
	for (uint32_t i = 0; i < plan->slot_count; i++) {
		const struct slot *slot = &plan->slots[i];

		if (slot->node) {
			sorter->tuple[i] = expr_value(slot->node, sorter->values, reach);
		} else {
			sorter->tuple[i] = sorter->values[slot->key];
			reach[all_keys[slot->key].axis] = (struct reach){ 0, 0 };
		}
	}
	return rows_find(&sorter->rows, sorter->tuple);
}

/* Names have to wait for the end, but numbers can be settled again and again. */
static void settle(struct sorter *sorter, int64_t *tuple, bool names)
{
	for (uint32_t i = 0; i < sorter->plan->slot_count; i++) {
		enum key_id id = sorter->plan->slots[i].key;

		if (sorter->scene.replay && id != KEY_COUNT && all_keys[id].settle &&
		    (names || all_keys[id].shape != SHAPE_NAME))
			tuple[i] = all_keys[id].settle(&sorter->scene, id, tuple[i]);
	}
}

static bool settle_numbers(void *self, int64_t *tuple)
{
	settle(self, tuple, false);
	return true;
}

static bool check_memory(const struct sorter *sorter, struct error *err)
{
	const struct scene *scene = &sorter->scene;

	for (uint32_t key = 0; key < KEY_COUNT; key++)
		if (scene->vocabularies[key].out_of_memory)
			return fail_no_memory(err);
	if (sorter->rows.out_of_memory || scene->out_of_memory ||
	    lifetimes_failed(&scene->lifetimes) || (scene->names && names_failed(scene->names)))
		return fail_no_memory(err);
	return true;
}

static bool widen_address(void *self, int64_t *tuple)
{
	const struct sorter *sorter = self;

	tuple[plan_slot_of(sorter->plan, KEY_ADDRESS)] &= -(INT64_C(1) << sorter->scene.group_bits);
	return true;
}

static void limit_rows(struct sorter *sorter, uint64_t limit)
{
	while (sorter->rows.count > limit && sorter->scene.group_bits < MAX_GROUP_BITS) {
		sorter->scene.group_bits++;
		rows_rewrite(&sorter->rows, widen_address, sorter);
	}
}

void sorter_thin(struct sorter *sorter)
{
	rows_rewrite(&sorter->rows, settle_numbers, sorter);
	limit_rows(sorter, sorter->max_rows * (CROWDING - 1));
}

bool sorter_tidy(struct sorter *sorter, struct error *err)
{
	struct scene *scene = &sorter->scene;

	if (scene->lifetimes.due.size || sorter->interval != scene->intervals->length) {
		rows_rewrite(&sorter->rows, settle_numbers, sorter);
		lifetimes_recycle(&scene->lifetimes);
		sorter->interval = scene->intervals->length;
	}
	limit_rows(sorter, sorter->max_rows);
	return check_memory(sorter, err);
}

static bool slots_to_columns(void *self, int64_t *tuple)
{
	struct sorter *sorter = self;
	const struct plan *plan = sorter->plan;
	struct reach ignored[AXIS_COUNT] = { 0 };
	int64_t columns[MAX_SLOTS] = { 0 };

	settle(sorter, tuple, true);
	for (uint32_t i = 0; i < plan->slot_count; i++)
		if (!plan->slots[i].node)
			sorter->values[plan->slots[i].key] = tuple[i];
	for (uint32_t i = 0; i < plan->column_count; i++) {
		const struct plan_column *column = &plan->columns[i];

		columns[i] = column->slot != MAX_SLOTS
				     ? tuple[column->slot]
				     : expr_value(column->node, sorter->values, ignored);
	}
	memcpy(tuple, columns, sorter->rows.width * sizeof(*tuple));
	return filter_passes(&plan->late, sorter->values, ignored);
}

bool sorter_publish(struct sorter *sorter, struct rows *results, struct error *err)
{
	rows_rewrite(&sorter->rows, slots_to_columns, sorter);
	scene_teach(&sorter->scene);
	if (!check_memory(sorter, err))
		return false;
	results->width = sorter->rows.width;
	rows_absorb(results, &sorter->rows);
	return !results->out_of_memory || fail_no_memory(err);
}
