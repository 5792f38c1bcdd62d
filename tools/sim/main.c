/* sim: runs an OpenRISC program. Only this file handles signals, prints messages and exits. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "cpu/timing/model.h"
#include "tools/check/hangs/diagnosis.h"
#include "tools/debug/console/frontend.h"
#include "tools/debug/debugger.h"
#include "tools/debug/gdb/server.h"
#include "tools/machine/boot/entry.h"
#include "tools/machine/probes/os_probes.h"
#include "tools/or1ksim/commands.h"
#include "tools/or1ksim/ignored_keys.h"
#include "tools/run/progress.h"
#include "tools/sim/board.h"
#include "tools/sim/budgets.h"
#include "tools/sim/results.h"
#include "tools/sim/stats.h"

struct invocation {
	struct options options;
	struct config config;
	struct image *image;
	struct machine *machine;
	struct results results;
	struct run_files files;
	struct gdb_server server;
	struct console_frontend prompt;
	struct run_monitors monitors;
	struct run_budgets budgets;
	struct progress progress;
	struct output console, messages;
	struct error err;
};

static struct requests requests;

static void on_signal(int number)
{
	if (number == SIGUSR1)
		requests.trace_toggles++;
	else if (!requests.stop)
		requests.stop = number;
}

static void on_interrupt(int number)
{
	(void)number;
	requests.interrupts++;
}

/* SIGHUP stays ignored under nohup. Stop signals lack SA_RESTART, so they end a blocked call. */
static void catch_signals(double timeout)
{
	const struct sigaction stop = { .sa_handler = on_signal };
	const struct sigaction toggle = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
	struct itimerval timer = { .it_value.tv_sec = (time_t)timeout };

	sigaction(SIGINT, &stop, NULL);
	sigaction(SIGTERM, &stop, NULL);
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
		sigaction(SIGHUP, &stop, NULL);
	sigaction(SIGUSR1, &toggle, NULL);
	if (timeout > 0) {
		timer.it_value.tv_usec =
			(suseconds_t)((timeout - (double)timer.it_value.tv_sec) * 999999) + 1;
		sigaction(SIGALRM, &stop, NULL);
		setitimer(ITIMER_REAL, &timer, NULL);
	}
}

/* Opens /dev/null on closed fds 0 to 2, lest a recording become fd 1 and get the guest's text. */
static void occupy_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY);
}

/* A failure to write to standard error has nowhere to be reported. */
static void flush_messages(struct invocation *sim)
{
	struct error ignored;

	output_flush(&sim->messages, &ignored);
}

/* A message may quote the user's text, whose control characters must not break the line. */
static void print_line(struct invocation *sim, const char *prefix, const char *message)
{
	output_print(&sim->messages, "sim: %s", prefix);
	output_write_plain(&sim->messages, message, strlen(message), TEXT_NAME);
	output_print(&sim->messages, "\n");
	flush_messages(sim);
}

static void print_warning(void *context, const char *message)
{
	struct invocation *sim = context;

	progress_erase(&sim->progress);
	print_line(sim, "warning: ", message);
}

static void print_notice(void *context, const char *message)
{
	struct invocation *sim = context;

	progress_erase(&sim->progress);
	print_line(sim, "", message);
}

static void connect_console(struct invocation *sim)
{
	if (sim->results.take_stdout) {
		sim->console.fd = STDERR_FILENO;
		sim->console.name = "standard error";
	}
	if (!sim->options.quiet)
		progress_start(&sim->progress, stderr);
	if (isatty(sim->console.fd)) {
		sim->console.before_write = progress_yield;
		sim->console.observer = &sim->progress;
	}
}

static bool starts_in_debugger(const struct invocation *sim)
{
	return sim->options.interactive || sim->options.commands_path ||
	       gdb_is_wanted(&sim->config, sim->options.server);
}

static bool has_work(const struct invocation *sim)
{
	return !sim->options.dumps_config && (sim->options.program || starts_in_debugger(sim));
}

/* Calls check_entry, unless a debugger, a snapshot or a replayed session may set the PC. */
static bool check_start(struct invocation *sim)
{
	const struct run_paths *paths = &sim->options.run_paths;

	return starts_in_debugger(sim) || paths->restore || paths->replay_input ||
	       check_entry(sim->machine, &sim->err);
}

static int guest_input(const struct invocation *sim)
{
	return sim->options.script_parts.count || console_takes_input(&sim->prompt) ? -1
										    : STDIN_FILENO;
}

