#include "tools/analysis/reports/dma.h"

#include "tools/analysis/common/keyed_list.h"
#include "tools/analysis/replay/replay.h"

struct place {
	uint32_t device;
	uint32_t start; /* of the object or the page */
	uint32_t is_object;
};

struct traffic {
	uint32_t first, last; /* addresses */
	uint64_t read_bytes, written_bytes, transfers;
	uint64_t first_cycle, last_cycle;
};

struct survey {
	const struct replay *replay;
	struct image *image;	   /* or NULL */
	struct keyed_list traffic; /* by place */
};

const char *dma_device_name(const struct recording_context *context, uint32_t base)
{
	for (size_t i = 0; i < context->register_count; i++)
		if (context->registers[i].address == base)
			return context->registers[i].device;
	return "device";
}

static const struct symbol *object_at(const struct survey *survey, uint32_t address)
{
	return survey->image ? image_symbol_at(survey->image, address) : NULL;
}

static struct traffic *traffic_of(struct survey *survey, const struct place *place)
{
	struct traffic *traffic =
		keyed_item(&survey->traffic, place, sizeof(*place), sizeof(*traffic));

	if (traffic && !traffic->transfers)
		*traffic = (struct traffic){ .first = UINT32_MAX,
					     .first_cycle = survey->replay->cycle };
	return traffic;
}

/* Counts the part of a transfer that lies in the place of `address`, and gives its end. */
static uint64_t count_part(struct survey *survey, const struct trace_event *event, uint32_t address,
			   uint64_t end)
{
	const struct symbol *object = object_at(survey, address);
	const struct place place = { event->values[2],
				     object ? object->address : address - address % PAGE_BYTES,
				     object != NULL };
	struct traffic *traffic = traffic_of(survey, &place);

	if (!traffic)
		return end;
	end = min_u64(end, (uint64_t)place.start + (object ? object->size : PAGE_BYTES));
	end = max_u64(end, address + UINT64_C(1));
	*(event->values[3] ? &traffic->written_bytes : &traffic->read_bytes) += end - address;
	traffic->transfers++;
	traffic->first = (uint32_t)min_u64(traffic->first, address);
	traffic->last = (uint32_t)max_u64(traffic->last, end - 1);
	traffic->last_cycle = survey->replay->cycle;
	return end;
}

static void see_event(void *self, const struct trace_event *event)
{
	uint64_t end = min_u64((uint64_t)event->values[0] + event->values[1], UINT64_C(1) << 32);

	for (uint64_t at = event->values[0]; event->kind == TRACE_DMA && at < end;)
		at = count_part(self, event, (uint32_t)at, end);
}

static void fill_table(const struct survey *survey, struct table *table)
{
	const struct traffic *all = LIST_ITEMS(struct traffic, survey->traffic.items);

	TABLE_ADD_COLUMNS(table, 0, "device", "object", "from", "to", "read_bytes", "written_bytes",
			  "transfers", "first_cycle", "last_cycle");
	for (uint32_t i = 0; i < survey->traffic.keys.count; i++) {
		const struct place *place = intern_data(&survey->traffic.keys, i);
		const struct symbol *object =
			place->is_object ? object_at(survey, all[i].first) : NULL;

		table_add(table,
			  cell_text(dma_device_name(survey->replay->context, place->device)));
		table_add(table, cell_text(object ? object->name : NULL));
		table_add(table, cell_address(all[i].first));
		table_add(table, cell_address(all[i].last));
		table_add(table, cell_count(all[i].read_bytes));
		table_add(table, cell_count(all[i].written_bytes));
		table_add(table, cell_count(all[i].transfers));
		table_add(table, cell_count(all[i].first_cycle));
		table_add(table, cell_count(all[i].last_cycle));
	}
	if (!survey->traffic.keys.count)
		table_add_note(table, "no device used DMA");
}

bool dma_report(struct recording *recording, struct table *table, struct error *err)
{
	struct replay *replay = replay_create(recording, err);
	struct survey survey = { .replay = replay };
	const struct replay_observer observer = { .self = &survey, .event = see_event };
	bool done = replay && recording_load_image(recording, err);

	survey.image = recording->image;
	done = done && replay_observe(replay, &observer, err) && replay_run(replay, err) &&
	       (!survey.traffic.failed || fail_no_memory(err));
	if (done)
		fill_table(&survey, table);
	keyed_list_clear(&survey.traffic);
	replay_destroy(replay);
	return done;
}
