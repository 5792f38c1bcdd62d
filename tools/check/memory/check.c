/* Creates the checker, and connects it to the processor and the devices. */
#include "tools/check/memory/check.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cpu/core/observer.h"
#include "support/trace/values.h"
#include "tools/check/memory/report.h"
#include "tools/machine/inspect/memory.h"

/* Checks what has run of the open block: the current one, which is not in the raw trace yet. */
static void check_open_block(struct checker *checker)
{
	struct trace_block block;
	const uint32_t *values;
	const uint32_t *addresses = cpu_open_block(checker->machine->cpu, &block, &values);
	struct checked_insn insns[BLOCK_MAX_INSNS];
	uint32_t first = checker->checked_in_block;

	if (block.insn_count <= first || checker->out_of_memory ||
	    checker->pause.state == PAUSE_REACHED)
		return;
	for (uint32_t i = 0; i < block.insn_count; i++)
		insns[i] =
			i < first ? (struct checked_insn){ .sets_sp = word_sets_sp(block.words[i]) }
				  : checked_insn_of(block.words[i]);
	if (!first)
		check_arrival(checker, &block);
	code_check_block(checker, &block, first);
	checker->checked_in_block =
		check_instructions(checker, &block, insns, addresses, values, first);
	checker->pause.is_in_open_block = checker->pause.state == PAUSE_REACHED;
}

static void drain(void *self)
{
	struct checker *checker = self;

	trace_queue_drain(&checker->queue);
}

/* A guest that makes the checker catch up at every piece would gain nothing from the queue. */
static void see_trace(struct checker *checker, const struct raw_trace *trace)
{
	if (checker->pace == PACE_GUARDED)
		checker->pause.follows_switch = false;
	if (checker->may_queue && !checker->was_caught_up) {
		recorder_keep_piece(checker->machine->recorder);
		trace_queue_add(&checker->queue, trace, checker->machine->clock.now);
	} else {
		drain(checker);
		check_trace(checker, trace, checker->machine->clock.now);
	}
	checker->was_caught_up = false;
}

void checker_catch_up_blocks(struct checker *checker)
{
	checker->was_caught_up = true;
	drain(checker);
	recorder_catch_up(checker->machine->recorder);
	checker->was_caught_up = true;
	cores_select(checker, cpu_core_number(checker->machine->cpu));
	checker->cycle = checker->machine->clock.now;
}

/* Checks all that has run. False if nothing can be said about the present instruction. */
static bool catch_up(struct checker *checker)
{
	if (checker->machine->replaying || !checker->machine->recorder)
		return false;
	checker_catch_up_blocks(checker);
	check_open_block(checker);
	return !checker->out_of_memory;
}

bool checker_catch_up(struct checker *checker)
{
	return !checker || ((catch_up(checker) || !checker->out_of_memory) &&
			    !trace_queue_failed(&checker->queue));
}

bool checker_hand_over(struct checker *checker)
{
	if (!checker || !checker->may_queue || checker->was_caught_up)
		return checker_catch_up(checker);
	recorder_catch_up(checker->machine->recorder);
	return !trace_queue_failed(&checker->queue);
}

void checker_finish(struct checker *checker, bool was_cut_short)
{
	if (!checker)
		return;
	checker->may_queue = false;
	if (catch_up(checker))
		nulls_judge(checker, was_cut_short);
}

const char *checker_task_at(struct checker *checker, uint32_t sp)
{
	const struct model_stack *stack;
	const struct model_task *task;

	if (!checker || !catch_up(checker))
		return NULL;
	stack = checker->model.stack;
	if (!stack || sp < stack->low || sp > stack->high)
		stack = model_stack_at(&checker->model, 0, sp - 1, &ALL_ADDRESSES);
	task = stack ? model_stack_task(stack) : NULL;
	return task ? task->name : NULL;
}

/* A call or a task switch takes effect in the model only when the next block arrives. */
static void arrive_at(struct checker *checker, uint32_t pc)
{
	struct trace_block block = { .pc = pc, .flags = cpu_block_flags(checker->machine->cpu) };

	inspect_translate(checker->machine, SPACE_CODE, pc, &block.physical_pc);
	check_arrival(checker, &block);
}

bool checker_describe_site(struct checker *checker, uint32_t pc, struct check_site *site)
{
	if (!catch_up(checker))
		return false;
	if (!checker->checked_in_block)
		arrive_at(checker, pc);
	*site = stacks_check_site(checker, pc);
	return true;
}

