#include "tools/or1ksim/call_log_report.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "tools/analysis/common/keyed_vector.h"
#include "tools/analysis/common/text.h"

#define RULE "---------------------------------------------------------------------------\n"

enum { NAME_WIDTH = 24 };

struct called_function {
	char *name;
	uint32_t address;
	uint64_t open, calls, cycles;
	uint64_t first_return;
};

struct open_call {
	uint32_t target, return_address;
	uint64_t start, callee_cycles;
};

struct call_log {
	bool cumulative;
	FILE *warnings;
	KEYED_VECTOR(struct called_function) targets; /* by address */
	VECTOR(struct open_call) stack;
	uint64_t cycle, opened, closed;
	size_t deepest;
};

static void open_call(struct call_log *log, uint32_t return_address, uint32_t address,
		      const char *name)
{
	struct called_function *target = keyed_at(&log->targets, &address, sizeof(address));

	if (!target->name) {
		*target = (struct called_function){ .name = must_strdup(name), .address = address };
		target->name[text_make_plain(target->name, strlen(name), TEXT_NAME)] = '\0';
	}
	must_push(&log->stack,
		  (struct open_call){ log->targets.latest, return_address, log->cycle, 0 });
	target->open++;
	log->opened++;
	log->deepest = max_u64(log->deepest, log->stack.count);
}

/* Unlike or1ksim's tool, this counts the cycles of a recursive function once. */
static void close_call(struct call_log *log)
{
	size_t depth = log->stack.count - 1;
	struct open_call call = log->stack.items[depth];
	struct called_function *target = &log->targets.items[call.target];
	uint64_t cycles = log->cycle - call.start;

	if (log->cycle < call.start || cycles < call.callee_cycles) {
		if (log->warnings)
			fprintf(log->warnings,
				"WARNING: Negative time at %s (return addr = %08" PRIX32 ").\n",
				target->name, call.return_address);
		cycles = call.callee_cycles;
	}
	log->stack.count--;
	if (depth)
		log->stack.items[depth - 1].callee_cycles += cycles;
	if (!target->calls++)
		target->first_return = log->closed;
	log->closed++;
	target->open--;
	if (!log->cumulative)
		target->cycles += cycles - call.callee_cycles;
	else if (!target->open)
		target->cycles += cycles;
}

static void take_return(struct call_log *log, uint32_t address)
{
	const struct open_call *stack = log->stack.items;
	size_t depth = log->stack.count, kept = depth;

	while (kept && stack[kept - 1].return_address != address)
		kept--;
	if (log->warnings && !kept)
		fprintf(log->warnings,
			"WARNING: Cannot find return call for (%08" PRIX32 "), ignoring.\n",
			address);
	else if (log->warnings && kept != depth)
		fprintf(log->warnings,
			"WARNING: Missaligned return call for %s (%08" PRIX32 ") "
			"(found %s @ %08" PRIX32 "), closing.\n",
			log->targets.items[stack[depth - 1].target].name,
			stack[depth - 1].return_address,
			log->targets.items[stack[kept - 1].target].name, address);
	while (kept && log->stack.count >= kept)
		close_call(log);
}

static bool take_number(const char **text, uint64_t limit, uint64_t *number)
{
	char *end;

	if (!isxdigit((unsigned char)**text))
		return false;
	errno = 0;
	*number = strtoull(*text, &end, 16);
	*text = end + strspn(end, " \t");
	return !errno && *number <= limit && (!*end || *text != end);
}

static bool take_record(struct call_log *log, char *line)
{
	const char *rest = line + 1;
	uint64_t cycle, return_address, address;

	line[strcspn(line, "\r\n")] = '\0';
	if (!take_number(&rest, UINT64_MAX, &cycle) ||
	    !take_number(&rest, UINT32_MAX, &return_address))
		return false;
	log->cycle = cycle;
	if (*line == '-')
		take_return(log, (uint32_t)return_address);
	else if (take_number(&rest, UINT32_MAX, &address))
		open_call(log, (uint32_t)return_address, (uint32_t)address, rest);
	else
		return false;
	return true;
}

/* recording_open has read the start of the first line already, into `first_record`. */
static bool read_log(struct call_log *log, struct recording *recording, struct error *err)
{
	char *line = NULL, *first = NULL;
	size_t room = 0;
	uint64_t number = 1;
	bool good = getline(&line, &room, recording->stream) > 0;

	if (good)
		first = must_asprintf("%.*s%s", (int)sizeof(recording->first_record),
				      (const char *)recording->first_record, line);
	good = first && take_record(log, first);
	while (good && getline(&line, &room, recording->stream) > 0 &&
	       (*line == '+' || *line == '-')) {
		number++;
		/* A run that was killed may have left half a line. */
		good = take_record(log, line) || feof(recording->stream);
	}
	free(line);
	free(first);
	if (ferror(recording->stream))
		return fail(err, "cannot read %s: %s", recording->name, strerror(errno));
	return good || fail(err, "%s: line %" PRIu64 " is no record of a call log", recording->name,
			    number);
}

static int compare_targets(const void *left, const void *right)
{
	const struct called_function *a = left, *b = right;

	if (a->cycles != b->cycles)
		return a->cycles < b->cycles ? 1 : -1;
	return (a->first_return > b->first_return) - (a->first_return < b->first_return);
}

/* Prints or1ksim's table to the letter, even the typo "cyles", since scripts read it. */
static void put_table(struct call_log *log, FILE *out)
{
	size_t count = log->targets.count, rows = 0;

	fputs(log->cumulative ? "CUMULATIVE TIMES\n" RULE : RULE, out);
	fputs("|function name            |addr    |# calls |avg cycles  |total cyles     |\n"
	      "|-------------------------+--------+--------+------------+----------------|\n",
	      out);
	vector_sort(&log->targets, compare_targets);
	for (size_t i = 0; i < count; i++) {
		const struct called_function *target = &log->targets.items[i];
		double cycles = (double)target->cycles;

		if (!target->calls)
			continue;
		fprintf(out, "| %-*s|%08" PRIX32 "|%8" PRIu64 "|%12.1f|%11" PRIu64 ",%3.0f%%|\n",
			NAME_WIDTH, target->name, target->address, target->calls,
			cycles / (double)target->calls, target->cycles,
			log->cycle ? 100 * cycles / (double)log->cycle : 0);
		rows++;
	}
	fprintf(out,
		RULE "Total %zu functions, %" PRIu64 " cycles.\n"
		     "Total function calls %" PRIu64 "/%" PRIu64 " (max depth %zu).\n",
		rows, log->cycle, log->closed, log->opened, log->deepest);
}

bool call_log_report(struct recording *recording, bool cumulative, FILE *out, FILE *warnings,
		     struct error *err)
{
	struct call_log log = { .cumulative = cumulative, .warnings = warnings };
	bool done = read_log(&log, recording, err);

	if (done)
		put_table(&log, out);
	for (size_t i = 0; i < log.targets.count; i++)
		free(log.targets.items[i].name);
	keyed_free(&log.targets);
	vector_free(&log.stack);
	return done && text_flush(out, err);
}
