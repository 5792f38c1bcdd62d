#include "tools/sim/options.h"

#include "support/base/number.h"
#include "tools/machine/board/board.h"
#include "tools/machine/sections.h"
#include "tools/sim/stats.h"

static struct options *options_of(const struct argument *argument)
{
	return argument->settings;
}

static bool read_integer(const struct argument *argument, uint32_t forms, int64_t least,
			 int64_t most, const char *allowed, uint64_t *value)
{
	struct error advice;
	int64_t number;

	if (number_parse_integer(argument->value, forms, least, most, &number)) {
		*value = (uint64_t)number;
		return true;
	}
	error_set(&advice, "%s%s", allowed, number_advice(argument->value, forms));
	return argument_refuse(argument, advice.message);
}

/* Accepts octal too, since or1ksim's -m takes a C integer. */
static bool read_memory_size(const struct argument *argument)
{
	return read_integer(argument, NUMBER_SIZE | NUMBER_OCTAL, 1, 1LL << 32,
			    "a size from 1 to 4G, such as 8M", &options_of(argument)->memory_size);
}

static bool read_history_size(const struct argument *argument)
{
	static const char allowed[] = "0 or a size of at least 1M, such as 64M";
	uint64_t *size = &options_of(argument)->history_bytes;

	options_of(argument)->has_history_bytes = true;
	return read_integer(argument, NUMBER_SIZE, 0, INT64_MAX, allowed, size) &&
	       (!*size || *size >= 1 << 20 || argument_refuse(argument, allowed));
}

static bool read_load_address(const struct argument *argument)
{
	uint64_t address = 0;
	bool good = read_integer(argument, NUMBER_SIZE, 0, UINT32_MAX,
				 "an address from 0 to 0xffffffff", &address);

	options_of(argument)->load_address = (uint32_t)address;
	return good;
}

/* Every limit that is given holds, so the lowest ends the run. */
static bool read_limit(const struct argument *argument)
{
	uint64_t *limit = argument_member(argument), count = *limit;
	bool good = read_integer(argument, NUMBER_BARE, 0, 1LL << 62,
				 "a whole number up to 2^62, such as 5000 or 2e9", &count);

	*limit = min_u64(*limit, count);
	return good;
}

static bool read_timeout(const struct argument *argument)
{
	double *limit = &options_of(argument)->limits.seconds, seconds = 0;
	struct number number;

	if (number_parse(argument->value, NUMBER_BARE | NUMBER_PICOSECONDS, &number))
		seconds = (double)(number.value / (number.unit == NUMBER_BARE ? 1 : 1e12L));
	if (*limit == 0 || seconds < *limit)
		*limit = seconds;
	return (seconds > 0 && seconds <= 1e9) ||
	       argument_refuse(argument,
			       "a number of seconds above 0 or a time, such as 10, 0.5 or 200ms");
}

/* The most detailed model comes first. */
static const char *timing_choice(size_t index)
{
	size_t count = 0;

	while (timing_model_names[count])
		count++;
	return index < count ? timing_model_names[count - 1 - index] : NULL;
}

static bool read_timing(const struct argument *argument)
{
	size_t index;
	bool good = argument_choose(argument, &index);

	options_of(argument)->timing = timing_choice(index);
	return good;
}

static const char *engine_choice(size_t index)
{
	return engine_names[index];
}

static bool read_engine(const struct argument *argument)
{
	size_t index;
	bool good = argument_choose(argument, &index);

	options_of(argument)->engine = (enum engine)index;
	return good;
}

/* In the order of enum image_format. */
static const char *image_format_choice(size_t index)
{
	return NAMES("auto", "elf", "srec", "ihex", "binary", "coff")[index];
}

static bool read_image_format(const struct argument *argument)
{
	size_t index;
	bool good = argument_choose(argument, &index);

	options_of(argument)->image_format = (enum image_format)index;
	return good;
}

static const char *mprofile_format_choice(size_t index)
{
	return NAMES("compact", "classic")[index];
}

static bool read_mprofile_format(const struct argument *argument)
{
	size_t is_classic;
	bool good = argument_choose(argument, &is_classic);

	options_of(argument)->classic_mprofile |= is_classic;
	options_of(argument)->compact_mprofile = !is_classic;
	return good;
}