uint32_t checker_translate(const struct checker *checker, uint32_t address)
{
	return address + checker->page_offsets[address >> PAGE_BITS];
}

void checker_set_follower(struct checker *checker, struct trace_follower follower)
{
	checker->follower = follower;
}

static void start(struct checker *checker)
{
	checker->slow_flags = SLOW_ALWAYS | SLOW_PAGING;
	checker->last_pc = 0;
	stacks_start(checker);
	cores_start(checker);
}

/* Forgets the run so far. Unless the machine is at power-on, all memory then counts as written. */
static void start_afresh(struct checker *checker)
{
	checker_catch_up_blocks(checker); /* checks the old state's last block */
	nulls_judge(checker, true);
	checker->nulls.was_written = false;
	shadow_forget(&checker->shadow, cpu_instructions(checker->machine->cpu) != 0);
	summaries_unbind(&checker->summaries);
	heap_checks_forget(&checker->heap);
	checker->heap.has_earlier_blocks = false;
	stacks_clear(checker);
	code_watch_clear(&checker->code);
	core_races_forget(checker->core_races);
	start(checker);
}

void checker_see_restart(struct checker *checker)
{
	if (checker && catch_up(checker))
		start_afresh(checker);
}

static void see_stale_read(struct checker *checker, const struct stale_read *read)
{
	const struct region *master = bus_find(checker->shadow.bus, read->master);
	struct check_report report;

	if (read->by_store) {
		code_see_stale_fetch(checker, read);
		return;
	}
	if (!report_begin(checker, &report,
			  read->is_fetch ? FINDING_STALE_CODE : FINDING_STALE_DATA, read->pc,
			  read->address))
		return;
	report_send(checker, &report,
		    "%s at 0x%08" PRIx32
		    " is %s from a stale line of the %s cache: it gives 0x%" PRIx32
		    ", but DMA by %s wrote 0x%" PRIx32 " to memory at cycle %" PRIu64,
		    report.object.text, read->address, read->is_fetch ? "run" : "read",
		    read->is_fetch ? "instruction" : "data", read->value,
		    master ? master->name : "a device", read->in_memory, read->cycle);
}

static void watch_word(struct machine *machine, uint32_t address)
{
	uint32_t physical;

	if (inspect_translate(machine, SPACE_CODE, address & ~3U, &physical) &&
	    bus_range_bits(&machine->bus, physical, 4))
		bus_mark(&machine->bus, physical, MARK_OBSERVED);
}

/*
 * A copy over an overlay that has run begins at one of its ends, so a store there makes the checker
 * catch up. The marks are set at each call, since the search for races takes away those not its
 * own.
 */
static void watch_overlays(struct machine *machine, uint32_t pc)
{
	const struct program *program = files_loaded(machine->guest_files);

	for (uint32_t i = 0; i < program->section_count; i++) {
		const struct code_section *section = &program->sections[i];

		if (section->overlaid && pc - section->address < section->size) {
			watch_word(machine, section->address);
			watch_word(machine, section->address + section->size - 1);
		}
	}
}

/* An event that the trace lacks is judged only once the trace up to it has been checked. */
static void see_untraced_event(struct checker *checker, const struct cpu_event *event)
{
	if (!catch_up(checker) && event->kind != CPU_EVENT_STATE_REPLACED)
		return;
	switch (event->kind) {
	case CPU_EVENT_STALE_READ:
		see_stale_read(checker, event->stale_read);
		break;
	case CPU_EVENT_FUNCTION_HOOK:
		watch_overlays(checker->machine, event->pc);
		break;
	case CPU_EVENT_CACHE_CONTROL:
		code_see_cache_operation(checker, event->cache_control.spr,
					 event->cache_control.value);
		break;
	case CPU_EVENT_EXTERNAL_WRITE:
		see_outside_write(checker, event->external_write.physical_address,
				  (uint32_t)event->external_write.size);
		break;
	case CPU_EVENT_STATE_REPLACED:
		start_afresh(checker);
		checker->heap.has_earlier_blocks = checker->shadow.all_written;
		break;
	default:
		break;
	}
}

static void on_event(void *self, const struct cpu_event *event)
{
	struct checker *checker = self;

	if (event->kind == CPU_EVENT_TRACE) {
		see_trace(checker, event->trace);
	} else if (event->kind == CPU_EVENT_TAGS_DROPPED) {
		checker_catch_up_blocks(checker);
		trace_queue_forget_tags(&checker->queue);
		summaries_clear(&checker->summaries);
	} else {
		see_untraced_event(checker, event);
	}
}

