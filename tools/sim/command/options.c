#include "tools/sim/command/options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/config/value.h"
#include "tools/sim/command/stats.h"
#include "tools/sim/sections.h"

const char sim_usage[] =
	"Usage: sim [-f sim.cfg] [options] PROGRAM\n"
	"Runs an OpenRISC 1000 program (ELF, COFF, S-record, Intel HEX or raw binary).\n"
	"\n"
	"The machine:\n"
	"  -f, --file=FILE            configuration; without it, a built-in board\n"
	"      --set SECTION.KEY=VAL  change a key; SECTION[N] picks one of several\n"
	"  -m, --memory=SIZE          RAM at address 0, such as 8M\n"
	"      --timing=MODEL         mor1kx, flat or off\n"
	"      --engine=ENGINE        translator or interpreter\n"
	"      --image-format=FORMAT  elf, coff, srec, ihex or binary; by default detected\n"
	"      --load-address=ADDR    where a raw binary goes (default 0)\n"
	"\n"
	"The host (for the first UART and the first Ethernet MAC):\n"
	"      --uart=CHANNEL         fd:IN,OUT, file:RX,TX, tcp:[ADDRESS:]PORT[,wait],\n"
	"                             pty[:LINK], tty:device=PATH,baud=N or xterm[:ARGS]\n"
	"      --net=KIND             slirp (guest 10.0.2.15, host 10.0.2.2; needs no\n"
	"                             root), tap:NAME, file or none\n"
	"      --forward=HOST:GUEST   with slirp, lead loopback ports to the guest's, as in\n"
	"                             8080:80,udp:6969:69\n"
	"      --pcap=FILE            capture the Ethernet frames\n"
	"\n"
	"Linux (each of these gives the kernel a device tree made from the configuration):\n"
	"      --append=TEXT          its command line\n"
	"      --initrd=FILE          its initial RAM disk\n"
	"      --dump-dtb=FILE        write the tree to a file too; needs no program\n"
	"      --dtb=auto             only that; --dtb=FILE gives another tree, =none none\n"
	"\n"
	"Recording (FILE may be - for standard output):\n"
	"      --mprofile[=FILE]      every fetch, load and store (default sim.mprofile)\n"
	"      --mprofile-format=FMT  compact, or classic for or1ksim's 8-byte records\n"
	"      --enable-mprofile      --mprofile in the classic format\n"
	"      --profile[=FILE]       control flow only (default sim.profile)\n"
	"      --enable-profile       --profile as or1ksim's text log of calls\n"
	"      --stats=FILE           the run's figures as JSON\n"
	"  -t, --trace                print a line for each instruction; SIGUSR1 toggles it\n"
	"      --trace-virtual        show the virtual address in it (the default)\n"
	"      --trace-physical       show the physical address\n"
	"      --report-memory-errors print accesses to unmapped addresses\n"
	"\n"
	"Finding bugs (hangs are always explained):\n"
	"      --check[=NAME,...]     check memory, caches and devices: all, or some of\n"
	"                             stack, uninitialised, data, bss, null, flash, code,\n"
	"                             heap, cache, uart, device (see checks.md)\n"
	"      --suppress=NAME[,NAME][:PATTERN]  drop these findings; with a pattern, only\n"
	"                             for a matching function, file or object\n"
	"      --log-devices[=FILE]   a line for each device access: cycle, PC, register and\n"
	"                             value (by default to standard error)\n"
	"\n"
	"Talking to the UART, in place of standard input (status 122 if a text does not come):\n"
	"      --script=FILE          one command a line: expect \"TEXT\", send \"TEXT\\n\",\n"
	"                             sendline \"TEXT\", reject \"TEXT\", wait 5ms, uart N,\n"
	"                             timeout 2s (simulated time; 10s at first), exit\n"
	"      --expect=TEXT  --send=TEXT  the same without a file; they may be repeated\n"
	"\n"
	"Budgets (mprofiler and profiler take them too):\n" BUDGET_USAGE "\n"
	"Snapshots and repeating a run (with the same configuration and program):\n"
	"      --save=FILE            save the machine when the run ends, as at a limit\n"
	"      --restore=FILE         go on from there; limits still count from reset\n"
	"      --record-input=FILE    log all input from the host, with its timing\n"
	"      --replay-input=FILE    repeat that run exactly\n"
	"      --history=SIZE         memory for running backwards (default 256M; 0: none)\n"
	"\n"
	"The console (Ctrl-C on a terminal opens it too; 'help' lists its commands):\n"
	"  -i, --interactive          start in it; commands may come from a pipe\n"
	"      --commands=FILE        run these commands, and then end or, with -i, prompt\n"
	"\n"
	"GDB:\n"
	"      --srv[=[ADDRESS:]PORT] wait for GDB, on loopback and port 51000 by default;\n"
	"                             PROGRAM may then be left for GDB to load\n"
	"      --nosrv                no GDB server or debug unit, whatever the file says\n"
	"\n"
	"Limits:\n"
	"      --max-cycles=N  --max-instructions=N  --timeout=SECONDS\n"
	"\n"
	"  -q, --quiet                no exit lines, summary or progress line\n"
	"  -V, --verbose              describe the machine before the run\n"
	"  -h, --help                 print this text\n"
	"  -v, --version              print the version\n"
	"\n"
	"Exit status: the guest's; 121 if it can make no more progress; 122 if a check\n"
	"or a script failed; 123 at a limit; 125 for bad usage, bad input or a failed\n"
	"write; 128 + N after signal N.\n"
	"\n"
	"Example: sim --mprofile app.or32 && mprofiler -p 0x0 0x10000 && profiler\n";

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

