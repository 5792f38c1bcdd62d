/* GDB's `monitor`: the two commands of or1ksim's server, and the console's. */
#include <inttypes.h>
#include <string.h>

#include "cpu/isa/spr.h"
#include "support/base/bytes_stream.h"
#include "tools/debug/console/console.h"
#include "tools/debug/gdb/handlers.h"

static void skip_blanks(struct request *words)
{
	while (request_text(words, " ") || request_text(words, "\t"))
		continue;
}

static bool take_argument(struct request *words, uint32_t *value)
{
	bool good;

	skip_blanks(words);
	request_text(words, "0x");
	good = request_number(words, value);
	skip_blanks(words);
	return good;
}

/* Shows the message but replies OK: after an error GDB would add "Protocol error with Rcmd". */
static enum answer complain(struct stub *stub, const char *message)
{
	stub_say_line(stub, message);
	return ANSWER_OK;
}

/*
 * Under --strict-npc, NPC reads as 0 after the client has set it. That holds only for readspr,
 * since GDB cannot work without a true `pc` register.
 */
static uint32_t probed_spr(const struct stub *stub, uint32_t number)
{
	if (number == SPR_NPC && stub->moved_pc && stub->machine->setup.strict_npc)
		return 0;
	return cpu_spr(stub->machine->cpu, number);
}

static enum answer read_spr(struct stub *stub, struct request *words)
{
	char text[16];
	uint32_t number;

	if (!take_argument(words, &number) || number > SPR_NUMBER_MASK || !request_is_done(words))
		return complain(stub, "usage: readspr NUMBER, in hexadecimal up to ffff");
	snprintf(text, sizeof(text), "%8" PRIx32 "%s", probed_spr(stub, number),
		 stub->is_gdb ? "\n" : "");
	reply_hex(&stub->reply, text, strlen(text));
	return ANSWER_WRITTEN;
}

static enum answer write_spr(struct stub *stub, struct request *words)
{
	uint32_t number;
	uint32_t value;

	if (!take_argument(words, &number) || number > SPR_NUMBER_MASK ||
	    !take_argument(words, &value) || !request_is_done(words))
		return complain(stub, "usage: writespr NUMBER VALUE, both in hexadecimal");
	stub->owns_dsr |= number == SPR_DSR;
	stub->moved_pc |= number == SPR_NPC && value != cpu_pc(stub->machine->cpu);
	debugger_set_spr(stub->debugger, number, value);
	return ANSWER_OK;
}

static enum answer ask_console(struct stub *stub, const char *line)
{
	struct error err;
	struct cpu *chosen = stub->machine->cpu;
	struct bytes text = { 0 };
	FILE *out;
	bool good;

	if (!stub->console)
		stub->console = console_open(stub->debugger, stub->link.console);
	out = stub->console ? bytes_stream_open(&text) : NULL;
	if (!out)
		return complain(stub, "out of memory");
	good = console_monitor(stub->console, line, out, &err);
	stub->machine->cpu = chosen; /* only the client chooses whose registers it gets */
	if (bytes_stream_close(out, &text))
		stub_say(stub, (const char *)text.data, text.size);
	else
		good = fail_no_memory(&err);
	bytes_free(&text);
	return good ? ANSWER_OK : complain(stub, err.message);
}

enum answer stub_run_monitor_command(struct stub *stub, struct request *request)
{
	uint8_t line[PACKET_BYTES / 2 + 1] = { 0 };
	size_t size = (size_t)(request->end - request->at) / 2;
	struct request words = { line, line + size };

	if (!request_hex(request, line, size) || !request_is_done(request))
		return ANSWER_ERROR;
	skip_blanks(&words);
	if (request_text(&words, "readspr"))
		return read_spr(stub, &words);
	if (request_text(&words, "writespr"))
		return write_spr(stub, &words);
	return ask_console(stub, request_is_done(&words) ? "help" : (const char *)words.at);
}
