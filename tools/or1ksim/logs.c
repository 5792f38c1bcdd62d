#include "tools/or1ksim/logs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/host/host_file.h"
#include "tools/or1ksim/log_records.h"

struct log_file {
	struct log_file *next;
	struct stat identity;
	struct output output;
};

struct logs {
	struct machine *machine;
	struct cpu_observer observer;
	struct log_file *files;

	/* Each may be NULL. Logs that name the same file share its output. */
	struct output *execution, *binary;
	struct output *memory[BUS_MAX_REGIONS]; /* parallel to the bus's regions */
	bool logs_memory;

	enum record_style style;
	uint64_t first, last, ruler_interval;
	uint32_t named_core; /* in the execution log */
};

static struct log_file *find_file(const struct logs *logs, const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return NULL;
	for (struct log_file *file = logs->files; file; file = file->next)
		if (is_same_inode(&file->identity, &status))
			return file;
	return NULL;
}

static bool cannot_write(const char *path, struct error *err)
{
	return fail(err, "cannot write the log %s: %s", path, strerror(errno));
}

static bool add_file(struct logs *logs, const char *path, struct error *err)
{
	const struct file_use use = { "a log", FILE_STREAMED, FILE_BINARY };
	struct log_file *file;

	if (!file_set_add(&logs->machine->files, path, use, err))
		return false;
	file = calloc(1, sizeof(*file));
	if (!file)
		return fail_no_memory(err);
	file->next = logs->files;
	logs->files = file;
	file->output.name = path;
	file->output.stop = logs->machine->setup.console.output->stop;
	file->output.fd = open_for_writing(path, 0);
	return (file->output.fd >= 0 && fstat(file->output.fd, &file->identity) == 0) ||
	       cannot_write(path, err);
}

static bool open_output(struct logs *logs, const char *path, struct output **output,
			struct error *err)
{
	struct log_file *shared = find_file(logs, path);

	if (names_stdout(path))
		*output = logs->machine->setup.console.output;
	else if (shared)
		*output = &shared->output;
	else if (add_file(logs, path, err))
		*output = &logs->files->output;
	return *output != NULL;
}

static bool open_memory_logs(struct logs *logs, const struct config *config, struct error *err)
{
	const struct bus *bus = &logs->machine->bus;

	for (const struct section *memory = config_section(config, "memory"); memory;
	     memory = section_next_of_type(memory)) {
		const struct region *region =
			bus_find_contents(bus, section_u32(memory, "baseaddr"));
		const char *path = section_text(memory, "log", "");

		if (!path[0] || !section_number(memory, "size") || !region)
			continue;
		if (!open_output(logs, path, &logs->memory[region - bus->regions], err))
			return false;
		logs->logs_memory = true;
	}
	return true;
}

static bool open_instruction_logs(struct logs *logs, const struct section *sim, struct error *err)
{
	int64_t first = section_number(sim, "exe_log_start");
	int64_t last = section_number(sim, "exe_log_end");

	logs->style = section_u32(sim, "exe_log_type");
	logs->first = first > 0 ? (uint64_t)first : 0;
	logs->last = last > 0 ? (uint64_t)last : NEVER;
	logs->ruler_interval = (uint64_t)section_number(sim, "exe_log_marker");
	if (section_flag(sim, "exe_log") &&
	    !open_output(logs, section_text(sim, "exe_log_file", "executed.log"), &logs->execution,
			 err))
		return false;
	return !section_flag(sim, "exe_bin_insn_log") ||
	       open_output(logs, section_text(sim, "exe_bin_insn_log_file", "exe-insn.bin"),
			   &logs->binary, err);
}

static struct output *memory_log_at(const struct logs *logs, uint32_t address)
{
	const struct bus *bus = &logs->machine->bus;
	const struct region *region = bus_find_contents(bus, address);

	return region ? logs->memory[region - bus->regions] : NULL;
}

