/* mprofiler --dma: a row for each device and target, which is an object or else a page. */
#include "tools/analysis/reports/dma.h"

#include "tools/analysis/common/keyed_vector.h"
#include "tools/analysis/reports/report.h"

struct dma_target {
	uint32_t device;
	uint32_t start; /* of the object or the page */
	uint32_t is_object;
};

struct traffic {
	uint32_t first, last; /* addresses */
	uint64_t read_bytes, written_bytes, transfers;
	uint64_t first_cycle, last_cycle;
};

struct dma_counts {
	const struct replay *replay;
	struct image *image;		      /* or NULL */
	KEYED_VECTOR(struct traffic) traffic; /* by target */
};

const char *dma_device_name(const struct recording_context *context, uint32_t base)
{
	for (size_t i = 0; i < context->register_count; i++)
		if (context->registers[i].address == base)
			return context->registers[i].device;
	return "device";
}

static const struct symbol *object_at(const struct dma_counts *counts, uint32_t address)
{
	return counts->image ? image_symbol_at(counts->image, address) : NULL;
}

static struct traffic *traffic_of(struct dma_counts *counts, const struct dma_target *target)
{
	struct traffic *traffic = keyed_at(&counts->traffic, target, sizeof(*target));

	if (!traffic->transfers)
		*traffic = (struct traffic){ .first = UINT32_MAX,
					     .first_cycle = counts->replay->cycle };
	return traffic;
}

/* Counts the part of a transfer that lies in the target of `address`, and gives its end. */
static uint64_t count_part(struct dma_counts *counts, const struct trace_event *event,
			   uint32_t address, uint64_t end)
{
	const struct symbol *object = object_at(counts, address);
	const struct dma_target target = { event->values[2],
					   object ? object->address
						  : address - address % PAGE_BYTES,
					   object != NULL };
	struct traffic *traffic = traffic_of(counts, &target);

	end = min_u64(end, (uint64_t)target.start + (object ? object->size : PAGE_BYTES));
	end = max_u64(end, address + UINT64_C(1));
	*(event->values[3] ? &traffic->written_bytes : &traffic->read_bytes) += end - address;
	traffic->transfers++;
	traffic->first = (uint32_t)min_u64(traffic->first, address);
	traffic->last = (uint32_t)max_u64(traffic->last, end - 1);
	traffic->last_cycle = max_u64(traffic->last_cycle, counts->replay->cycle);
	return end;
}

static void see_event(void *self, const struct trace_event *event)
{
	uint64_t end = min_u64((uint64_t)event->values[0] + event->values[1], UINT64_C(1) << 32);

	for (uint64_t at = event->values[0]; event->kind == TRACE_DMA && at < end;)
		at = count_part(self, event, (uint32_t)at, end);
}

static void fill_table(const struct dma_counts *counts, struct table *table)
{
	const struct traffic *all = counts->traffic.items;

	TABLE_ADD_COLUMNS(table, 0, "device", "object", "from", "to", "read_bytes", "written_bytes",
			  "transfers", "first_cycle", "last_cycle");
	for (uint32_t i = 0; i < counts->traffic.count; i++) {
		const struct dma_target *target = intern_data(&counts->traffic.keys, i);
		const struct symbol *object =
			target->is_object ? object_at(counts, all[i].first) : NULL;

		table_add(table,
			  cell_text(dma_device_name(counts->replay->context, target->device)));
		table_add(table, cell_text(object ? object->name : NULL));
		table_add(table, cell_address(all[i].first));
		table_add(table, cell_address(all[i].last));
		table_add(table, cell_count(all[i].read_bytes));
		table_add(table, cell_count(all[i].written_bytes));
		table_add(table, cell_count(all[i].transfers));
		table_add(table, cell_count(all[i].first_cycle));
		table_add(table, cell_count(all[i].last_cycle));
	}
	if (!counts->traffic.count)
		table_add_note(table, "no device used DMA");
}

bool dma_report(struct report_request *request, struct recording *recording, struct error *err)
{
	struct replay *replay = replay_create(recording, err);
	struct dma_counts counts = { .replay = replay };
	const struct replay_observer observer = { .self = &counts, .event = see_event };
	struct table table = { 0 };
	bool done = replay && recording_load_image(recording, err);

	counts.image = recording->image;
	done = done && replay_observe(replay, &observer, err) && replay_run(replay, err);
	if (done) {
		fill_table(&counts, &table);
		done = report_print_table(request, &table, err);
	}
	table_free(&table);
	keyed_free(&counts.traffic);
	replay_destroy(replay);
	return done;
}