static bool read_optional_file(const struct argument *argument)
{
	struct optional_file *file = argument_member(argument);

	*file = (struct optional_file){ true, argument->value ? argument->value : file->path };
	return !file->path || file->path[0] || argument_refuse(argument, "the name of a file");
}

static bool read_server(const struct argument *argument)
{
	if (argument->value || !options_of(argument)->server)
		options_of(argument)->server = argument->value ? argument->value : "";
	return true;
}

static bool read_checks(const struct argument *argument)
{
	finding_set all = findings_of_group(FINDINGS_CHECK), named = all;

	if (argument->value && argument->value[0] &&
	    !findings_parse_set(argument->value, all, &named, argument->err))
		return false;
	options_of(argument)->checks |= named;
	return true;
}

static bool add_override(const struct argument *argument)
{
	return vector_push(&options_of(argument)->overrides, argument->value) ||
	       fail_no_memory(argument->err);
}

static bool add_disk(const struct argument *argument)
{
	if (!argument->value[0])
		return argument_refuse(argument, "the name of a file");
	return vector_push(&options_of(argument)->disks, argument->value) ||
	       fail_no_memory(argument->err);
}

static bool add_suppression(const struct argument *argument)
{
	return vector_push(&options_of(argument)->suppressions, argument->value) ||
	       fail_no_memory(argument->err);
}

/* The row's data is the script's command, or NULL for a file of commands. */
static bool add_script_part(const struct argument *argument)
{
	return vector_push(&options_of(argument)->script_parts,
			   (struct script_part){ argument->option->data, argument->value }) ||
	       fail_no_memory(argument->err);
}

static bool require_value(const struct argument *argument)
{
	return argument->value[0] ||
	       fail(argument->err, "--%s needs a value", argument->option->name);
}

#define FLAG(member) OPTION_FLAG(struct options, member)
#define TEXT(member) OPTION_TEXT(struct options, member)
#define PATH(member) OPTION_PATH(struct options, member)
#define LIMIT(member) OPTION_STORES(read_limit, uint64_t, struct options, limits.member)
#define OPTIONAL_FILE(member) \
	OPTION_STORES(read_optional_file, struct optional_file, struct options, member)
#define KEY(section, key) .data = &(const struct option_key){ section, key }, .group = SETS_KEY

/* Marks or1ksim's options, which win if an abbreviation also matches one of Orrery's. */
enum { FROM_OR1KSIM = OPTION_PREFERRED };

