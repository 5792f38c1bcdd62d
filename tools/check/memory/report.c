#include "tools/check/memory/report.h"

#include <stdarg.h>
#include <stdio.h>

#include "tools/machine/inspect/memory.h"

/* Bounds the memory that a suppressed sweep over an array takes. */
enum { MAX_SUPPRESSED_KEYS = 1 << 16 };

/* The arguments and results of a job for the engine's thread. */
struct request {
	const struct checker *checker;
	const struct finding *finding;
	uint32_t address;
	struct error text;
	bool was_reported;
	struct address_name name;
	struct insn insn;
};

static struct request ask_engine(struct checker *checker, worker_job *job, struct request request)
{
	request.checker = checker;
	trace_queue_on_engine(&checker->queue, job, &request);
	return request;
}

static void make_finding(void *item)
{
	struct request *request = item;

	request->was_reported = findings_report_from(request->checker->findings, request->finding,
						     request->checker->cycle);
}

bool report_finding(struct checker *checker, const struct finding *finding)
{
	return ask_engine(checker, make_finding, (struct request){ .finding = finding })
		.was_reported;
}

static void print_note(void *item)
{
	const struct request *request = item;

	findings_print_note(request->checker->findings, request->finding);
}

void report_note(struct checker *checker, const struct finding *finding)
{
	ask_engine(checker, print_note, (struct request){ .finding = finding });
}

static void print_warning(void *item)
{
	const struct request *request = item;

	report_warning(&request->checker->machine->setup.config->reporter, "%s",
		       request->text.message);
}

void report_warn(struct checker *checker, struct error text)
{
	ask_engine(checker, print_warning, (struct request){ .text = text });
}

static void find_name(void *item)
{
	struct request *request = item;

	request->name = inspect_name(request->checker->machine, SPACE_DATA, request->address);
}

struct address_name report_name_of(struct checker *checker, uint32_t address)
{
	return ask_engine(checker, find_name, (struct request){ .address = address }).name;
}

static void read_insn(void *item)
{
	struct request *request = item;

	request->insn = inspect_insn(request->checker->machine, request->address);
}

struct insn report_insn_at(struct checker *checker, uint32_t pc)
{
	return ask_engine(checker, read_insn, (struct request){ .address = pc }).insn;
}

static struct finding_key key_of(const struct checker *checker, enum finding_kind kind, uint32_t pc,
				 uint32_t address)
{
	return (struct finding_key){ kind, pc, checker->model.flow->top->pc, address };
}

static void remember(struct checker *checker, struct intern_table *table, struct finding_key key)
{
	checker->out_of_memory |= intern(table, &key, sizeof(key)) == INTERN_FAILED;
}

static bool is_among(const struct intern_table *table, struct finding_key key)
{
	return intern_find(table, &key, sizeof(key)) != INTERN_FAILED;
}

bool report_has_key(const struct checker *checker, struct finding_key key)
{
	return is_among(&checker->reported_keys, key);
}

void report_add_key(struct checker *checker, struct finding_key key)
{
	remember(checker, &checker->reported_keys, key);
}

bool report_was_made(const struct checker *checker, enum finding_kind kind, uint32_t pc,
		     uint32_t address)
{
	return is_among(&checker->reported_keys, key_of(checker, kind, pc, 0)) ||
	       is_among(&checker->suppressed_keys, key_of(checker, kind, pc, address));
}

bool report_begin(struct checker *checker, struct check_report *report, enum finding_kind kind,
		  uint32_t pc, uint32_t address)
{
	if (report_was_made(checker, kind, pc, address))
		return false;
	if (!(checker->wanted & FINDING_BIT(kind))) {
		remember(checker, &checker->reported_keys, key_of(checker, kind, pc, 0));
		return false;
	}
	*report = (struct check_report){ .finding.kind = kind,
					 .pc = pc,
					 .address = address,
					 .object = report_name_of(checker, address) };
	return true;
}

void report_name_object(struct check_report *report, const char *format, ...)
{
	struct address_name name;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(name.text, sizeof(name.text), format, arguments);
	va_end(arguments);
	report->object = name;
}

bool report_send(struct checker *checker, struct check_report *report, const char *format, ...)
{
	struct finding finding = report->finding;
	struct address_name task = stacks_task_name(checker);
	struct error what;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(what.message, sizeof(what.message), format, arguments);
	va_end(arguments);
	finding.what = what.message;
	finding.object = report->object.text[0] ? report->object.text : NULL;
	finding.task = task.text[0] ? task.text : NULL;
	finding.where.depth =
		stacks_backtrace(checker, report->pc, finding.where.pcs, BACKTRACE_DEPTH);
	if (report_finding(checker, &finding)) {
		remember(checker, &checker->reported_keys,
			 key_of(checker, finding.kind, report->pc, 0));
		return true;
	}
	if (checker->suppressed_keys.count == MAX_SUPPRESSED_KEYS)
		intern_clear(&checker->suppressed_keys);
	remember(checker, &checker->suppressed_keys,
		 key_of(checker, finding.kind, report->pc, report->address));
	return false;
}

const char *region_name_at(const struct checker *checker, uint32_t physical_address)
{
	const struct region *region = bus_find(checker->shadow.bus, physical_address);

	return region ? region->name : "unmapped";
}