/* One option as it was given. */
struct argument {
	int code;
	const char *name;  /* the long one */
	const char *value; /* empty if there is none */
	bool has_value;
	struct error *err;
};

static const char *long_name(int code)
{
	const struct option *option = long_options;

	while (option->name && option->val != code)
		option++;
	return option->name;
}

static bool refuse_value(const struct argument *argument, const char *allowed)
{
	return fail(argument->err, "--%s cannot be \"%s\"; it must be %s", argument->name,
		    argument->value, allowed);
}

static bool choose(const struct argument *argument, const char *const *words, const char *allowed,
		   uint32_t *choice)
{
	for (*choice = 0; words[*choice]; ++*choice)
		if (strcasecmp(words[*choice], argument->value) == 0)
			return true;
	return refuse_value(argument, allowed);
}

/* Suffixes are left out because 1M could as well be a million as 2^20. */
static bool read_count(const struct argument *argument, uint64_t *count)
{
	char *end;
	long double number = strtold(argument->value, &end);

	if (!isdigit((unsigned char)argument->value[0]) || *end || number > 0x1p62L ||
	    number != (long double)(uint64_t)number)
		return refuse_value(argument, "a whole number up to 2^62, such as 5000 or 2e9");
	*count = (uint64_t)number;
	return true;
}

static bool read_seconds(const struct argument *argument, double *seconds)
{
	char *end;

	*seconds = strtod(argument->value, &end);
	if ((*end && strcmp(end, "s") != 0) || !(*seconds > 0 && *seconds <= 1e9))
		return refuse_value(argument, "a number of seconds above 0, such as 10 or 0.5");
	return true;
}

static bool read_memory_size(const struct argument *argument, uint64_t *size)
{
	int64_t number;

	if (!parse_integer(argument->value, &number) || number < 1 || number > 1LL << 32)
		return refuse_value(argument, "a size from 1 to 4G, such as 8M");
	*size = (uint64_t)number;
	return true;
}

static bool read_history_size(const struct argument *argument, uint64_t *size)
{
	int64_t number;

	if (!parse_integer(argument->value, &number) || (number && number < 1 << 20))
		return refuse_value(argument, "0 or a size of at least 1M, such as 64M");
	*size = (uint64_t)number;
	return true;
}