/* clang-format off */
static const struct option_spec table[] = {
	{ .help = "The machine" },
	{ "file", 'f', "FILE", "configuration; without it, a built-in board",
	  PATH(config_path), .flags = FROM_OR1KSIM },
	{ "board", 0, "NAME|FILE", "LiteX's csr.json, a .dtb, or %s; -f then changes it",
	  PATH(board), .choice = board_name },
	{ "svd", 0, "FILE", "names and reset values of registers, and a bank for each peripheral",
	  PATH(svd_path) },
	{ "dump-config", 0, NULL, "print the whole board as a configuration, and run nothing",
	  FLAG(dumps_config) },
	{ "set", 0, "SECTION.KEY=VAL", "change a key; SECTION[N] picks one of several",
	  add_override, .flags = OPTION_REPEATS },
	{ "memory", 'm', "SIZE", "RAM at address 0, such as 8M",
	  read_memory_size, .flags = OPTION_REPEATS | FROM_OR1KSIM },
	{ "cores", 0, "N", "1 to 8 cores, which share the memory",
	  require_value, KEY("cpu", "cores") },
	{ "schedule-seed", 0, "N", "interleave the cores in another way, the same for each N",
	  require_value, KEY("cpu", "schedule_seed") },
	{ "timing", 0, "MODEL", "%s",
	  read_timing, .choice = timing_choice, .flags = OPTION_REPEATS },
	{ "engine", 0, "ENGINE", "%s",
	  read_engine, .choice = engine_choice, .flags = OPTION_REPEATS },
	{ "image-format", 0, "FORMAT", "%s",
	  read_image_format, .choice = image_format_choice, .flags = OPTION_REPEATS },
	{ "sysroot", 0, "FOLDER", "where the files of a Linux guest are, for their symbols",
	  OPTION_PATH(struct options, sysroot) },
	{ "load-address", 0, "ADDR", "where a raw binary goes (default sim.load_address)",
	  read_load_address, .flags = OPTION_REPEATS },

	{ .help = "Recording, for mprofiler and profiler (FILE may be - for standard output)" },
	{ "mprofile", 0, "FILE", "every fetch, load and store (default sim.mprofile)",
	  OPTIONAL_FILE(mprofile), .flags = OPTION_OPTIONAL },
	{ "profile", 0, "FILE", "control flow only (default sim.profile)",
	  OPTIONAL_FILE(profile), .flags = OPTION_OPTIONAL },
	{ "record-from", 0, "WHERE", "record only from a function, a cycle or phase:N on",
	  require_value, KEY("sim", "record_from") },
	{ "record-until", 0, "WHERE", "and only up to this one",
	  require_value, KEY("sim", "record_until") },
	{ "stats", 0, "FILE", "the run's figures as JSON", PATH(stats_path), .group = STEERS_RUN },

	{ .help = "Limits (status 123)" },
	{ "max-cycles", 0, "N", "stop at this cycle; N may be written as 2e9",
	  LIMIT(cycles), .flags = OPTION_REPEATS, .group = STEERS_RUN },
	{ "max-instructions", 0, "N", "stop after exactly N instructions",
	  LIMIT(instructions), .flags = OPTION_REPEATS, .group = STEERS_RUN },
	{ "timeout", 0, "SECONDS", "stop after this much real time",
	  read_timeout, .flags = OPTION_REPEATS, .group = STEERS_RUN },

	{ .help = "Finding bugs (hangs are always explained)" },
	{ "check", 0, "NAME,...", "check memory, caches and devices: all, or some of stack, "
	  "uninitialised, data, bss, null, flash, code, heap, cache, uart, device",
	  read_checks, .flags = OPTION_OPTIONAL | OPTION_REPEATS, .group = STEERS_RUN },
	{ "suppress", 0, "NAME[,NAME][:PATTERN]",
	  "drop these findings; with a pattern, only for a matching function, file or object",
	  add_suppression, .flags = OPTION_REPEATS, .group = STEERS_RUN },
	{ "log-devices", 0, "FILE", "a line for each device access: cycle, PC, register and value "
	  "(by default to standard error)",
	  OPTIONAL_FILE(device_log), .flags = OPTION_OPTIONAL, .group = STEERS_RUN },
	{ "report-memory-errors", 0, NULL, "print accesses to unmapped addresses",
	  FLAG(report_memory_errors), .flags = FROM_OR1KSIM },
	{ "trace", 't', NULL, "a line for each instruction; SIGUSR1 toggles it",
	  FLAG(trace), .flags = FROM_OR1KSIM },
	{ "trace-virtual", 0, NULL, "show the virtual address in it (the default)",
	  FLAG(trace_style.virtual_pc), .flags = FROM_OR1KSIM },
	{ "trace-physical", 0, NULL, "show the physical address",
	  FLAG(trace_style.physical_pc), .flags = FROM_OR1KSIM },

	{ .help = "Debugging (Ctrl-C on a terminal opens the console; 'help' lists its commands)" },
	{ "interactive", 'i', NULL, "start in the console; commands may come from a pipe",
	  FLAG(interactive), .flags = FROM_OR1KSIM, .group = STEERS_RUN },
	{ "commands", 0, "FILE", "run these commands, then end or, with -i, prompt",
	  TEXT(commands_path), .group = STEERS_RUN },
	{ "srv", 0, "[ADDRESS:]PORT", "wait for GDB, by default on loopback, port 51000; "
	  "PROGRAM may then be left for GDB to load",
	  read_server, .flags = OPTION_OPTIONAL | FROM_OR1KSIM },
	{ "nosrv", 0, NULL, "no GDB server or debug unit, whatever the file says",
	  FLAG(no_server), .flags = FROM_OR1KSIM },
	{ "history", 0, "SIZE", "memory to run backwards in (default 256M; 0: none)",
	  read_history_size, .flags = OPTION_REPEATS, .group = STEERS_RUN },

	{ .help = "Snapshots and repeating a run (with the same configuration and program)" },
	{ "save", 0, "FILE", "save the machine when the run ends, as at a limit",
	  PATH(run_paths.save), .group = STEERS_RUN },
	{ "restore", 0, "FILE", "go on from there; limits still count from reset",
	  PATH(run_paths.restore), .group = STEERS_RUN },
	{ "record-input", 0, "FILE", "log all input from the host, with its timing",
	  PATH(run_paths.record_input), .group = STEERS_RUN },
	{ "replay-input", 0, "FILE", "repeat that run exactly",
	  PATH(run_paths.replay_input), .group = STEERS_RUN },

	{ .help = "Talking to the UART from a script (status 122 if a text does not come)" },
	{ "script", 0, "FILE", "one command a line: expect \"TEXT\", send \"TEXT\\n\", sendline "
	  "\"TEXT\", reject \"TEXT\", wait 5ms, uart N, timeout 2s "
	  "(simulated time; 10s at first), exit",
	  add_script_part, .flags = OPTION_REPEATS, .group = STEERS_RUN },
	{ "expect", 0, "TEXT", "wait for this text, without a file; may be repeated",
	  add_script_part, .data = "expect", .flags = OPTION_REPEATS, .group = STEERS_RUN },
	{ "send", 0, "TEXT", "type this text, likewise",
	  add_script_part, .data = "send", .flags = OPTION_REPEATS, .group = STEERS_RUN },

	{ .help = "Budgets (mprofiler and profiler take them too)" },
	BUDGET_OPTIONS(struct options, STEERS_RUN),

	{ .help = "The host (for the first UART and the first Ethernet MAC)" },
	{ "dir", 0, "FOLDER", "the files of a newlib program, which can reach no others",
	  PATH(semihosting.folder) },
	{ "uart", 0, "CHANNEL", "fd:IN,OUT, file:RX,TX, tcp:[ADDRESS:]PORT[,wait], pty[:LINK], "
	  "tty:device=PATH,baud=N or xterm[:ARGS]", require_value, KEY("uart", "channel") },
	{ "net", 0, "KIND",
	  "slirp (guest 10.0.2.15, host 10.0.2.2; needs no root), tap:NAME, file or none",
	  require_value, KEY("ethernet", "rtx_type") },
	{ "forward", 0, "HOST:GUEST",
	  "with slirp, lead loopback ports to the guest's, as in 8080:80,udp:6969:69",
	  require_value, KEY("ethernet", "forward") },
	{ "pcap", 0, "FILE", "capture the Ethernet frames",
	  require_value, KEY("ethernet", "pcap") },

	{ .help = "Virtio devices (each takes a slot of --board=virt, as --net does there)" },
	{ "disk", 0, "FILE", "a disk with this raw image; may be repeated",
	  add_disk, .flags = OPTION_REPEATS },
	{ "share", 0, "FOLDER", "a folder that Linux mounts with: mount -t 9p host /mnt",
	  PATH(shared_folder) },

	{ .help = "Linux (these give the kernel a device tree made from the configuration)" },
	{ "append", 0, "TEXT", "its command line", KEY("linux", "append") },
	{ "initrd", 0, "FILE", "its initial RAM disk", require_value, KEY("linux", "initrd") },
	{ "dtb", 0, "auto|FILE|none", "just that tree; another one instead; or no tree",
	  require_value, KEY("linux", "dtb") },
	{ "dump-dtb", 0, "FILE", "write the tree to a file too; needs no program",
	  require_value, KEY("linux", "dump_dtb") },

	{ .help = "For those who come from or1ksim" },
	{ "mprofile-format", 0, "FMT", "%s, which is or1ksim's 8-byte records",
	  read_mprofile_format, .choice = mprofile_format_choice, .flags = OPTION_REPEATS },
	{ "enable-mprofile", 0, NULL, "--mprofile in the classic format",
	  FLAG(classic_mprofile), .flags = FROM_OR1KSIM },
	{ "enable-profile", 0, NULL, "--profile as or1ksim's text log of calls",
	  FLAG(call_log), .flags = FROM_OR1KSIM },
	{ "strict-npc", 0, NULL, "the SPR NPC reads 0 once it is changed in a stall",
	  FLAG(strict_npc), .flags = FROM_OR1KSIM },
	{ "debug-config", 'd', "TEXT", "accepted without effect",
	  .flags = OPTION_REPEATS | FROM_OR1KSIM },

	{ .help = "Other options" },
	{ "device-log", 0, "FILE", .alias_of = "log-devices" },
	{ "uart-script", 0, "FILE", .alias_of = "script" },
	{ "quiet", 'q', NULL, "no exit lines, summary or progress line",
	  FLAG(quiet), .flags = FROM_OR1KSIM },
	{ "verbose", 'V', NULL, "describe the machine before the run",
	  FLAG(verbose), .flags = FROM_OR1KSIM },
	HELP_OPTIONS(STEERS_RUN),
};
/* clang-format on */

