#include "tools/sim/stats.h"

#include <inttypes.h>
#include <string.h>

#include "cpu/timing/model.h"
#include "tools/machine/sections.h"

const char *const engine_names[] = { "translator", "interpreter", NULL };

struct count {
	const char *name;
	uint64_t value;
};

enum { UNIT_COUNT = 4 };

/* A cache or a TLB. */
struct unit {
	const char *key, *title;
	bool is_cache, modelled;
	uint64_t misses, accesses;
};

static double ratio(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

static void list_units(const struct cpu_config *cpu, const struct totals *totals,
		       struct unit units[UNIT_COUNT])
{
	const uint64_t *incidents = totals->incidents;
	uint64_t fetches = totals->instructions;
	uint64_t data = totals->reads + totals->writes;
	bool timed = timing_is_on(&cpu->timing);

	units[0] = (struct unit){ "icache",
				  "I-cache",
				  true,
				  timed && cpu->timing.icache.enabled,
				  incidents[INCIDENT_IMISS],
				  fetches };
	units[1] = (struct unit){ "dcache",
				  "D-cache",
				  true,
				  timed && cpu->timing.dcache.enabled,
				  incidents[INCIDENT_DMISS],
				  data };
	units[2] = (struct unit){
		"itlb", "ITLB", false, cpu->immu.enabled, incidents[INCIDENT_ITLB_MISS], fetches
	};
	units[3] = (struct unit){
		"dtlb", "DTLB", false, cpu->dmmu.enabled, incidents[INCIDENT_DTLB_MISS], data
	};
}

static void write_count(struct output *out, const char *name, uint64_t value)
{
	output_print(out, "  \"%s\": %" PRIu64 ",\n", name, value);
}

static void write_object(struct output *out, const char *name, const struct count *counts,
			 size_t size)
{
	output_print(out, "  \"%s\": {", name);
	for (size_t i = 0; i < size; i++)
		output_print(out, "%s\n    \"%s\": %" PRIu64, i ? "," : "", counts[i].name,
			     counts[i].value);
	output_print(out, "\n  },\n");
}

static void write_bpb(struct output *out, const struct cpu *cpu)
{
	struct bpb_statistics bpb = cpu_bpb_statistics(cpu);
	const struct count counts[] = {
		{ "branches", bpb.branches },	    { "taken", bpb.taken },
		{ "forward", bpb.forward },	    { "static_correct", bpb.static_correct },
		{ "buffer_hits", bpb.buffer_hits }, { "buffer_correct", bpb.buffer_correct },
		{ "target_hits", bpb.target_hits }, { "target_correct", bpb.target_correct },
	};

	write_object(out, "bpb", counts, ARRAY_LENGTH(counts));
}

static void write_miss_rates(struct output *out, const struct machine *machine,
			     const struct totals *totals)
{
	struct unit units[UNIT_COUNT];

	list_units(&machine->processor, totals, units);
	output_print(out, "  \"miss_rates\": {");
	for (size_t i = 0; i < UNIT_COUNT; i++) {
		output_print(out, "%s\n    \"%s\": ", i ? "," : "", units[i].key);
		if (units[i].modelled)
			output_print(out, "%.9g", ratio(units[i].misses, units[i].accesses));
		else
			output_print(out, "null");
	}
	output_print(out, "\n  },\n");
}

static void write_totals(struct output *out, const struct machine *machine)
{
	struct totals totals = cpu_totals(machine->cpu);
	struct count causes[CAUSE_COUNT];

	write_count(out, "instructions", totals.instructions);
	write_count(out, "cycles", totals_cycles(&totals));
	output_print(out, "  \"cpi\": %.9g,\n", ratio(totals_cycles(&totals), totals.instructions));
	write_count(out, "fetches", totals.instructions);
	write_count(out, "reads", totals.reads);
	write_count(out, "writes", totals.writes);
	write_count(out, "accesses", totals.instructions + totals.reads + totals.writes);
	for (uint32_t i = 0; i < CAUSE_COUNT; i++)
		causes[i] = (struct count){ cause_name(i), totals.cycles[i] };
	write_object(out, "causes", causes, CAUSE_COUNT);
	for (uint32_t i = 0; i < INCIDENT_COUNT; i++)
		write_count(out, incident_name(i), totals.incidents[i]);
	write_miss_rates(out, machine, &totals);
}

void write_stats(struct output *out, const struct machine *machine, const struct outcome *outcome)
{
	output_print(out, "{\n");
	write_totals(out, machine);
	if (machine->processor.bpb.enabled)
		write_bpb(out, machine->cpu);
	findings_write_json(outcome->findings, out);
	output_print(out, "  \"ending\": \"%s\",\n", ending_name(outcome->ending));
	if (machine->nop_calls.exited)
		output_print(out, "  \"guest_status\": %" PRId32 ",\n",
			     machine->nop_calls.exit_value);
	write_count(out, "exit_status", (uint64_t)outcome->status);
	output_print(out, "  \"engine\": \"%s\",\n  \"timing\": \"%s\",\n  \"seconds\": %.6f\n}\n",
		     engine_names[cpu_engine(machine->cpu)],
		     timing_model_names[machine->processor.timing.model], outcome->seconds);
}

/* A cache starts empty, so one that never missed was never read: its rate of 0 would flatter. */
static void print_miss_rates(struct output *out, const struct machine *machine,
			     const struct totals *totals)
{
	struct unit units[UNIT_COUNT];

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

void print_summary(struct output *out, const struct machine *machine)
{
	struct totals totals = cpu_totals(machine->cpu);
	uint64_t cycles = totals_cycles(&totals);

	output_print(out,
		     "sim: %" PRIu64 " instructions in %" PRIu64 " cycles, CPI %.3f (%s timing)\n",
		     totals.instructions, cycles, ratio(cycles, totals.instructions),
		     timing_model_names[machine->processor.timing.model]);
	for (uint32_t i = 0; i < CAUSE_COUNT; i++)
		if (totals.cycles[i])
			output_print(out, "  %-12s %14" PRIu64 " cycles %5.1f%%\n", cause_name(i),
				     totals.cycles[i], 100 * ratio(totals.cycles[i], cycles));
	print_miss_rates(out, machine, &totals);
}

static void print_cache(struct output *out, const char *title, const struct cache_config *cache)
{
	if (cache->enabled)
		output_print(out,
			     "  %s: %" PRIu32 " sets, %" PRIu32 "-way, %" PRIu32 "-byte lines\n",
			     title, cache->sets, cache->ways, cache->line_bytes);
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
	for (uint32_t i = 0; i < machine->bus.region_count; i++) {
		const struct region *region = &machine->bus.regions[i];

		output_print(out, "  0x%08" PRIx32 "-0x%08" PRIx64 " %-6s %s (", region->base,
			     region->base + region->size - 1, kinds[region->kind], region->name);
		output_write_plain(out, region->origin, strlen(region->origin), TEXT_NAME);
		output_print(out, ")\n");
	}
}
