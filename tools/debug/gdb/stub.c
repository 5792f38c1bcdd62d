#include "tools/debug/gdb/stub.h"

#include <stdlib.h>
#include <string.h>

#include "tools/debug/console/console.h"
#include "tools/debug/gdb/handlers.h"
#include "tools/machine/inspect/thread_numbers.h"
#include "tools/machine/probes/os_probes.h"

static void send_reply(struct stub *stub)
{
	reply_finish(&stub->reply);
	stub->link.send(stub->link.self, stub->reply.frame, stub->reply.size);
}

/* Sends text for GDB's console, in packets small enough for a client that skipped qSupported. */
static void send_output(void *self, const char *text, size_t size)
{
	enum { CHUNK_BYTES = 128 };
	struct stub *stub = self;

	for (size_t done = 0; done < size; done += CHUNK_BYTES) {
		reply_print(&stub->reply, "O");
		reply_hex(&stub->reply, text + done, min_u64(size - done, CHUNK_BYTES));
		send_reply(stub);
		reply_start(&stub->reply);
	}
}

void stub_say(struct stub *stub, const char *text, size_t size)
{
	if (size)
		text_write_plain(send_output, stub, text, size, TEXT_LINES);
}

void stub_say_line(struct stub *stub, const char *message)
{
	text_write_plain(send_output, stub, message, strlen(message), TEXT_NAME);
	send_output(stub, "\n", 1);
}

static enum answer list_features(struct stub *stub, struct request *request)
{
	static const char gdb_only_feature[] = "vContSupported+";

	stub->is_gdb = memmem(request->at, (size_t)(request->end - request->at), gdb_only_feature,
			      strlen(gdb_only_feature));
	reply_print(&stub->reply,
		    "PacketSize=%x;qXfer:features:read+;QStartNoAckMode+;vContSupported+;"
		    "ReverseStep+;ReverseContinue+%s",
		    PACKET_BYTES, stub_has_threads(stub) ? ";qXfer:threads:read+" : "");
	return ANSWER_WRITTEN;
}

static enum answer stop_acknowledging(struct stub *stub, struct request *request UNUSED)
{
	stub->without_acks = true;
	return ANSWER_OK;
}

static enum answer enable_extended_mode(struct stub *stub, struct request *request UNUSED)
{
	stub->extended = true;
	return ANSWER_OK;
}

static enum answer detach(struct stub *stub, struct request *request UNUSED)
{
	stub->state = STUB_DETACHED;
	return ANSWER_OK;
}

/* In extended mode the stub goes on serving, since GDB kills the program to run it again. */
static enum answer kill_process(struct stub *stub, struct request *request UNUSED)
{
	if (!stub->extended)
		stub->state = STUB_FINISHED;
	return ANSWER_OK;
}

static enum answer kill_silently(struct stub *stub, struct request *request)
{
	kill_process(stub, request);
	return ANSWER_NONE;
}

struct packet_type {
	const char *name;
	packet_handler *handle; /* or NULL if the reply is always `text` */
	const char *text;
	bool alone; /* nothing follows the name */
};