static const struct program_spec sim = {
	.name = "sim",
	.synopsis = "[-f sim.cfg] [OPTION...] PROGRAM [-- ARGUMENT...]",
	.summary = "Runs an OpenRISC 1000 program (ELF, COFF, S-record, Intel HEX or raw binary).",
	.epilogue =
		"Exit status: the guest's; 121 if it can make no more progress; 122 if a check, "
		"a script or a budget failed; 123 at a limit; 125 for bad usage, bad input or a "
		"failed write; 128 + N after signal N.\n"
		"Example: sim --mprofile app.or32 && mprofiler -p 0x0 0x10000 && profiler",
	.options = table,
	.option_count = ARRAY_LENGTH(table),
};

/* An optional value that was typed without its '=' arrives as a second program. */
static bool refuse_second_program(const struct options *options, struct error *err)
{
	const char *advice = "a newlib program's arguments follow --";

	if ((options->mprofile.wanted && !options->mprofile.path) ||
	    (options->profile.wanted && !options->profile.path))
		advice = "a recording is named with =, as in --mprofile=FILE";
	else if (options->server && !options->server[0])
		advice = "a port is given with =, as in --srv=PORT";
	return fail(err, "more than one program: %s and %s; %s", options->line.operands[0],
		    options->line.operands[1], advice);
}

