/*
 * The packets about threads, which are the tasks of the guest's operating system. A thread's id is
 * its tid, or else the address of its control block. A core that runs no task is a thread too,
 * whose id is its number plus 1 unless that could be a tid.
 */
#include <inttypes.h>

#include "support/base/bytes_stream.h"
#include "tools/debug/gdb/handlers.h"
#include "tools/machine/inspect/saved_registers.h"
#include "tools/machine/inspect/thread_numbers.h"
#include "tools/machine/probes/os_probes.h"

enum { IDS_IN_REPLY = 256 };

bool stub_has_threads(const struct stub *stub)
{
	return machine_os(stub->machine) || stub->machine->processor.core_count > 1;
}

/* Of the core that has stopped. */
uint32_t stub_running_thread(const struct stub *stub)
{
	struct task_list tasks = { 0 };
	const struct os_task *running = NULL;
	struct os_task task;
	uint32_t id;

	if (stub->machine->processor.core_count > 1 && inspect_threads(stub->machine, &tasks))
		running = task_list_find(&tasks, tasks.running_on[cpu_core_number(stub->core)]);
	else if (inspect_running_task(stub->machine, &task))
		running = &task;
	id = stub->stepped_thread ? stub->stepped_thread
	     : running		  ? thread_id(running)
				  : PROCESSOR_THREAD;
	thread_number(machine_thread_numbers(stub->machine), id);
	vector_free(&tasks);
	return id;
}

static struct os_task *find_thread(const struct task_list *tasks, uint32_t id)
{
	for (struct os_task *at = tasks->items; at < vector_end(tasks); at++)
		if (thread_id(at) == id)
			return at;
	return NULL;
}

/* The tasks, among which the thread that is said to run always is. */
static struct task_list list_threads(const struct stub *stub)
{
	const struct os_task processor = { .tid = stub_running_thread(stub) };
	struct task_list tasks;

	inspect_threads(stub->machine, &tasks);
	thread_numbers_update(machine_thread_numbers(stub->machine), processor.tid, &tasks);
	if (!find_thread(&tasks, processor.tid))
		(void)vector_insert(&tasks, 0, processor);
	return tasks;
}

/* A thread is on a core, or else is a task that waits. Both are 0 for an unknown id. */
struct thread_place {
	struct cpu *core;
	uint32_t waiting_task;
};

static struct thread_place place_of(const struct stub *stub, uint32_t id)
{
	struct thread_place place = { 0 };
	struct task_list tasks;
	const struct os_task *task;

	if (!id || id == stub_running_thread(stub))
		return (struct thread_place){ .core = stub->core };
	inspect_threads(stub->machine, &tasks);
	task = find_thread(&tasks, id);
	if (task)
		place.core = task_list_core(stub->machine, &tasks, task->control_block);
	if (task && (!place.core || place.core == stub->core))
		place = (struct thread_place){ .waiting_task = task->control_block };
	vector_free(&tasks);
	return place;
}

bool stub_saved_frame(const struct stub *stub, uint32_t id, struct frame *frame)
{
	const uint32_t task = place_of(stub, id).waiting_task;
	struct error ignored;

	*frame = (struct frame){ 0 };
	if (task)
		inspect_saved_frame(stub->machine, task, frame, &ignored);
	return task != 0;
}

/* GDB sends an id above 2^31, such as a kernel's address, as a negative number. */
bool request_thread(struct request *request, uint32_t *id)
{
	const bool is_negative = request_text(request, "-");

	if (!request_number(request, id))
		return false;
	if (is_negative)
		*id = *id == 1 ? 0 : -*id;
	return true;
}

void stub_choose(struct stub *stub, uint32_t id)
{
	const struct thread_place place = place_of(stub, id);

	stub->chosen_thread = id;
	stub->machine->cpu = place.core ? place.core : stub->core;
	machine_view_task(stub->machine, place.waiting_task);
}

/* Hg chooses the thread whose registers and memory are meant. Hc means nothing, as all run. */
enum answer stub_choose_thread(struct stub *stub, struct request *request)
{
	uint32_t id;