static uint64_t overshoot_of(const struct checker *checker)
{
	const struct pause *pause = &checker->pause;
	struct trace_block open;
	const uint32_t *values;

	if (pause->state != PAUSE_REACHED)
		return 0;
	cpu_open_block(checker->machine->cpu, &open, &values);
	return pause->overshoot + open.insn_count -
	       (pause->is_in_open_block ? checker->checked_in_block : 0);
}

static bool confirm(void *self, uint32_t event_kind)
{
	struct checker *checker = self;

	checker->pause.follows_switch = false;
	catch_up(checker);
	checker->pause.follows_switch = event_kind == CPU_EVENT_STACK_SWITCH;
	return !overshoot_of(checker);
}

void checker_set_pace(struct checker *checker, enum check_pace pace)
{
	if (!checker || pace == checker->pace)
		return;
	drain(checker);
	checker->pace = pace;
	checker->may_queue = false;
	checker->observer.steps =
		(struct step_window){ pace == PACE_LOCKSTEP ? 0 : NEVER, .may_skip_idle = true };
	cpu_observe(checker->machine->cpu, &checker->observer);
	cpu_guard(checker->machine->cpu, pace == PACE_GUARDED ? confirm : NULL, checker);
}

void checker_pause(struct checker *checker, uint32_t pc)
{
	if (!checker || checker->pause.state || !cpu_runs_ahead(checker->machine->cpu))
		return;
	checker->pause.state = checker->pause.follows_switch ? PAUSE_REACHED : PAUSE_WANTED;
	checker->pause.pc = pc;
}

struct overshoot checker_end_pause(struct checker *checker)
{
	struct overshoot overshoot = { 0 };

	if (checker && checker->pause.state) {
		overshoot = (struct overshoot){ overshoot_of(checker), checker->checked_in_block,
						true };
		checker->pause = (struct pause){ 0 };
	}
	return overshoot;
}

static void report_misuse(struct checker *checker, const struct device *device,
			  const struct misuse *misuse)
{
	static const enum finding_kind kinds[] = {
		[MISUSE_DIVISOR] = FINDING_UART_DIVISOR,
		[MISUSE_BAUD_RATE] = FINDING_UART_BAUD,
		[MISUSE_OVERRUN] = FINDING_UART_OVERRUN,
		[MISUSE_OTHER] = FINDING_DEVICE_MISUSE,
	};
	uint32_t base = section_u32(device->section, "baseaddr");
	const struct finding_key key = { .kind = kinds[misuse->kind], .address = base };
	struct check_report report;

	/* The device's state is what is wrong, so one finding serves for every PC. */
	drain(checker);
	if (report_has_key(checker, key) || !catch_up(checker) ||
	    !report_begin(checker, &report, key.kind, cpu_pc(checker->machine->cpu), key.address))
		return;
	report.object = inspect_name(checker->machine, SPACE_PHYSICAL, key.address);
	report.object.text[strcspn(report.object.text, ".+")] = '\0';
	if (misuse->register_name)
		report_name_object(&report, "%s.%s", report.object.text, misuse->register_name);
	if (misuse->kind <= MISUSE_BAUD_RATE && device == checker->set_device)
		report.finding.related[0] = checker->setting;
	if (report_send(checker, &report, "%s: %s", report.object.text, misuse->what))
		report_add_key(checker, key);
}

static void on_misused(void *self, const struct device *device, const struct misuse *misuse)
{
	struct checker *checker = self;

	if (misuse->kind != MISUSE_NONE_YET) {
		report_misuse(checker, device, misuse);
	} else if (catch_up(checker)) {
		checker->set_device = device;
		checker->setting.label = "set at";
		checker->setting.depth = stacks_backtrace(checker, cpu_pc(checker->machine->cpu),
							  checker->setting.pcs, BACKTRACE_DEPTH);
	}
}

/*
 * Hooks are few, so a large program has only its overlays hooked, and what they call directly. For
 * other calls there is watch_overlays.
 */
enum { MOST_HOOKED_SYMBOLS = 4096 };

static void hook_callees(struct cpu *cpu, const struct code_section *section)
{
	for (uint32_t at = 0; at + 4 <= section->size; at += 4) {
		struct insn insn = decode(load_be32(section->bytes + at));
		uint32_t target = section->address + at + insn.immediate;

		if ((insn.opcode == OP_jal || insn.opcode == OP_j) &&
		    target - section->address >= section->size)
			cpu_hook_function(cpu, target, false);
	}
}

