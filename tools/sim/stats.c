#include "tools/sim/stats.h"

#include <inttypes.h>
#include <string.h>

#include "cpu/timing/model.h"
#include "tools/or1ksim/branch_statistics.h"

const char *const engine_names[] = { "translator", "interpreter", NULL };

enum { UNIT_COUNT = 4 };

/* A cache or a TLB. */
struct cache_unit {
	const char *key, *title;
	bool is_cache, modelled;
	uint64_t misses, accesses;
};

static double ratio(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

static void list_units(const struct cpu_config *cpu, const struct totals *totals,
		       struct cache_unit units[UNIT_COUNT])
{
	const uint64_t *event_counts = totals->event_counts;
	uint64_t fetches = totals->instructions;
	uint64_t data = totals->reads + totals->writes;
	bool timed = timing_is_on(&cpu->timing);

	units[0] = (struct cache_unit){ "icache",
					"I-cache",
					true,
					timed && cpu->timing.icache.enabled,
					event_counts[EVENT_COUNTER_IMISS],
					fetches };
	units[1] = (struct cache_unit){ "dcache",
					"D-cache",
					true,
					timed && cpu->timing.dcache.enabled,
					event_counts[EVENT_COUNTER_DMISS],
					data };
	units[2] = (struct cache_unit){
		"itlb", "ITLB", false, cpu->immu.enabled, event_counts[EVENT_COUNTER_ITLB_MISS],
		fetches
	};
	units[3] = (struct cache_unit){
		"dtlb", "DTLB", false, cpu->dmmu.enabled, event_counts[EVENT_COUNTER_DTLB_MISS],
		data
	};
}

static void write_bpb(struct json *json, const struct branch_statistics *bpb)
{
	if (!bpb)
		return;
	json_begin_object(json, "bpb", JSON_INDENTED);
	for (size_t i = 0; i < BPB_COUNTS; i++)
		json_unsigned(json, bpb_count_names[i], bpb->counts[i]);
	json_end(json);
}

static void write_miss_rates(struct json *json, const struct machine *machine,
			     const struct totals *totals)
{
	struct cache_unit units[UNIT_COUNT];

	list_units(&machine->processor, totals, units);
	json_begin_object(json, "miss_rates", JSON_INDENTED);
	for (size_t i = 0; i < UNIT_COUNT; i++)
		if (units[i].modelled)
			json_number(json, units[i].key, "%.9g",
				    ratio(units[i].misses, units[i].accesses));
		else
			json_literal(json, units[i].key, "null");
	json_end(json);
}

/* With several cores, `cycles` is the time that has passed, and the causes add up all cores. */
static void write_totals(struct json *json, const struct machine *machine, struct totals totals,
			 uint64_t cycles)
{
	json_unsigned(json, "instructions", totals.instructions);
	json_unsigned(json, "cycles", cycles);
	json_number(json, "cpi", "%.9g", ratio(totals_cycles(&totals), totals.instructions));
	json_unsigned(json, "fetches", totals.instructions);
	json_unsigned(json, "reads", totals.reads);
	json_unsigned(json, "writes", totals.writes);
	json_unsigned(json, "accesses", totals.instructions + totals.reads + totals.writes);
	json_begin_object(json, "causes", JSON_INDENTED);
	for (uint32_t i = 0; i < CAUSE_COUNT; i++)
		json_unsigned(json, cause_name(i), totals.cycles[i]);
	json_end(json);
	for (uint32_t i = 0; i < EVENT_COUNTER_COUNT; i++)
		json_unsigned(json, event_counter_name(i), totals.event_counts[i]);
	write_miss_rates(json, machine, &totals);
}

static void write_cores(struct json *json, const struct machine *machine)
{
	if (machine->processor.core_count == 1)
		return;
	json_begin_array(json, "cores", JSON_INDENTED);
	for (uint32_t number = 0; number < machine->processor.core_count; number++) {
		const struct cpu *core = cpu_core(machine->cpu, number);

		json_begin_object(json, NULL, JSON_INDENTED);
		write_totals(json, machine, cpu_core_totals(core), cpu_core_cycles(core));
		json_end(json);
	}
	json_end(json);
}

void write_stats(struct output *out, const struct machine *machine, const struct outcome *outcome)
{
	struct json *json = &(struct json){ .sink = output_sink, .self = out };

	json_begin_object(json, NULL, JSON_INDENTED);
	write_totals(json, machine, cpu_totals(machine->cpu), machine->clock.now);
	write_cores(json, machine);
	write_bpb(json, branch_statistics_of(machine));
	findings_write_json(outcome->findings, json);
	json_string(json, "ending", ending_name(outcome->ending));
	if (machine->nop_calls.exited)
		json_signed(json, "guest_status", machine->nop_calls.exit_value);
	json_unsigned(json, "exit_status", (uint64_t)outcome->status);
	json_string(json, "engine", engine_names[cpu_engine(machine->cpu)]);
	json_string(json, "timing", timing_model_names[machine->processor.timing.model]);
	json_number(json, "seconds", "%.6f", outcome->seconds);
	json_end(json);
}

/* A cache with no misses was never read, as it starts empty, so it is shown as unused. */
static void print_miss_rates(struct output *out, const struct machine *machine,
			     const struct totals *totals)
{
	struct cache_unit units[UNIT_COUNT];

	list_units(&machine->processor, totals, units);
	for (size_t i = 0; i < UNIT_COUNT; i++) {
		if (units[i].misses)
			output_print(
				out,
				"  %-7s miss rate %.3f%% (%" PRIu64 " of %" PRIu64 " accesses)\n",
				units[i].title, 100 * ratio(units[i].misses, units[i].accesses),
				units[i].misses, units[i].accesses);
		else if (units[i].is_cache && units[i].modelled)
			output_print(
				out,
				"  %-7s unused: the guest left it off in SR, or read nothing\n",
				units[i].title);
	}
}

static void print_hierarchy(struct output *out, const struct hierarchy_config *hierarchy,
			    const uint64_t *counts)
{
	if (hierarchy->l2.enabled)
		output_print(out, "  L2      %" PRIu64 " misses, %" PRIu64 " write-backs\n",
			     counts[EVENT_COUNTER_IL2_MISS] + counts[EVENT_COUNTER_DL2_MISS],
			     counts[EVENT_COUNTER_IL2_WRITE_BACK] +
				     counts[EVENT_COUNTER_DL2_WRITE_BACK]);
	if (hierarchy->sdram.enabled)
		output_print(out, "  SDRAM   %" PRIu64 " row misses\n",
			     counts[EVENT_COUNTER_IROW_MISS] + counts[EVENT_COUNTER_DROW_MISS]);
}

static void print_core_totals(struct output *out, const struct machine *machine)
{
	for (uint32_t number = 0; number < machine->processor.core_count; number++) {
		const struct totals totals = cpu_core_totals(cpu_core(machine->cpu, number));

		output_print(out,
			     "  core %" PRIu32 "  %" PRIu64 " instructions, %.1f%% idle, %" PRIu64
			     " coherence misses\n",
			     number, totals.instructions,
			     100 * ratio(totals.cycles[CAUSE_IDLE], totals_cycles(&totals)),
			     totals.event_counts[EVENT_COUNTER_COHERENCE_MISS]);
	}
}

void print_summary(struct output *out, const struct machine *machine)
{
	struct totals totals = cpu_totals(machine->cpu);
	uint64_t cycles = totals_cycles(&totals);

	output_print(out,
		     "sim: %" PRIu64 " instructions in %" PRIu64 " cycles, CPI %.3f (%s timing)\n",
		     totals.instructions, machine->clock.now, ratio(cycles, totals.instructions),
		     timing_model_names[machine->processor.timing.model]);
	for (uint32_t i = 0; i < CAUSE_COUNT; i++)
		if (totals.cycles[i])
			output_print(out, "  %-12s %14" PRIu64 " cycles %5.1f%%\n", cause_name(i),
				     totals.cycles[i], 100 * ratio(totals.cycles[i], cycles));
	print_miss_rates(out, machine, &totals);
	print_hierarchy(out, &machine->processor.timing.hierarchy, totals.event_counts);
	if (machine->processor.core_count > 1)
		print_core_totals(out, machine);
}

static void print_cache(struct output *out, const char *title, const struct cache_config *cache)
{
	if (cache->enabled)
		output_print(out,
			     "  %s: %" PRIu32 " sets, %" PRIu32 "-way, %" PRIu32 "-byte lines\n",
			     title, cache->sets, cache->ways, cache->line_bytes);
}

static void describe_hierarchy(struct output *out, const struct hierarchy_config *hierarchy)
{
	const struct l2_config *l2 = &hierarchy->l2;
	const struct sdram_config *sdram = &hierarchy->sdram;

	print_cache(out, "L2",
		    &(struct cache_config){ .enabled = l2->enabled,
					    .sets = l2->sets,
					    .ways = l2->ways,
					    .line_bytes = l2->line_bytes });
	if (sdram->enabled)
		output_print(out,
			     "  SDRAM: %" PRIu32 " banks, %" PRIu32
			     "-byte rows; in cycles, CL %" PRIu32 ", tRP %" PRIu32 ", tRCD %" PRIu32
			     ", tRAS %" PRIu32 ", tRFC %" PRIu32 ", tREFI %" PRIu32 "\n",
			     sdram->banks, sdram->row_bytes, sdram->cl, sdram->trp, sdram->trcd,
			     sdram->tras, sdram->trfc, sdram->trefi);
}

void print_board(struct output *out, const struct machine *machine)
{
	static const char *const kinds[] = {
		[REGION_RAM] = "RAM", [REGION_ROM] = "ROM", [REGION_DEVICE] = "device"
	};
	const struct timing_config *timing = &machine->processor.timing;

	output_print(out, "sim: %s, %s timing, %g MHz, starting at 0x%08" PRIx32 "\n",
		     engine_names[cpu_engine(machine->cpu)], timing_model_names[timing->model],
		     1e6 / (double)machine->clock_period_ps, cpu_pc(machine->cpu));
	print_cache(out, "I-cache", &timing->icache);
	print_cache(out, "D-cache", &timing->dcache);
	describe_hierarchy(out, &timing->hierarchy);
	for (uint32_t i = 0; i < machine->bus.region_count; i++) {
		const struct region *region = &machine->bus.regions[i];

		output_print(out, "  0x%08" PRIx32 "-0x%08" PRIx64 " %-6s %s (", region->base,
			     region->base + region->size - 1, kinds[region->kind], region->name);
		output_write_plain(out, region->origin, strlen(region->origin), TEXT_NAME);
		output_print(out, ")\n");
	}
}