static void log_accesses(const struct logs *logs, const struct step_report *step)
{
	const struct bus *bus = &logs->machine->bus;
	uint32_t pc = step->physical_pc;
	uint32_t address = step->physical_address;
	struct output *code = bus_resolve(bus, &pc) ? memory_log_at(logs, pc) : NULL;
	struct output *data = made_access(step) && bus_resolve(bus, &address)
				      ? memory_log_at(logs, address)
				      : NULL;
	enum width width = step->access / ACCESS_8;

	if (code)
		log_read(code, step->physical_pc, step->insn.word);
	if (data && step->access & ACCESS_WRITE)
		log_store(data, step->address, width, step->stored, false);
	else if (data)
		log_read(data, step->physical_address, bus_peek(bus, address, width));
}

static void log_instruction(struct logs *logs, const struct cpu *cpu,
			    const struct step_report *step)
{
	uint64_t number = cpu_instructions(cpu);
	uint8_t word[4];

	if (logs->binary) {
		store_be32(word, step->insn.word);
		output_write(logs->binary, word, sizeof(word));
	}
	if (!logs->execution || number < logs->first || number > logs->last)
		return;
	if (logs->ruler_interval && number % logs->ruler_interval == 0)
		log_ruler(logs->execution, number);
	log_core(logs->execution, cpu, &logs->named_core);
	log_execution(logs->execution, logs->style, logs->machine->setup.image, cpu, step);
}

static void log_step(struct logs *logs, const struct step_report *step)
{
	if (!step->fetched)
		return;
	if (logs->logs_memory)
		log_accesses(logs, step);
	if (!logs->machine->nop_calls.exited)
		log_instruction(logs, logs->machine->cpu, step);
}

static enum width widest_at(uint32_t address, size_t size)
{
	if (address % 4 == 0 && size >= 4)
		return WIDTH_32;
	return address % 2 == 0 && size >= 2 ? WIDTH_16 : WIDTH_8;
}

static void log_external_write(const struct logs *logs, uint32_t address, size_t size)
{
	while (size) {
		struct output *out = memory_log_at(logs, address);
		enum width width = widest_at(address, size);

		if (out)
			log_store(out, address, width,
				  bus_peek(&logs->machine->bus, address, width), true);
		address += width;
		size -= width;
	}
}

static void on_event(void *self, const struct cpu_event *event)
{
	struct logs *logs = self;

	if (logs->machine->replaying)
		return;
	if (event->kind == CPU_EVENT_STEP)
		log_step(logs, event->step);
	else
		log_external_write(logs, event->external_write.physical_address,
				   event->external_write.size);
}

/* Outside the range of an execution log the processor runs at full speed. */
static void on_started(void *self)
{
	struct logs *logs = self;

	logs->observer = (struct cpu_observer){ on_event, logs, .events = CPU_EVENT_STEP };
	if (logs->logs_memory)
		logs->observer.events |= CPU_EVENT_EXTERNAL_WRITE;
	else if (!logs->binary)
		logs->observer.steps =
			(struct step_window){ .first_insn = logs->first, .last_insn = logs->last };
	if (logs->logs_memory || logs->binary || logs->execution)
		cpu_observe(logs->machine->cpu, &logs->observer);
}

static bool flush(void *self, struct error *err)
{
	const struct logs *logs = self;
	bool good = true;

	for (struct log_file *file = logs->files; file; file = file->next)
		good &= output_flush(&file->output, err);
	return good;
}

static void destroy(void *self)
{
	struct logs *logs = self;

	while (logs->files) {
		struct log_file *file = logs->files;

		logs->files = file->next;
		if (file->output.fd >= 0)
			close(file->output.fd);
		free(file);
	}
	free(logs);
}

bool logs_attach(struct machine *machine, struct error *err)
{
	const struct config *config = machine->setup.config;
	struct logs *logs = calloc(1, sizeof(*logs));

	if (!logs)
		return fail_no_memory(err);
	logs->machine = machine;
	logs->named_core = MAX_CORES;
	machine_observe(machine, (struct machine_observer){ logs, .started = on_started,
							    .flush = flush, .destroy = destroy });
	return open_instruction_logs(logs, config_section(config, "sim"), err) &&
	       open_memory_logs(logs, config, err);
}
