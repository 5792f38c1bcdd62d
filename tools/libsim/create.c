/* orrery_create, which builds a machine from sim's command-line arguments, and orrery_destroy. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/libsim/instance.h"
#include "tools/machine/recording.h"
#include "tools/or1ksim/ignored_keys.h"
#include "tools/sim/board.h"

const char *orrery_version(void)
{
	return ORRERY_VERSION;
}

/* Flushes the guest's output, so that it reaches the host before the coming callback. */
static const struct orrery_host *prepare_callback(struct orrery *orrery)
{
	struct error impossible;

	output_flush(&orrery->console, &impossible);
	return &orrery->host;
}

static void pass_message(void *self, const char *text)
{
	const struct orrery_host *host = prepare_callback(self);

	if (host->message)
		host->message(host->context, text);
}

static void pass_output(void *self, const void *bytes, size_t size)
{
	const struct orrery_host *host = self;

	if (host->output)
		host->output(host->context, bytes, size);
}

static bool pass_access(void *self, struct external_access *access)
{
	const struct orrery_host *host = prepare_callback(self);
	const struct orrery_access shown = { access->name, access->address, access->offset,
					     access->width };

	if (access->is_write)
		return host->write && host->write(host->context, &shown, access->value);
	return host->read && host->read(host->context, &shown, &access->value);
}

/* Returns argc, or 0 without memory. The options will point into the copies. */
static int copy_arguments(struct orrery *orrery, const char *const *arguments)
{
	int count = 1;

	while (arguments && arguments[count - 1])
		count++;
	orrery->argv = (char **)calloc((size_t)count + 1, sizeof(*orrery->argv));
	for (int i = 0; orrery->argv && i < count; i++) {
		orrery->argv[i] = strdup(i ? arguments[i - 1] : "sim");
		if (!orrery->argv[i])
			return 0;
	}
	return orrery->argv ? count : 0;
}

static bool read_options(struct orrery *orrery, const char *const *arguments, struct error *err)
{
	int count = copy_arguments(orrery, arguments);
	const struct option_spec *refused;

	if (!count)
		return fail_no_memory(err);
	if (!options_parse(&orrery->options, count, orrery->argv, err))
		return false;
	refused = command_line_find(&orrery->options.line, STEERS_RUN);
	return !refused ||
	       fail(err, "--%s is for the program sim, not for the library", refused->name);
}

static bool build(struct orrery *orrery, struct error *err)
{
	const struct options *options = &orrery->options;
	const struct console console = { orrery->host.shares_stdin ? STDIN_FILENO : -1,
					 &orrery->console };

	/* VAPI is off: nothing could end a wait for its clients, and or1ksim's library has none. */
	if (!configure_board(&orrery->config, options, err) ||
	    !config_override(&orrery->config, "VAPI.enabled=0", "the library", err) ||
	    !results_plan(&orrery->results, options, &orrery->config, err))
		return false;
	orrery->image = open_program(options, &orrery->config, err);
	if (!orrery->image)
		return false;
	orrery->machine = create_machine(options, &orrery->config, orrery->image, console, err);
	return orrery->machine != NULL;
}

static bool start(struct orrery *orrery, struct error *err)
{
	struct machine *machine = orrery->machine;
	const struct results *results = &orrery->results;

	if (!results_add_files(results, &orrery->options, &machine->files, err) ||
	    !machine_start(machine, results->recordings, results->recording_count, err))
		return false;
	if (orrery->host.read || orrery->host.write)
		machine->wiring.external = (struct external_server){ pass_access, orrery };
	report_unbuilt(&orrery->config);
	machine_set_tracing(machine, orrery->options.trace);
	return true;
}

static void release(struct orrery *orrery)
{
	machine_destroy(orrery->machine);
	if (orrery->image)
		image_close(orrery->image);
	config_free(&orrery->config);
	options_free(&orrery->options);
	for (char **argument = orrery->argv; argument && *argument; argument++)
		free(*argument);
	free((void *)orrery->argv);
	free(orrery);
}

static void give_error(struct orrery_error *to, const char *message)
{
	if (to)
		snprintf(to->message, sizeof(to->message), "%s", message);
}

struct orrery *orrery_create(const char *const *arguments, const struct orrery_host *host,
			     struct orrery_error *error)
{
	struct orrery *orrery = calloc(1, sizeof(*orrery));
	struct error err;

	if (!orrery) {
		give_error(error, "out of memory");
		return NULL;
	}
	if (host)
		orrery->host = *host;
	orrery->config.reporter = (struct reporter){ .warn = pass_message, .context = orrery };
	orrery->console.fd = -1;
	orrery->console.name = "the host program";
	orrery->console.sink = pass_output;
	orrery->console.observer = &orrery->host;
	if (read_options(orrery, arguments, &err) && build(orrery, &err) && start(orrery, &err))
		return orrery;
	give_error(error, err.message);
	release(orrery);
	return NULL;
}

bool orrery_destroy(struct orrery *machine, struct orrery_error *error)
{
	struct error err;
	bool good;

	if (!machine)
		return true;
	machine_record_ending(machine->machine, machine->machine->nop_calls.exited
							? RECORDED_EXIT
							: RECORDED_STOPPED);
	good = machine_finish(machine->machine, &err);
	if (good) {
		file_set_commit(&machine->machine->files);
	} else {
		file_set_roll_back(&machine->machine->files, &err);
		give_error(error, err.message);
	}
	release(machine);
	return good;
}