static bool read_address(const struct argument *argument, uint32_t *address)
{
	int64_t number;

	if (!parse_integer(argument->value, &number) || number < 0 || number > UINT32_MAX)
		return refuse_value(argument, "an address from 0 to 0xffffffff");
	*address = (uint32_t)number;
	return true;
}

static bool read_path(const struct argument *argument, const char **path)
{
	if (argument->has_value && !argument->value[0])
		return refuse_value(argument, "the name of a file");
	if (argument->has_value)
		*path = argument->value;
	return true;
}

static bool read_shorthand(struct options *options, const struct argument *argument)
{
	int which = argument->code - OPTION_SHORTHAND;

	if (which == SHORT_FORWARD && options->shorthands[which])
		return fail(argument->err,
			    "--forward may be given only once; it takes a comma list");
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
		good = choose(argument, timing_model_names, "mor1kx, flat or off", &choice);
		options->timing = timing_model_names[choice];
	} else if (argument->code == OPTION_ENGINE) {
		good = choose(argument, engine_names, "translator or interpreter", &choice);
		options->engine = choice;
	} else if (argument->code == OPTION_IMAGE_FORMAT) {
		good = choose(argument, NAMES("auto", "elf", "srec", "ihex", "binary", "coff"),
			      "elf, coff, srec, ihex or binary", &choice);
		options->image_format = choice;
	} else {
		good = choose(argument, NAMES("compact", "classic"), "compact or classic", &choice);
		options->classic_mprofile = choice;
	}
	return good;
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
		if (options->config_path)
			return fail(argument->err,
				    "-f may be given only once; --set changes a key");
		return read_path(argument, &options->config_path);
	case 'm':
		return read_memory_size(argument, &options->memory_size);
	case OPTION_SET:
		options->overrides[options->override_count++] = argument->value;
		return true;
	case OPTION_BUDGET:
		return budget_request_add(&options->budgets, argument->value, argument->err);
	case OPTION_BASELINE:
		return read_path(argument, &options->budgets.baseline);
	case OPTION_LOG_DEVICES:
		options->device_log.wanted = true;
		return read_path(argument, &options->device_log.path);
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
		return read_address(argument, &options->load_address);
	case OPTION_MPROFILE:
		options->mprofile.wanted = true;
		return read_path(argument, &options->mprofile.path);
	case OPTION_PROFILE:
		options->profile.wanted = true;
		return read_path(argument, &options->profile.path);
	case OPTION_STATS:
		return read_path(argument, &options->stats_path);
	case OPTION_SAVE:
		return read_path(argument, &options->run_paths.save);
	case OPTION_RESTORE:
		return read_path(argument, &options->run_paths.restore);
	case OPTION_RECORD_INPUT:
		return read_path(argument, &options->run_paths.record_input);
	case OPTION_REPLAY_INPUT:
		return read_path(argument, &options->run_paths.replay_input);
	case OPTION_HISTORY:
		options->has_history_bytes = true;
		return read_history_size(argument, &options->history_bytes);
	case OPTION_SRV:
		options->server = argument->value;
		return true;
	case OPTION_MAX_CYCLES:
		return read_count(argument, &options->limits.cycles);
	case OPTION_MAX_INSTRUCTIONS:
		return read_count(argument, &options->limits.instructions);
	case OPTION_TIMEOUT:
		return read_seconds(argument, &options->limits.seconds);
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
		options->image_format = IMAGE_BINARY;
	if (options->has_load_address && options->image_format != IMAGE_BINARY)
		return fail(err, "--load-address is for raw binaries only");
	return true;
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
		if (!apply(options, &argument))
			return false;
		if (!describes_machine(code))
			options->run_option = argument.name;
		if (options->action != ACTION_RUN)
			return true;
	}
	return read_program(options, argc - optind, argv + optind, err);
}

void options_free(struct options *options)
{
	free(options->overrides);
	free(options->suppressions);
	free(options->script_parts);
}
