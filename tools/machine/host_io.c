/* Input and output between a machine's devices and the host, between calls of cpu_run. */
#include <poll.h>

#include "tools/machine/machine.h"

/* Flushes every output, even after one has failed. */
bool machine_flush(const struct machine *machine, struct error *err)
{
	bool good = output_flush(machine->setup.console.output, err);

	for (const struct device *device = machine->devices; device; device = device->next)
		if (device->channel && !channel_flush(device->channel, err))
			good = false;
	if (machine->file_server && !channel_flush(machine->file_server, err))
		good = false;
	if (machine->input_log && !input_log_flush(machine->input_log, err))
		good = false;
	FOR_OBSERVERS (at, machine, flush)
		good &= at->flush(at->self, err);
	return disks_check(&machine->disks, err) && good;
}

const struct output *machine_cut_output(const struct machine *machine)
{
	for (const struct device *device = machine->devices; device; device = device->next) {
		const struct output *output =
			device->channel ? channel_output(device->channel) : NULL;

		if (output && output_was_cut(output))
			return output;
	}
	return output_was_cut(machine->setup.console.output) ? machine->setup.console.output : NULL;
}

static bool attach_channels(struct input_log *log, const struct machine *machine)
{
	for (const struct device *device = machine->devices; device; device = device->next)
		if (device->channel && !input_log_attach(log, device->channel))
			return false;
	return !machine->file_server || input_log_attach(log, machine->file_server);
}

bool machine_log_input(struct machine *machine, struct error *err)
{
	if (machine->input_log)
		return true;
	machine->input_log = input_log_create(&machine->clock);
	if (machine->input_log && !attach_channels(machine->input_log, machine)) {
		input_log_destroy(machine->input_log);
		machine->input_log = NULL;
	}
	return machine->input_log || fail_no_memory(err);
}

static void offer_input(void *self)
{
	const struct machine *machine = self;

	for (struct device *device = machine->devices; device; device = device->next) {
		if (device->channel && device->type->take_input) {
			channel_retry(device->channel);
			device->type->take_input(device);
		}
	}
}

bool machine_poll_host(struct machine *machine, struct error *err)
{
	if (machine->input_log)
		input_log_poll(machine->input_log, offer_input, machine);
	else
		offer_input(machine);
	return machine_flush(machine, err);
}

static bool would_notice_input(const struct machine *machine, const struct device *device)
{
	bool notices = false;

	for (uint32_t core = 0; core < machine->processor.core_count; core++)
		notices |= device->type->interrupts_on_input(device) &&
			   cpu_accepts_interrupt(cpu_core(machine->cpu, core),
						 irq_pic_input(device->input_irq));
	FOR_OBSERVERS (at, machine, sees_polling)
		notices = notices || at->sees_polling(at->self, device);
	return notices;
}

static nfds_t list_awaited(const struct machine *machine, struct pollfd awaited[BUS_MAX_REGIONS])
{
	nfds_t count = 0;

	for (const struct device *device = machine->devices; device; device = device->next) {
		int fd = device->channel ? channel_awaited_fd(device->channel) : -1;

		if (fd >= 0 && would_notice_input(machine, device))
			awaited[count++] = (struct pollfd){ .fd = fd, .events = POLLIN };
	}
	return count;
}

bool machine_expects_input(const struct machine *machine)
{
	struct pollfd awaited[BUS_MAX_REGIONS];

	return list_awaited(machine, awaited) > 0;
}

bool machine_await_input(const struct machine *machine, double seconds)
{
	struct pollfd awaited[BUS_MAX_REGIONS];
	struct timespec limit = { .tv_sec = (time_t)seconds };

	limit.tv_nsec = (long)((seconds - (double)limit.tv_sec) * 1e9);
	return ppoll(awaited, list_awaited(machine, awaited), &limit, NULL) > 0;
}

void machine_drain(struct machine *machine)
{
	for (struct device *device = machine->devices; device; device = device->next)
		if (device->type->drain)
			device->type->drain(device);
}
