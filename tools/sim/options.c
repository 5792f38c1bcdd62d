#include "tools/sim/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/machine/sections.h"
#include "tools/sim/argument.h"
#include "tools/sim/stats.h"

enum long_option {
	OPTION_SET = 256,
	OPTION_TIMING,
	OPTION_ENGINE,
	OPTION_IMAGE_FORMAT,
	OPTION_LOAD_ADDRESS,
	OPTION_MPROFILE,
	OPTION_MPROFILE_FORMAT,
	OPTION_ENABLE_MPROFILE,
	OPTION_PROFILE,
	OPTION_ENABLE_PROFILE,
	OPTION_STATS,
	OPTION_TRACE_VIRTUAL,
	OPTION_TRACE_PHYSICAL,
	OPTION_REPORT_MEMORY_ERRORS,
	OPTION_MAX_CYCLES,
	OPTION_MAX_INSTRUCTIONS,
	OPTION_TIMEOUT,
	OPTION_SAVE,
	OPTION_RESTORE,
	OPTION_RECORD_INPUT,
	OPTION_REPLAY_INPUT,
	OPTION_HISTORY,
	OPTION_CHECK,
	OPTION_SUPPRESS,
	OPTION_LOG_DEVICES,
	OPTION_SCRIPT,
	OPTION_EXPECT,
	OPTION_SEND,
	OPTION_BUDGET,
	OPTION_BASELINE,
	OPTION_COMMANDS,
	OPTION_SRV,
	OPTION_NOSRV,
	OPTION_STRICT_NPC,
	OPTION_SHORTHAND = 1024, /* plus an enum shorthand */
};

static const struct option long_options[] = {
	{ "file", required_argument, NULL, 'f' },
	{ "set", required_argument, NULL, OPTION_SET },
	{ "memory", required_argument, NULL, 'm' },
	{ "timing", required_argument, NULL, OPTION_TIMING },
	{ "engine", required_argument, NULL, OPTION_ENGINE },
	{ "image-format", required_argument, NULL, OPTION_IMAGE_FORMAT },
	{ "load-address", required_argument, NULL, OPTION_LOAD_ADDRESS },
	{ "uart", required_argument, NULL, OPTION_SHORTHAND + SHORT_UART },
	{ "net", required_argument, NULL, OPTION_SHORTHAND + SHORT_NET },
	{ "forward", required_argument, NULL, OPTION_SHORTHAND + SHORT_FORWARD },
	{ "pcap", required_argument, NULL, OPTION_SHORTHAND + SHORT_PCAP },
	{ "append", required_argument, NULL, OPTION_SHORTHAND + SHORT_APPEND },
	{ "initrd", required_argument, NULL, OPTION_SHORTHAND + SHORT_INITRD },
	{ "dtb", required_argument, NULL, OPTION_SHORTHAND + SHORT_DTB },
	{ "dump-dtb", required_argument, NULL, OPTION_SHORTHAND + SHORT_DUMP_DTB },
	{ "mprofile", optional_argument, NULL, OPTION_MPROFILE },
	{ "mprofile-format", required_argument, NULL, OPTION_MPROFILE_FORMAT },
	{ "enable-mprofile", no_argument, NULL, OPTION_ENABLE_MPROFILE },
	{ "profile", optional_argument, NULL, OPTION_PROFILE },
	{ "enable-profile", no_argument, NULL, OPTION_ENABLE_PROFILE },
	{ "stats", required_argument, NULL, OPTION_STATS },
	{ "trace", no_argument, NULL, 't' },
	{ "trace-virtual", no_argument, NULL, OPTION_TRACE_VIRTUAL },
	{ "trace-physical", no_argument, NULL, OPTION_TRACE_PHYSICAL },
	{ "report-memory-errors", no_argument, NULL, OPTION_REPORT_MEMORY_ERRORS },
	{ "max-cycles", required_argument, NULL, OPTION_MAX_CYCLES },
	{ "max-instructions", required_argument, NULL, OPTION_MAX_INSTRUCTIONS },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ "save", required_argument, NULL, OPTION_SAVE },
	{ "restore", required_argument, NULL, OPTION_RESTORE },
	{ "record-input", required_argument, NULL, OPTION_RECORD_INPUT },
	{ "replay-input", required_argument, NULL, OPTION_REPLAY_INPUT },
	{ "history", required_argument, NULL, OPTION_HISTORY },
	{ "quiet", no_argument, NULL, 'q' },
	{ "verbose", no_argument, NULL, 'V' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'v' },
	{ "check", optional_argument, NULL, OPTION_CHECK },
	{ "suppress", required_argument, NULL, OPTION_SUPPRESS },
	{ "log-devices", optional_argument, NULL, OPTION_LOG_DEVICES },
	{ "device-log", required_argument, NULL, OPTION_LOG_DEVICES },
	{ "script", required_argument, NULL, OPTION_SCRIPT },
	{ "uart-script", required_argument, NULL, OPTION_SCRIPT },
	{ "expect", required_argument, NULL, OPTION_EXPECT },
	{ "send", required_argument, NULL, OPTION_SEND },
	{ "budget", required_argument, NULL, OPTION_BUDGET },
	{ "baseline", required_argument, NULL, OPTION_BASELINE },
	{ "interactive", no_argument, NULL, 'i' },
	{ "commands", required_argument, NULL, OPTION_COMMANDS },
	{ "srv", optional_argument, NULL, OPTION_SRV },
	{ "nosrv", no_argument, NULL, OPTION_NOSRV },
	{ "strict-npc", no_argument, NULL, OPTION_STRICT_NPC },
	{ "debug-config", required_argument, NULL, 'd' },
	{ NULL, 0, NULL, 0 },
};