	if (request_text(request, "g"))
		stub_choose(stub, request_thread(request, &id) ? id : 0);
	return ANSWER_OK;
}

enum answer stub_check_thread(struct stub *stub, struct request *request)
{
	struct task_list tasks = list_threads(stub);
	uint32_t id;
	bool is_alive = !stub_has_threads(stub) ||
			(request_thread(request, &id) && find_thread(&tasks, id));

	vector_free(&tasks);
	return is_alive ? ANSWER_OK : ANSWER_ERROR;
}

enum answer stub_report_thread(struct stub *stub, struct request *request UNUSED)
{
	reply_print(&stub->reply, "QC%" PRIx32, stub_running_thread(stub));
	return ANSWER_WRITTEN;
}

enum answer stub_list_more_threads(struct stub *stub, struct request *request UNUSED)
{
	struct task_list tasks = list_threads(stub);
	size_t first = stub->threads_listed, end = min_u64(tasks.count, first + IDS_IN_REPLY);

	for (size_t i = first; i < end; i++)
		reply_print(&stub->reply, "%c%" PRIx32, i == first ? 'm' : ',',
			    thread_id(&tasks.items[i]));
	if (first >= end)
		reply_print(&stub->reply, "l");
	stub->threads_listed = end;
	vector_free(&tasks);
	return ANSWER_WRITTEN;
}

enum answer stub_list_threads(struct stub *stub, struct request *request)
{
	stub->threads_listed = 0;
	return stub_list_more_threads(stub, request);
}

static struct address_name details_of(const struct stub *stub, const struct task_list *tasks,
				      const struct os_task *task)
{
	struct address_name text = { "" };

	if (task->control_block)
		text = inspect_task_state(stub->machine, tasks, task);
	if (task->has_priority)
		name_append(&text, "%spriority %" PRId32, *text.text ? ", " : "", task->priority);
	return text;
}

enum answer stub_describe_thread(struct stub *stub, struct request *request)
{
	struct task_list tasks = list_threads(stub);
	uint32_t id;
	const struct os_task *task = request_thread(request, &id) ? find_thread(&tasks, id) : NULL;

	if (task && task->control_block) {
		struct address_name details = details_of(stub, &tasks, task), text = { "" };

		name_append(&text, "%s%s%s", task->name, *details.text ? ": " : "", details.text);
		reply_hex(&stub->reply, text.text, strlen(text.text));
	}
	vector_free(&tasks);
	return ANSWER_WRITTEN;
}

static void put_xml_text(FILE *xml, const char *text)
{
	for (; *text; text++)
		if (strchr("<>&'", *text))
			fprintf(xml, "&#%d;", *text);
		else
			fputc(*text, xml);
}

static void put_threads(FILE *xml, const struct stub *stub)
{
	struct task_list tasks = list_threads(stub);

	fputs("<?xml version='1.0'?><threads>", xml);
	for (const struct os_task *at = tasks.items; at < vector_end(&tasks); at++) {
		fprintf(xml, "<thread id='%" PRIx32 "' name='", thread_id(at));
		put_xml_text(xml, at->control_block ? at->name : "no task");
		fputs("'>", xml);
		put_xml_text(xml, details_of(stub, &tasks, at).text);
		fputs("</thread>", xml);
	}
	fputs("</threads>", xml);
	vector_free(&tasks);
}

enum answer stub_read_threads(struct stub *stub, struct request *request)
{
	struct bytes text = { 0 };
	uint32_t offset, size;
	FILE *xml;
	bool written;

	if (!stub_has_threads(stub))
		return ANSWER_WRITTEN;
	if (!request_range(request, &offset, &size) || !(xml = bytes_stream_open(&text)))
		return ANSWER_ERROR;
	put_threads(xml, stub);
	written = bytes_stream_close(xml, &text);
	if (written)
		reply_part(&stub->reply, text.data, text.size, offset, size);
	bytes_free(&text);
	return written ? ANSWER_WRITTEN : ANSWER_ERROR;
}