static const struct packet_type packet_types[] = {
	{ "?", stub_report_signal, .alone = true },
	{ "g", stub_read_registers, .alone = true },
	{ "G", .handle = stub_write_registers },
	{ "p", .handle = stub_read_register },
	{ "P", .handle = stub_write_register },
	{ "m", .handle = stub_read_memory },
	{ "M", .handle = stub_write_memory_hex },
	{ "X", .handle = stub_write_memory_binary },
	{ "Z", .handle = stub_insert_point },
	{ "z", .handle = stub_remove_point },
	{ "c", .handle = stub_continue_at },
	{ "C", .handle = stub_continue_with_signal },
	{ "s", .handle = stub_step_at },
	{ "S", .handle = stub_step_with_signal },
	{ "bc", stub_continue_backwards, .alone = true },
	{ "bs", stub_step_backwards, .alone = true },
	{ "vCont?", .text = "vCont;c;C;s;S;r", .alone = true },
	{ "vCont;", .handle = stub_resume_threads },
	{ "R", .handle = stub_restart },
	{ "vRun;", .handle = stub_run_again },
	{ "vAttach;", .handle = stub_report_signal },
	{ "vKill;", .handle = kill_process },
	{ "k", kill_silently, .alone = true },
	{ "D", detach, .alone = true },
	{ "D;", .handle = detach },
	{ "!", enable_extended_mode, .alone = true },
	{ "H", .handle = stub_choose_thread },
	{ "T", .handle = stub_check_thread },
	{ "qSupported", .handle = list_features },
	{ "QStartNoAckMode", stop_acknowledging, .alone = true },
	{ "qXfer:features:read:", .handle = stub_read_features },
	{ "qXfer:threads:read::", .handle = stub_read_threads },
	{ "qRcmd,", .handle = stub_run_monitor_command },
	{ "qSymbol:", .text = "OK" },
	{ "qAttached", .text = "1" },
	{ "qC", stub_report_thread, .alone = true },
	{ "qOffsets", .text = "Text=0;Data=0;Bss=0", .alone = true },
	{ "qfThreadInfo", stub_list_threads, .alone = true },
	{ "qsThreadInfo", stub_list_more_threads, .alone = true },
	{ "qThreadExtraInfo,", .handle = stub_describe_thread },
};

/* An unknown packet gets an empty reply: GDB probes with such packets, and stops at an error. */
static enum answer dispatch(struct stub *stub)
{
	for (size_t i = 0; i < ARRAY_LENGTH(packet_types); i++) {
		const struct packet_type *type = &packet_types[i];
		struct request request = { stub->reader.body,
					   stub->reader.body + stub->reader.size };

		if (!request_text(&request, type->name) ||
		    (type->alone && !request_is_done(&request)))
			continue;
		if (type->handle)
			return type->handle(stub, &request);
		reply_print(&stub->reply, "%s", type->text);
		break;
	}
	return ANSWER_WRITTEN;
}

static void answer_packet(struct stub *stub, bool fits)
{
	enum answer answer;

	reply_start(&stub->reply);
	answer = fits ? dispatch(stub) : ANSWER_ERROR;
	if (answer == ANSWER_NONE) {
		stub->reply.size = 0;
		return;
	}
	if (answer != ANSWER_WRITTEN)
		reply_print(&stub->reply, answer == ANSWER_OK ? "OK" : "E01");
	send_reply(stub);
}

enum stub_state stub_receive(struct stub *stub, uint8_t byte)
{
	enum packet_event event = packet_take_byte(&stub->reader, byte);
	const struct stub_link *link = &stub->link;

	if (event == PACKET_INCOMPLETE || stub->state != STUB_SERVING)
		return stub->state;
	if (!stub->without_acks && event == PACKET_REJECTED)
		link->send(link->self, stub->reply.frame, stub->reply.size);
	else if (!stub->without_acks)
		link->send(link->self, event == PACKET_CORRUPT ? "-" : "+", 1);
	if (event == PACKET_READY || event == PACKET_TOO_LONG)
		answer_packet(stub, event == PACKET_READY);
	return stub->state;
}

struct stub *stub_open(struct debugger *debugger, struct stub_link link)
{
	struct stub *stub = calloc(1, sizeof(*stub));

	if (!stub)
		return NULL;
	stub->debugger = debugger;
	stub->machine = debugger_machine(debugger);
	stub->core = stub->machine->cpu;
	stub->link = link;
	thread_numbers_clear(machine_thread_numbers(stub->machine));
	stub->signal = SIGNAL_TRAP;
	return stub;
}

bool stub_close(struct stub *stub)
{
	bool released;

	stub_remove_all_points(stub);
	if (stub->console)
		console_close(stub->console);
	released = stub_release_traps(stub);
	free(stub);
	return !released;
}
