#include "tools/analysis/query/grouper.h"

static bool accept_missing_key(const struct grouper *grouper, enum key_id id, struct error *err)
{
	const struct recording *recording = grouper->env.recording;
	struct error message;

	error_set(
		&message,
		"%s has or1ksim's records, which do not tell the %s; record with 'sim --mprofile'",
		recording->name, all_keys[id].name);
	if (grouper->plan->filtered_keys & KEY_BIT(id))
		return fail(err, "%s", message.message);
	report_warning(&recording->reporter, "%s", message.message);
	return true;
}

bool grouper_open(struct grouper *grouper, const struct query_plan *plan, struct error *err)
{
	grouper->plan = plan;
	grouper->env.keys = plan->keys;
	grouper->env.group_bits = grouper->env.request->group_bits;
	grouper->rows.width = (uint32_t)max_u64(plan->slot_count, plan->column_count);
	grouper->range = request_range(grouper->env.request);
	grouper->traits = 0;
	if (grouper->range.start || grouper->range.end != ALL_ADDRESSES.end)
		grouper->traits |= BY_ADDRESS;
	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		uint32_t traits;

		grouper->values[id] = NO_VALUE;
		if (!(plan->keys & KEY_BIT(id)))
			continue;
		if (!key_env_traits(&grouper->env, id, &traits, err))
			return false;
		grouper->traits |= traits;
		if (grouper->env.replay || traits & IN_CLASSIC)
			*(traits & BY_CODE ? &grouper->code_keys : &grouper->access_keys) |=
				KEY_BIT(id);
		else if (!accept_missing_key(grouper, id, err))
			return false;
	}
	return key_env_open(&grouper->env, err);
}

void grouper_close(struct grouper *grouper)
{
	key_env_close(&grouper->env);
	rows_free(&grouper->rows);
}

int64_t *grouper_code_values(struct grouper *grouper, struct access *access, int64_t *to)
{
	for (key_set keys = grouper->code_keys; keys; keys &= keys - 1)
		*to++ = all_keys[first_key(keys)].value(&grouper->env, access);
	return to;
}

uint32_t grouper_row(struct grouper *grouper, struct access *access, const int64_t *code_values)
{
	static const uint64_t never_changes = 0;
	const struct query_plan *plan = grouper->plan;
	struct range range = grouper->range;
	struct validity *validity = access->validity;
	uint32_t address = access->address;

	access->guard = (struct version_guard){ &never_changes, 0 };
	validity[AXIS_TIME] = UNLIMITED;
	if (!range_contains(range, address)) {
		validity[AXIS_ADDRESS] = (struct validity){ address, UINT32_MAX - address };
		validity_cut(&validity[AXIS_ADDRESS], address, range.start);
		validity_cut(&validity[AXIS_ADDRESS], address, range.end);
		return NO_ROW;
	}
	validity[AXIS_ADDRESS] =
		(struct validity){ address - range.start, range.end - 1 - address };
	for (key_set keys = grouper->code_keys; keys; keys &= keys - 1)
		grouper->values[first_key(keys)] = *code_values++;
	if (grouper->env.names_by_entry && grouper->values[KEY_FUNCTION] == NO_VALUE)
		grouper->values[KEY_FUNCTION] = entered_function_value(&grouper->env, access);
	for (key_set keys = grouper->access_keys; keys; keys &= keys - 1) {
		enum key_id id = first_key(keys);

		grouper->values[id] = all_keys[id].value(&grouper->env, access);
	}
	if (!filter_passes(&plan->early, grouper->values, validity))
		return NO_ROW;
	for (uint32_t i = 0; i < plan->slot_count; i++) {
		const struct slot *slot = &plan->slots[i];

		if (slot->node) {
			grouper->tuple[i] = expr_value(slot->node, grouper->values, validity);
		} else {
			grouper->tuple[i] = grouper->values[slot->key];
			validity[all_keys[slot->key].axis] = (struct validity){ 0, 0 };
		}
	}
	return rows_find(&grouper->rows, grouper->tuple);
}

/* Finalizes a row's keys (keys.h): numbers at any time, names only at the end, with `names`. */
static void finalize(struct grouper *grouper, int64_t *tuple, bool names)
{
	for (uint32_t i = 0; i < grouper->plan->slot_count; i++) {
		enum key_id id = grouper->plan->slots[i].key;

		if (grouper->env.replay && id != KEY_COUNT && all_keys[id].finalize &&
		    (names || all_keys[id].shape != SHAPE_NAME))
			tuple[i] = all_keys[id].finalize(&grouper->env, id, tuple[i]);
	}
}

static bool finalize_numbers(void *self, int64_t *tuple)
{
	finalize(self, tuple, false);
	return true;
}

void grouper_compact(struct grouper *grouper)
{
	struct key_env *env = &grouper->env;

	if (env->lifetimes.freed.count || grouper->interval != env->intervals->length) {
		rows_rewrite(&grouper->rows, finalize_numbers, grouper);
		lifetimes_recycle(&env->lifetimes);
		grouper->interval = env->intervals->length;
	}
}

static bool slots_to_columns(void *self, int64_t *tuple)
{
	struct grouper *grouper = self;
	const struct query_plan *plan = grouper->plan;
	struct validity ignored[AXIS_COUNT] = { 0 };
	int64_t columns[MAX_SLOTS] = { 0 };

	finalize(grouper, tuple, true);
	for (uint32_t i = 0; i < plan->slot_count; i++)
		if (!plan->slots[i].node)
			grouper->values[plan->slots[i].key] = tuple[i];
	for (uint32_t i = 0; i < plan->column_count; i++) {
		const struct plan_column *column = &plan->columns[i];

		columns[i] = column->slot != MAX_SLOTS
				     ? tuple[column->slot]
				     : expr_value(column->node, grouper->values, ignored);
	}
	memcpy(tuple, columns, grouper->rows.width * sizeof(*tuple));
	return filter_passes(&plan->late, grouper->values, ignored);
}

void grouper_publish(struct grouper *grouper, struct row_table *results)
{
	rows_rewrite(&grouper->rows, slots_to_columns, grouper);
	key_env_add_unused_names(&grouper->env);
	results->width = grouper->rows.width;
	rows_absorb(results, &grouper->rows);
}
