/* The topics of `info`: read-only views of the machine's units. */
#include "tools/debug/console/expression/lookup.h"
#include "tools/debug/console/show.h"
#include "tools/machine/inspect/tlb.h"

static bool show_map(struct session *session, char *arguments UNUSED)
{
	static const char *const kinds[] = {
		[REGION_RAM] = "RAM", [REGION_ROM] = "ROM", [REGION_DEVICE] = "device"
	};
	const struct bus *bus = &session->machine->bus;

	fputs("first       last        kind    read write  name\n", session->out);
	for (const struct region *at = bus->regions; at < bus->regions + bus->region_count; at++)
		fprintf(session->out,
			"0x%08" PRIx32 "  0x%08" PRIx64 "  %-6s %5" PRIu32 " %5" PRIu32 "  %s\n",
			at->base, at->base + at->size - 1,
			at->kind < ARRAY_LENGTH(kinds) ? kinds[at->kind] : "alias", at->read_delay,
			at->write_delay, at->name);
	return true;
}

static void show_tlb(struct session *session, enum spr_group group)
{
	static const struct bit_field data[] = { { "CI", 1, 1 },  { "URE", 6, 1 }, { "UWE", 7, 1 },
						 { "SRE", 8, 1 }, { "SWE", 9, 1 }, { 0 } };
	static const struct bit_field code[] = {
		{ "CI", 1, 1 }, { "SXE", 6, 1 }, { "UXE", 7, 1 }, { 0 }
	};
	const struct mmu_config *mmu = inspect_mmu(session->machine, group);
	const char *name = group == GROUP_DMMU ? "DTLB" : "ITLB";

	if (!mmu->enabled) {
		fprintf(session->out, "%s: none\n", name);
		return;
	}
	fprintf(session->out, "%s: %s, %" PRIu32 " sets, %" PRIu32 "-way\n", name,
		inspect_mmu_is_on(session->machine, group) ? "on" : "off", mmu->sets, mmu->ways);
	for (uint32_t i = 0; i < mmu->sets * mmu->ways; i++) {
		struct tlb_entry entry =
			inspect_tlb_entry(session->machine, group, i / mmu->ways, i % mmu->ways);

		if (!entry.valid)
			continue;
		fprintf(session->out,
			"  set %3" PRIu32 " way %" PRIu32 ": 0x%08" PRIx32 " -> 0x%08" PRIx32
			", %" PRIu32 " KiB",
			i / mmu->ways, i % mmu->ways, entry.address, entry.physical,
			entry.size >> 10);
		print_fields(session->out, group == GROUP_DMMU ? data : code, entry.translate);
		fputc('\n', session->out);
	}
}

static bool show_tlbs(struct session *session, char *arguments UNUSED)
{
	show_tlb(session, GROUP_DMMU);
	show_tlb(session, GROUP_IMMU);
	return true;
}

static void show_cache(struct session *session, bool for_code, bool with_lines)
{
	const struct timing_config *timing = &session->machine->processor.timing;
	const struct cache *cache = cpu_cache(session->machine->cpu, for_code);
	const char *name = for_code ? "Instruction cache" : "Data cache";
	uint32_t valid = 0;

	if (!cache) {
		fprintf(session->out, "%s: %s\n", name,
			(for_code ? timing->icache : timing->dcache).enabled
				? "not modelled without timing"
				: "none");
		return;
	}
	for (uint32_t i = 0; i < cache->sets * cache->ways; i++)
		valid += cache->lines[i] != CACHE_NO_LINE;
	fprintf(session->out,
		"%s: %s, %" PRIu32 " sets, %" PRIu32 "-way, %u-byte lines; %" PRIu32
		" lines valid, %" PRIu64 " misses\n",
		name,
		cpu_spr(session->machine->cpu, SPR_SR) & (for_code ? SR_ICE : SR_DCE) ? "on"
										      : "off",
		cache->sets, cache->ways, 1U << cache->line_bits, valid,
		cpu_totals(session->machine->cpu)
			.event_counts[for_code ? EVENT_COUNTER_IMISS : EVENT_COUNTER_DMISS]);
	for (uint32_t i = 0; with_lines && i < cache->sets * cache->ways; i++) {
		uint32_t address = cache->lines[i] << cache->line_bits;

		if (cache->lines[i] == CACHE_NO_LINE)
			continue;
		fprintf(session->out, "  set %4" PRIu32 " way %" PRIu32 ": 0x%08" PRIx32,
			i / cache->ways, i % cache->ways, address);
		print_label(session->out, inspect_linked_data(session->machine, address));
		fputc('\n', session->out);
	}
}