/* clang-format off */
static const int repeatable[] = {
	'd', OPTION_SET, OPTION_CHECK, OPTION_SUPPRESS, OPTION_SCRIPT, OPTION_EXPECT, OPTION_SEND,
	OPTION_BUDGET, OPTION_MAX_CYCLES, OPTION_MAX_INSTRUCTIONS, OPTION_TIMEOUT,
	'm', OPTION_TIMING, OPTION_ENGINE, OPTION_IMAGE_FORMAT, OPTION_LOAD_ADDRESS,
	OPTION_MPROFILE_FORMAT, OPTION_HISTORY, 0,
};
/* clang-format on */

static const char *long_name(int code)
{
	const struct option *option = long_options;

	while (option->name && option->val != code)
		option++;
	return option->name;
}

static bool read_shorthand(struct options *options, const struct argument *argument)
{
	int which = argument->code - OPTION_SHORTHAND;

	if (which != SHORT_APPEND && !argument->value[0])
		return fail(argument->err, "--%s needs a value", argument->name);
	options->shorthands[which] = argument->value;
	return true;
}

static bool read_checks(const struct argument *argument, finding_set *checks)
{
	finding_set all = findings_of_group(FINDINGS_CHECK);
	finding_set named = all;

	if (argument->value[0] && !findings_parse_set(argument->value, all, &named, argument->err))
		return false;
	*checks |= named;
	return true;
}

static bool read_choice(struct options *options, const struct argument *argument)
{
	uint32_t choice;
	bool good;

	if (argument->code == OPTION_TIMING) {
		good = argument_choose(argument, timing_model_names, "mor1kx, flat or off",
				       &choice);
		options->timing = timing_model_names[choice];
	} else if (argument->code == OPTION_ENGINE) {
		good = argument_choose(argument, engine_names, "translator or interpreter",
				       &choice);
		options->engine = choice;
	} else if (argument->code == OPTION_IMAGE_FORMAT) {
		good = argument_choose(argument,
				       NAMES("auto", "elf", "srec", "ihex", "binary", "coff"),
				       "elf, coff, srec, ihex or binary", &choice);
		options->image_format = choice;
	} else {
		good = argument_choose(argument, NAMES("compact", "classic"), "compact or classic",
				       &choice);
		options->classic_mprofile |= choice;
		options->compact_mprofile = !choice;
	}
	return good;
}

/* Every limit that is given holds, so the lowest ends the run. */
static bool tighten_count(const struct argument *argument, uint64_t *limit)
{
	uint64_t count;

	if (!argument_count(argument, &count))
		return false;
	*limit = min_u64(*limit, count);
	return true;
}

static bool tighten_seconds(const struct argument *argument, double *limit)
{
	double seconds;

	if (!argument_seconds(argument, &seconds))
		return false;
	if (*limit == 0 || seconds < *limit)
		*limit = seconds;
	return true;
}

/* -d chooses logs to which or1ksim no longer writes, so it needs nothing. */
static void set_switch(struct options *options, int code)
{
	options->no_server |= code == OPTION_NOSRV;
	options->interactive |= code == 'i';
	options->strict_npc |= code == OPTION_STRICT_NPC;
	options->quiet |= code == 'q';
	options->verbose |= code == 'V';
	options->trace |= code == 't';
	options->trace_style.virtual_pc |= code == OPTION_TRACE_VIRTUAL;
	options->trace_style.physical_pc |= code == OPTION_TRACE_PHYSICAL;
	options->report_memory_errors |= code == OPTION_REPORT_MEMORY_ERRORS;
	if (code == OPTION_ENABLE_MPROFILE)
		options->mprofile.wanted = options->classic_mprofile = true;
	options->call_log |= code == OPTION_ENABLE_PROFILE;
	if (code == 'h' || code == 'v')
		options->action = code == 'h' ? ACTION_HELP : ACTION_VERSION;
}