static bool open_prompt(struct invocation *sim)
{
	sim->prompt.interactive = sim->options.interactive;
	sim->prompt.script_path = sim->options.commands_path;
	return console_frontend_open(&sim->prompt, &sim->err);
}

static bool build_machine(struct invocation *sim)
{
	const struct options *options = &sim->options;
	const struct console console = { .input = guest_input(sim), .output = &sim->console };

	sim->config.reporter = (struct reporter){ print_warning, sim, print_notice };
	if (!configure_board(&sim->config, options, &sim->err) ||
	    !results_plan(&sim->results, options, &sim->config, &sim->err) ||
	    !run_budgets_check(&options->budgets, &sim->err))
		return false;
	if (!has_work(sim) && !options->dumps_config &&
	    !command_line_option(&options->line, "dump-dtb")->is_given)
		return fail(&sim->err, "no program to run; see sim --help");
	if (!options_check_use(options, has_work(sim),
			       starts_in_debugger(sim) || console_takes_interrupts(&sim->prompt),
			       &sim->err))
		return false;
	sim->image = open_program(options, &sim->config, &sim->err);
	if (!sim->image)
		return false;
	connect_console(sim);
	catch_signals(options->limits.seconds);
	sim->machine = create_machine(options, &sim->config, sim->image, console, &sim->err);
	return sim->machine && file_set_add_standard_streams(&sim->machine->files, &sim->err) &&
	       results_add_files(&sim->results, options, &sim->machine->files, &sim->err);
}

static bool connect_findings(struct invocation *sim)
{
	struct findings *findings = &sim->monitors.findings;

	findings->machine = sim->machine;
	findings->messages = &sim->messages;
	findings->clear_line = progress_clear_line;
	findings->terminal = &sim->progress;
	for (size_t i = 0; i < sim->options.suppressions.count; i++)
		if (!findings_suppress(findings, sim->options.suppressions.items[i], &sim->err))
			return false;
	return true;
}

static bool open_server(struct invocation *sim)
{
	return !gdb_is_wanted(&sim->config, sim->options.server) ||
	       gdb_server_open(&sim->server, &sim->config, sim->options.server, &sim->err);
}

static bool open_script(struct invocation *sim)
{
	const struct options *options = &sim->options;

	if (!options->script_parts.count)
		return true;
	if (options->run_paths.replay_input)
		return fail(&sim->err, "a script and --replay-input cannot both give the input");
	sim->monitors.script =
		script_create(sim->machine, &sim->monitors.findings, options->script_parts.items,
			      options->script_parts.count, &sim->err);
	return sim->monitors.script != NULL;
}

static bool open_device_log(struct invocation *sim)
{
	return !sim->options.device_log.wanted ||
	       device_log_open(&sim->monitors.device_log, sim->options.device_log.path,
			       sim->machine, &sim->err);
}

/*
 * Whether a debugger needs the probes, and so a recorder, to know of every task and to tell
 * namesakes apart. Linux has tids for that.
 */
static bool debugger_needs_probes(const struct invocation *sim)
{
	const struct os *os = starts_in_debugger(sim) ? machine_os(sim->machine) : NULL;

	return os && !image_is_linux_kernel(sim->image);
}

static bool start_machine(struct invocation *sim)
{
	const struct options *options = &sim->options;
	const struct section *keys = config_section(&sim->config, "sim");
	struct results *results = &sim->results;

	for (size_t i = 0; i < results->recording_count; i++)
		results->recordings[i].stop = &requests.stop;
	sim->files.paths = options->run_paths;
	sim->machine->setup.needs_recorder |= debugger_needs_probes(sim);
	if (!run_files_check(&sim->files, sim->machine, &sim->err) || !open_script(sim) ||
	    !open_device_log(sim) || !results_reserve(results, &sim->err) ||
	    !run_budgets_start(&sim->budgets, &options->budgets, results, &sim->err) ||
	    !machine_start(sim->machine, results->recordings, results->recording_count,
			   &sim->err) ||
	    !run_monitors_start(&sim->monitors, sim->machine, options->checks, &sim->err))
		return false;
	report_unbuilt(&sim->config);
	if (!options->timing || timing_is_on(&sim->machine->processor.timing))
		report_untimed_keys(&sim->config);
	if (!options->quiet &&
	    (options->verbose || section_flag(keys, "verbose") || section_flag(keys, "debug")))
		print_board(&sim->messages, sim->machine);
	flush_messages(sim);
	machine_set_tracing(sim->machine, options->trace);
	return true;
}