static bool show_caches(struct session *session, char *arguments UNUSED)
{
	show_cache(session, true, false);
	show_cache(session, false, false);
	return true;
}

static bool show_icache(struct session *session, char *arguments UNUSED)
{
	show_cache(session, true, true);
	return true;
}

static bool show_dcache(struct session *session, char *arguments UNUSED)
{
	show_cache(session, false, true);
	return true;
}

static void show_interrupt_line(struct session *session, uint32_t line)
{
	const struct cpu *cpu = session->machine->cpu;
	bool is_pending = cpu_spr(cpu, SPR_PICSR) >> line & 1,
	     is_open = cpu_spr(cpu, SPR_PICMR) >> line & 1;
	char names[128] = "";

	for (const struct device *device = session->machine->devices; device; device = device->next)
		if (irq_pic_input(&device->irq) == line && (line || device->irq.raised))
			snprintf(names + strlen(names), sizeof(names) - strlen(names), ", %s%s",
				 device->region->name, device->irq.raised ? " (raised)" : "");
	if (is_pending || names[0])
		fprintf(session->out, "  line %2" PRIu32 ": %s, %s%s\n", line,
			is_pending ? "pending" : "not pending", is_open ? "unmasked" : "masked",
			names);
}

static bool show_interrupts(struct session *session, char *arguments UNUSED)
{
	uint32_t sr = cpu_spr(session->machine->cpu, SPR_SR);
	char controller[] = "PICMR PICSR", timer[] = "TTMR TTCR";

	fprintf(session->out, "External interrupts are %s in SR.\n",
		sr & SR_IEE ? "enabled" : "disabled");
	show_sprs(session, controller);
	for (uint32_t line = 0; line < 32; line++)
		show_interrupt_line(session, line);
	fprintf(session->out, "The tick timer's interrupt is %s in SR.\n",
		sr & SR_TEE ? "enabled" : "disabled");
	return show_sprs(session, timer);
}

/* An event lies inside the struct of its owner. The processor's only event is the tick timer's. */
static const char *owner_of(const struct machine *machine, const struct event *event)
{
	for (const struct device *device = machine->devices; device; device = device->next)
		if ((uintptr_t)event - (uintptr_t)device < device->type->size)
			return device->region->name;
	return cpu_owns_event(machine->cpu, event) ? "tick timer" : "simulator";
}

static bool show_events(struct session *session, char *arguments UNUSED)
{
	const struct clock *clock = &session->machine->clock;
	const struct cpu *cpu = session->machine->cpu;
	const bool has_own_tick = cpu_core_count(cpu) > 1 && cpu_timer_is_armed(cpu);

	fprintf(session->out, "Cycle %" PRIu64 "%s\n", clock->now,
		clock->first || has_own_tick ? "; due next:" : "; no event is due.");
	for (const struct event *event = clock->first; event; event = event->next)
		fprintf(session->out, "  cycle %" PRIu64 " (in %" PRIu64 "): %s\n", event->when,
			event->when - min_u64(event->when, clock->now),
			owner_of(session->machine, event));
	if (has_own_tick)
		fputs("  this core's tick timer; see 'info interrupts'\n", session->out);
	return true;
}