static bool apply(struct options *options, const struct argument *argument)
{
	if (argument->code >= OPTION_SHORTHAND)
		return read_shorthand(options, argument);
	switch (argument->code) {
	case 'f':
		return argument_path(argument, &options->config_path);
	case 'm':
		return argument_memory_size(argument, &options->memory_size);
	case OPTION_SET:
		options->overrides[options->override_count++] = argument->value;
		return true;
	case OPTION_BUDGET:
		return budget_request_add(&options->budgets, argument->value, argument->err);
	case OPTION_BASELINE:
		return argument_path(argument, &options->budgets.baseline);
	case OPTION_LOG_DEVICES:
		options->device_log.wanted = true;
		return argument_path(argument, &options->device_log.path);
	case OPTION_SCRIPT:
	case OPTION_EXPECT:
	case OPTION_SEND:
		options->script_parts[options->script_part_count++] = (struct script_part){
			argument->code == OPTION_SCRIPT ? NULL : argument->name, argument->value
		};
		return true;
	case OPTION_CHECK:
		return read_checks(argument, &options->checks);
	case OPTION_SUPPRESS:
		options->suppressions[options->suppression_count++] = argument->value;
		return true;
	case OPTION_TIMING:
	case OPTION_ENGINE:
	case OPTION_IMAGE_FORMAT:
	case OPTION_MPROFILE_FORMAT:
		return read_choice(options, argument);
	case OPTION_LOAD_ADDRESS:
		options->has_load_address = true;
		return argument_address(argument, &options->load_address);
	case OPTION_MPROFILE:
		options->mprofile.wanted = true;
		return argument_path(argument, &options->mprofile.path);
	case OPTION_PROFILE:
		options->profile.wanted = true;
		return argument_path(argument, &options->profile.path);
	case OPTION_STATS:
		return argument_path(argument, &options->stats_path);
	case OPTION_SAVE:
		return argument_path(argument, &options->run_paths.save);
	case OPTION_RESTORE:
		return argument_path(argument, &options->run_paths.restore);
	case OPTION_RECORD_INPUT:
		return argument_path(argument, &options->run_paths.record_input);
	case OPTION_REPLAY_INPUT:
		return argument_path(argument, &options->run_paths.replay_input);
	case OPTION_HISTORY:
		options->has_history_bytes = true;
		return argument_history_size(argument, &options->history_bytes);
	case OPTION_SRV:
		if (argument->has_value || !options->server)
			options->server = argument->value;
		return true;
	case OPTION_MAX_CYCLES:
		return tighten_count(argument, &options->limits.cycles);
	case OPTION_MAX_INSTRUCTIONS:
		return tighten_count(argument, &options->limits.instructions);
	case OPTION_TIMEOUT:
		return tighten_seconds(argument, &options->limits.seconds);
	case OPTION_COMMANDS:
		options->commands_path = argument->value;
		return true;
	default:
		set_switch(options, argument->code);
		return true;
	}
}

static bool refuse_option(int code, const char *word, struct error *err)
{
	const char *name = long_name(optopt);

	if (name)
		return fail(err, code == ':' ? "--%s needs a value" : "--%s takes no value", name);
	if (optopt)
		return fail(err, "unknown option -%c; see sim --help", optopt);
	return fail(err, "unknown or ambiguous option %s; see sim --help", word);
}

static bool read_program(struct options *options, int count, char **words, struct error *err)
{
	bool wants_equals = (options->mprofile.wanted && !options->mprofile.path) ||
			    (options->profile.wanted && !options->profile.path);

	if (count == 0)
		return true;
	if (count > 1)
		return fail(err, "more than one program: %s and %s%s", words[0], words[1],
			    wants_equals ? "; a recording is named with =, as in --mprofile=FILE"
			    : options->server && !options->server[0]
				    ? "; a port is given with =, as in --srv=PORT"
				    : "; the guest takes no arguments");
	options->program = words[0];
	if (options->has_load_address && options->image_format == IMAGE_DETECT)
		options->image_format = IMAGE_HEADERLESS;
	else if (options->has_load_address && options->image_format != IMAGE_BINARY)
		return fail(err, "--load-address is for raw binaries only");
	return true;
}

