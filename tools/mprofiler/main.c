/* mprofiler: which addresses a recorded run read, wrote and fetched. */
#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/analysis/command.h"
#include "tools/analysis/dump.h"
#include "tools/analysis/text.h"
#include "tools/analysis/views.h"

static const char program[] = "mprofiler";

static const char usage[] =
	"Usage: mprofiler [OPTION...] [FROM [TO]]\n"
	"Counts the accesses in a recording made by 'sim --mprofile', by address.\n"
	"FROM and TO are inclusive, and decimal or 0x hexadecimal. With both, every\n"
	"group between them is listed; otherwise only those that were touched.\n"
	"\n"
	"  -d, --detail         reads, writes and fetches (the default)\n"
	"  -p, --pretty         the total, with a logarithmic bar\n"
	"  -a, --access         the total\n"
	"  -w, --width          8-, 16- and 32-bit accesses\n"
	"  -m, --mode=VIEW      one of those by name, with or1ksim's header and -g 0\n"
	"      --dump           every access in order: kind, width, address, PC, and\n"
	"                       with an MMU on, physical address and address space\n"
	"  -g, --group=BITS     count groups of 2^BITS bytes [2]\n"
	"  -f, --filename=FILE  the recording; - is standard input [sim.mprofile]\n"
	"  -h, --help           show this text\n"
	"  -v, --version        show the version\n";

enum { OPTION_DUMP = 256, DEFAULT_GROUP_BITS = 2 };

struct options {
	const char *path;
	const char *text; /* to show instead of a report */
	struct view view;
	bool dump, has_group;
};

static bool parse_number(const char *text, uint32_t limit, uint32_t *number)
{
	bool hexadecimal = text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
	char *end;
	uint64_t value = strtoull(text, &end, hexadecimal ? 16 : 10);

	*number = (uint32_t)value;
	return isdigit((unsigned char)text[0]) && !*end && value <= limit;
}

static bool choose_view(struct options *options, enum view_kind kind)
{
	options->view.kind = kind;
	options->dump = false;
	return true;
}

static bool parse_mode(struct options *options, const char *word, struct error *err)
{
	static const char *const names[] = {
		[VIEW_DETAIL] = "detailed",
		[VIEW_PRETTY] = "pretty",
		[VIEW_ACCESS] = "access",
		[VIEW_WIDTH] = "width",
	};

	options->view.header = true;
	for (uint32_t i = 0; i < ARRAY_LENGTH(names); i++)
		if (*word && strncasecmp(word, names[i], strlen(word)) == 0)
			return choose_view(options, i);
	return fail(err, "unknown mode '%s'; use detail, pretty, access or width", word);
}

static bool apply_option(struct options *options, int option, char **argv, struct error *err)
{
	switch (option) {
	case 'd':
		return choose_view(options, VIEW_DETAIL);
	case 'p':
		return choose_view(options, VIEW_PRETTY);
	case 'a':
		return choose_view(options, VIEW_ACCESS);
	case 'w':
		return choose_view(options, VIEW_WIDTH);
	case 'm':
		return parse_mode(options, optarg, err);
	case OPTION_DUMP:
		options->dump = true;
		return true;
	case 'g':
		options->has_group = true;
		return parse_number(optarg, MAX_GROUP_BITS, &options->view.group_bits) ||
		       fail(err, "-g takes a number of bits from 0 to %d, not '%s'", MAX_GROUP_BITS,
			    optarg);
	case 'f':
		options->path = optarg;
		return true;
	case 'h':
		options->text = usage;
		return true;
	case 'v':
		options->text = "mprofiler (Orrery) " ORRERY_VERSION "\n";
		return true;
	default:
		return command_reject_option(program, option, argv, err);
	}
}

static bool parse_range(struct view *view, int count, char **words, struct error *err)
{
	uint32_t ends[] = { 0, UINT32_MAX };

	if (count > 2)
		return fail(err, "'%s' is one argument too many; give FROM and TO", words[2]);
	for (int i = 0; i < count; i++)
		if (!parse_number(words[i], UINT32_MAX, &ends[i]))
			return fail(err, "'%s' is not a 32-bit address such as 4096 or 0x1000%s",
				    words[i],
				    access(words[i], F_OK) ? "" : "; name a file with -f");
	if (ends[0] > ends[1])
		return fail(err, "FROM (0x%" PRIx32 ") is above TO (0x%" PRIx32 ")", ends[0],
			    ends[1]);
	view->range = (struct address_range){ ends[0], ends[1] };
	view->empty_rows = count == 2;
	return true;
}

static bool parse_arguments(struct options *options, int argc, char **argv, struct error *err)
{
	static const struct option names[] = {
		{ "detail", no_argument, NULL, 'd' },
		{ "pretty", no_argument, NULL, 'p' },
		{ "access", no_argument, NULL, 'a' },
		{ "width", no_argument, NULL, 'w' },
		{ "mode", required_argument, NULL, 'm' },
		{ "dump", no_argument, NULL, OPTION_DUMP },
		{ "group", required_argument, NULL, 'g' },
		{ "filename", required_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'v' },
		{ 0 },
	};

	for (int option; (option = getopt_long(argc, argv, ":dpawm:g:f:hv", names, NULL)) != -1;)
		if (!apply_option(options, option, argv, err))
			return false;
	if (!options->has_group && !options->view.header)
		options->view.group_bits = DEFAULT_GROUP_BITS;
	return parse_range(&options->view, argc - optind, argv + optind, err);
}

static bool report(const struct options *options, struct error *err)
{
	struct reporter reporter = command_reporter(program);
	struct source source;
	bool done;

	if (options->text) {
		fputs(options->text, stdout);
		return text_flush(stdout, err);
	}
	done = source_open(&source, options->path, &reporter, err) &&
	       (options->dump ? dump_report(&source, options->view.range, stdout, err)
			      : view_report(&source, &options->view, stdout, err));
	source_close(&source);
	return done;
}

int main(int argc, char **argv)
{
	struct options options = { .path = "sim.mprofile",
				   .view.on_terminal = isatty(STDOUT_FILENO) };
	struct error err;

	return command_status(program,
			      parse_arguments(&options, argc, argv, &err) && report(&options, &err),
			      &err);
}