static bool show_history(struct session *session, char *arguments UNUSED)
{
	struct history_report report = debugger_history(session->debugger);

	fprintf(session->out, "At instruction %" PRIu64 ", cycle %" PRIu64 "%s.\n",
		cpu_instructions(session->machine->cpu), session->machine->clock.now,
		debugger_is_in_past(session->debugger) ? ", in the past" : "");
	fprintf(session->out,
		"History spans instructions %" PRIu64 " to %" PRIu64
		", in %zu checkpoint%s and %" PRIu64 " of %" PRIu64 " KiB.\n",
		report.first_instruction, report.last_instruction, report.checkpoints,
		report.checkpoints == 1 ? "" : "s", report.bytes >> 10, report.budget >> 10);
	return true;
}

static bool show_address(struct session *session, char *arguments)
{
	uint32_t address, physical;

	if (!parse_address(session, arguments, &address))
		return false;
	fprintf(session->out, "0x%08" PRIx32 " is ", address);
	if (inspect_translate(session->machine, SPACE_DATA, address, &physical))
		fprintf(session->out, "%s, at physical 0x%08" PRIx32 "\n",
			inspect_name(session->machine, SPACE_DATA, address).text, physical);
	else
		fputs("not mapped\n", session->out);
	return true;
}

static void show_everything(struct session *session)
{
	const struct bus *bus = &session->machine->bus;
	char none[] = "";

	session->extension->show_sprs(session);
	for (const struct region *at = bus->regions; at < bus->regions + bus->region_count; at++)
		fprintf(session->out,
			"addr & %08" PRIx32 " == %08" PRIx32 " to %08" PRIx64 ", size %" PRIx64
			"\n\tread delay = %" PRIu32 " cycles, write delay = %" PRIu32 " cycles\n",
			(uint32_t) - (at->size > 1 ? 2ULL << log2_u64(at->size - 1) : 1), at->base,
			at->base + at->size - 1, at->size, at->read_delay, at->write_delay);
	fputc('\n', session->out);
	show_caches(session, none);
	show_tlbs(session, none);
	show_devices(session, none);
}

const struct command info_commands[] = {
	{ "registers", "r reg all-registers", "[NAME...]", "of the selected frame", show_registers,
	  0 },
	{ "spr", "sprs", "[NAME|NUMBER...]", "special-purpose registers, with their fields",
	  show_sprs, 0 },
	{ "devices", "device", "[NAME]", "their registers; also 'info uart'", show_devices, 0 },
	{ "breakpoints", "b break watchpoints", "", "with watchpoints and conditions",
	  list_breakpoints, 0 },
	{ "locals", "", "", "of the selected frame", show_locals, 0 },
	{ "args", "", "", "likewise", show_parameters, 0 },
	{ "frame", "f", "", "its stack pointer and return address", show_frame_details, 0 },
	{ "threads", "thread tasks", "",
	  "the operating system's tasks and what they wait for, or the cores", show_threads, 0 },
	{ "line", "", "[PLACE]", "its addresses", show_line, 0 },
	{ "symbol", "address", "EXPR", "what lies at an address, and where it is mapped",
	  show_address, 0 },
	{ "map", "mem memory", "", "memories and devices, with their delays", show_map, 0 },
	{ "tlb", "tlbs mmu dtlb itlb", "", "the valid entries", show_tlbs, 0 },
	{ "caches", "cache", "", "their shapes and misses", show_caches, 0 },
	{ "icache", "", "", "its lines", show_icache, 0 },
	{ "dcache", "", "", "its lines", show_dcache, 0 },
	{ "interrupts", "irq irqs pic", "", "what is pending, and what masks it", show_interrupts,
	  0 },
	{ "events", "", "", "what the timer and the devices have scheduled", show_events, 0 },
	{ "history", "record", "", "how far back the machine can go", show_history, 0 },
	{ 0 },
};

bool show_info(struct session *session, char *arguments)
{
	static const struct command_group topics[] = { { "info", info_commands }, { NULL, NULL } };
	char none[] = "", *topic = strsep(&arguments, " \t");
	const struct command *command;

	if (!*topic) {
		show_everything(session);
		return true;
	}
	if (lookup_device(session->machine, topic))
		return show_devices(session, topic);
	command = find_command(topics, topic, session->err);
	return command &&
	       command->run(session, arguments ? arguments + strspn(arguments, " \t") : none);
}