static bool check_needs(const struct options *options, struct error *err)
{
	const struct command_line *line = &options->given;
	const char *net = options->shorthands[SHORT_NET];
	bool has_slirp = !net || strcmp(net, "slirp") == 0 || strcmp(net, "user") == 0;

	return command_line_require(line, OPTION_IMAGE_FORMAT, options->program, "a program",
				    err) &&
	       command_line_require(line, OPTION_LOAD_ADDRESS, options->program, "a program",
				    err) &&
	       command_line_require(line, OPTION_SHORTHAND + SHORT_FORWARD, has_slirp,
				    "--net=slirp", err) &&
	       command_line_require(line, OPTION_ENABLE_MPROFILE, !options->compact_mprofile,
				    "the classic format; --mprofile writes the compact one", err);
}

/* An abbreviation that or1ksim takes keeps its meaning, whatever options Orrery has besides. */
static int next_option(int argc, char **argv)
{
	static const char letters[] = ":f:m:d:qVthvi";
	static const char inherited[] =
		" version help file memory interactive quiet verbose trace trace-virtual"
		" trace-physical srv nosrv debug-config report-memory-errors strict-npc"
		" enable-profile enable-mprofile ";
	struct option fewer[ARRAY_LENGTH(long_options)] = { 0 };
	int code = getopt_long(argc, argv, letters, long_options, NULL);
	size_t count = 0;

	if (code != '?' || optopt)
		return code;
	for (const struct option *option = long_options; option->name; option++) {
		char word[64];

		snprintf(word, sizeof(word), " %s ", option->name);
		if (strstr(inherited, word))
			fewer[count++] = *option;
	}
	optind--;
	return getopt_long(argc, argv, letters, fewer, NULL);
}

static bool describes_machine(int code)
{
	/* clang-format off */
	static const int codes[] = {
		'f', 'm', 'd', 'q', 'V', 't', OPTION_SET, OPTION_TIMING, OPTION_ENGINE,
		OPTION_IMAGE_FORMAT, OPTION_LOAD_ADDRESS, OPTION_MPROFILE, OPTION_MPROFILE_FORMAT,
		OPTION_ENABLE_MPROFILE, OPTION_PROFILE, OPTION_ENABLE_PROFILE, OPTION_TRACE_VIRTUAL,
		OPTION_TRACE_PHYSICAL, OPTION_REPORT_MEMORY_ERRORS, OPTION_SRV, OPTION_NOSRV,
		OPTION_STRICT_NPC,
	};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_LENGTH(codes); i++)
		if (codes[i] == code)
			return true;
	return code >= OPTION_SHORTHAND;
}

bool options_parse(struct options *options, int argc, char **argv, struct error *err)
{
	int code;

	*options = (struct options){ .limits = { .cycles = NEVER, .instructions = NEVER } };
	options->given = (struct command_line){ .options = long_options, .repeatable = repeatable };
#ifndef __x86_64__
	options->engine = ENGINE_INTERPRETER;
#endif
	options->overrides = calloc((size_t)argc + 1, sizeof(*options->overrides));
	options->suppressions = calloc((size_t)argc + 1, sizeof(*options->suppressions));
	options->script_parts = calloc((size_t)argc + 1, sizeof(*options->script_parts));
	if (!options->overrides || !options->script_parts || !options->suppressions)
		return fail_no_memory(err);
	while ((code = next_option(argc, argv)) != -1) {
		struct argument argument = { code, long_name(code), optarg ? optarg : "",
					     optarg != NULL, err };

		if (!argument.name)
			return refuse_option(code, argv[optind - 1], err);
		if (!command_line_note(&options->given, code, optarg, err) ||
		    !apply(options, &argument))
			return false;
		if (!describes_machine(code))
			options->run_option = argument.name;
		if (options->action != ACTION_RUN)
			return true;
	}
	return read_program(options, argc - optind, argv + optind, err) &&
	       check_needs(options, err);
}

bool options_check_use(const struct options *options, bool runs, bool has_debugger,
		       struct error *err)
{
	if (!runs && options->run_option)
		return fail(err, "--%s needs a program to run", options->run_option);
	return command_line_require(
		&options->given, OPTION_HISTORY, has_debugger || !options->history_bytes,
		"a debugger: -i, --commands, --srv, or a terminal for Ctrl-C", err);
}

void options_free(struct options *options)
{
	free(options->overrides);
	free(options->suppressions);
	free(options->script_parts);
}