static size_t count_words_after_dashes(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		if (strcmp(argv[i], "--") == 0)
			return (size_t)(argc - 1 - i);
	return 0;
}

static bool read_program(struct options *options, size_t words_after_dashes, struct error *err)
{
	if (options->line.operand_count > 1 + words_after_dashes)
		return refuse_second_program(options, err);
	if (options->line.operand_count) {
		options->program = options->line.operands[0];
		options->semihosting.arguments = options->line.operands + 1;
		options->semihosting.argument_count = options->line.operand_count - 1;
	}
	if (!options->program || !command_line_option(&options->line, "load-address")->is_given)
		return true;
	if (options->image_format == IMAGE_DETECT)
		options->image_format = IMAGE_HEADERLESS;
	else if (options->image_format != IMAGE_BINARY)
		return fail(err, "--load-address is for raw binaries only");
	return true;
}

static bool check_needs(const struct options *options, struct error *err)
{
	const struct command_line *line = &options->line;
	const char *net = command_line_option(line, "net")->value;
	bool has_slirp = !net || strcmp(net, "slirp") == 0 || strcmp(net, "user") == 0;

	return command_line_require(line, "image-format", options->program, "a program", err) &&
	       command_line_require(line, "load-address", options->program, "a program", err) &&
	       command_line_require(line, "dir", options->program, "a program", err) &&
	       command_line_require(line, "forward", has_slirp, "--net=slirp", err) &&
	       command_line_require(line, "enable-mprofile", !options->compact_mprofile,
				    "the classic format; --mprofile writes the compact one", err);
}

bool options_parse(struct options *options, int argc, char **argv, struct error *err)
{
	const size_t words_after_dashes = count_words_after_dashes(argc, argv);

	*options = (struct options){ .limits = { .cycles = NEVER, .instructions = NEVER } };
#ifndef __x86_64__
	options->engine = ENGINE_INTERPRETER;
#endif
	return command_line_parse(&options->line, &sim, options, argc, argv, err) &&
	       (options->line.wants_answer ||
		(read_program(options, words_after_dashes, err) && check_needs(options, err)));
}

bool options_check_use(const struct options *options, bool runs, bool has_debugger,
		       struct error *err)
{
	const struct option_spec *run_option = command_line_find(&options->line, STEERS_RUN);

	if (!runs && run_option)
		return fail(err, "--%s needs a program to run", run_option->name);
	return command_line_require(
		&options->line, "history", has_debugger || !options->history_bytes,
		"a debugger: -i, --commands, --srv, or a terminal for Ctrl-C", err);
}

void options_free(struct options *options)
{
	vector_free(&options->overrides);
	vector_free(&options->disks);
	vector_free(&options->suppressions);
	vector_free(&options->script_parts);
}