/*
 * A finding is named after what is in memory, so the checker must not lag behind a change of that.
 * An overlay is replaced in another function than its own, and a process on another stack.
 */
static void keep_up_with_images(struct checker *checker)
{
	const struct guest_files *files = checker->machine->guest_files;
	const struct program *program = files_loaded(files);
	struct image *image = checker->machine->setup.image;
	size_t count;
	const struct symbol *symbols = image_symbols(image, &count);

	if (files->sysroot)
		checker->observer.events |= CPU_EVENT_STACK_SWITCH;
	if (!program->has_overlays)
		return;
	checker->observer.events |= CPU_EVENT_FUNCTION_HOOK | CPU_EVENT_OBSERVED_STORE;
	for (size_t i = 0; i < count; i++)
		if (symbols[i].kind == SYMBOL_FUNCTION &&
		    (count <= MOST_HOOKED_SYMBOLS || image_is_overlaid(image, symbols[i].address)))
			cpu_hook_function(checker->machine->cpu, symbols[i].address, false);
	for (uint32_t i = 0; i < program->section_count; i++)
		if (program->sections[i].overlaid && program->sections[i].executable)
			hook_callees(checker->machine->cpu, &program->sections[i]);
}

/* The checks read the memory map, which a memory controller or a flash changes as the guest runs.
 */
static bool has_fixed_map(const struct bus *bus)
{
	for (uint32_t i = 0; i < bus->region_count; i++)
		if (bus->regions[i].kind == REGION_ROM && bus->regions[i].write)
			return false;
	return !bus->aliases;
}

/* The guest's text and other checks' findings wait for the pieces that are queued. */
static void keep_order(struct checker *checker, bool on)
{
	struct output *console = checker->machine->setup.console.output;

	checker->findings->before_report = console->before_taking = on ? drain : NULL;
	checker->findings->lagging = console->predecessor = checker;
}

static bool open_parts(struct checker *checker, struct error *err)
{
	struct machine *machine = checker->machine;

	checker->image = image_open_shared(machine->setup.image, err);
	if (!checker->image)
		return false;
	image_keep_names_on_one_line(checker->image);
	checker->out_of_memory |= !cores_open(checker);
	start(checker);
	if (checker->cores.count > 1 && checker->wanted & FINDING_BIT(FINDING_DATA_RACE)) {
		checker->core_races = core_races_create();
		checker->out_of_memory |= !checker->core_races;
	}
	if (checker->out_of_memory)
		return fail_no_memory(err);
	if (!shadow_open(&checker->shadow, machine, checker->image, err) ||
	    !heap_checks_open(checker, err))
		return false;
	machine_observe(machine, (struct machine_observer){ checker, .misused = on_misused });
	checker->observer = (struct cpu_observer){
		on_event, checker,
		.events = CPU_EVENT_TRACE | CPU_EVENT_TAGS_DROPPED | CPU_EVENT_STEP |
			  CPU_EVENT_STALE_READ | CPU_EVENT_CACHE_CONTROL |
			  CPU_EVENT_EXTERNAL_WRITE | CPU_EVENT_STATE_REPLACED
	};
	keep_up_with_images(checker);
	checker->observer.steps.first_cycle = NEVER;
	cpu_observe(machine->cpu, &checker->observer);
	checker->may_queue = has_fixed_map(&machine->bus);
	keep_order(checker, true);
	return true;
}

struct checker *checker_create(struct machine *machine, struct findings *findings,
			       finding_set wanted, struct error *err)
{
	struct checker *checker = calloc_or_fail(sizeof(*checker), err);

	if (!checker)
		return NULL;
	checker->machine = machine;
	checker->findings = findings;
	trace_queue_open(&checker->queue, check_trace, checker);
	checker->wanted = wanted & ~findings_suppressed(findings);
	if (open_parts(checker, err))
		return checker;
	checker_destroy(checker);
	return NULL;
}

void checker_destroy(struct checker *checker)
{
	if (!checker)
		return;
	trace_queue_close(&checker->queue);
	keep_order(checker, false);
	cpu_unobserve(checker->machine->cpu, &checker->observer);
	cpu_guard(checker->machine->cpu, NULL, NULL);
	shadow_close(&checker->shadow);
	summaries_clear(&checker->summaries);
	heap_checks_close(&checker->heap);
	stacks_clear(checker);
	code_watch_clear(&checker->code);
	intern_clear(&checker->reported_keys);
	intern_clear(&checker->suppressed_keys);
	image_close(checker->image);
	core_races_destroy(checker->core_races);
	cores_close(&checker->cores);
	free(checker);
}