static const struct frontend *choose_frontend(struct invocation *sim)
{
	sim->prompt.server = gdb_server_frontend(&sim->server);
	if (console_takes_interrupts(&sim->prompt))
		sigaction(SIGINT,
			  &(struct sigaction){ .sa_handler = on_interrupt, .sa_flags = SA_RESTART },
			  NULL);
	return console_frontend(&sim->prompt);
}

/* Returns the exit status, and leaves any final message in `err`. */
static int simulate(struct invocation *sim)
{
	const struct run_control control = {
		.limits = sim->options.limits,
		.requests = &requests,
		.progress = &sim->progress,
		.monitors = &sim->monitors,
		.files = &sim->files,
		.history_bytes =
			sim->options.has_history_bytes ? &sim->options.history_bytes : NULL,
	};
	const struct frontend *frontend = choose_frontend(sim);
	struct outcome outcome = debug_machine(sim->machine, &control, frontend);
	bool failed = outcome.ending == END_ERROR || outcome.ending == END_STUCK ||
		      outcome.ending == END_PANIC;

	run_budgets_enforce(&sim->budgets, &sim->config.reporter, &sim->messages, &outcome);
	if (!results_write_stats(&sim->results, sim->machine, &outcome, &sim->err) &&
	    outcome.ending != END_ERROR)
		return STATUS_ERROR;
	if (outcome.ending != END_ERROR)
		file_set_commit(&sim->machine->files);
	if (sim->progress.mid_line)
		output_print(&sim->messages, "\n");
	if (!failed && !sim->options.quiet && timing_is_on(&sim->machine->processor.timing))
		print_summary(&sim->messages, sim->machine);
	flush_messages(sim);
	sim->err = outcome.explanation;
	return outcome.status;
}

/* Set-up may have failed because a signal or the time limit ended a wait for a FIFO or GDB. */
static int failure_status(void)
{
	if (requests.stop)
		return requests.stop == SIGALRM ? STATUS_LIMIT : STATUS_SIGNAL + requests.stop;
	return STATUS_ERROR;
}

static bool dump_board(struct invocation *sim)
{
	const char *text = sim->options.dumps_config ? config_to_text(&sim->config) : "";

	if (!text)
		return fail_no_memory(&sim->err);
	output_write(&sim->console, text, strlen(text));
	return output_flush(&sim->console, &sim->err) &&
	       boot_dump(&sim->machine->boot, &sim->config, &sim->err);
}

/* Returns as `simulate` does. */
static int perform(struct invocation *sim, int argc, char **argv)
{
	if (!options_parse(&sim->options, argc, argv, &sim->err))
		return STATUS_ERROR;
	if (sim->options.line.wants_answer) {
		signal(SIGPIPE, SIG_DFL); /* a reader that has seen enough is no error */
		return command_line_answer(&sim->options.line, stdout, &sim->err) ? 0
										  : STATUS_ERROR;
	}
	if (!open_prompt(sim) || !build_machine(sim))
		return failure_status();
	if (!has_work(sim))
		return dump_board(sim) ? 0 : STATUS_ERROR;
	if (check_start(sim) && connect_findings(sim) && open_server(sim) && start_machine(sim))
		return simulate(sim);
	return failure_status();
}

int main(int argc, char **argv)
{
	struct invocation sim = {
		.server.console = &classic_console,
		.prompt.extension = &classic_console,
		.console = { .fd = STDOUT_FILENO,
			     .name = "standard output",
			     .stop = &requests.stop },
		.messages = { .fd = STDERR_FILENO,
			      .name = "standard error",
			      .stop = &requests.stop },
	};
	int status;

	occupy_standard_streams();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	status = perform(&sim, argc, argv);
	if (sim.machine)
		file_set_roll_back(&sim.machine->files, &sim.err);
	if (sim.err.message[0])
		print_line(&sim, "", sim.err.message);
	if (status && sim.monitors.diagnosis)
		diagnosis_print_remedy(sim.monitors.diagnosis);
	console_frontend_close(&sim.prompt);
	gdb_server_close(&sim.server);
	run_monitors_close(&sim.monitors);
	machine_destroy(sim.machine);
	run_budgets_release(&sim.budgets);
	run_files_free(&sim.files);
	results_release(&sim.results);
	if (sim.image)
		image_close(sim.image);
	config_free(&sim.config);
	options_free(&sim.options);
	return status;
}
