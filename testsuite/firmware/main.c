/*
 * A vibration monitor. Frames pass from the sampler to the analyser, and its findings to the
 * reporter. What is computed and printed does not depend on when the tasks are switched.
 */
#include "heap.h"
#include "kernel.h"
#include "monitor.h"
#include "uart.h"

enum { FRAMES = 48, FRAMES_PER_REPORT = 12 };

static struct task sampler, analyser, reporter, console;
static uint32_t sampler_stack[128], analyser_stack[256], reporter_stack[160], console_stack[160];
static struct queue frames, findings;
static volatile bool finished;

static void run_sampler(void)
{
	for (uint32_t sequence = 0; sequence < FRAMES; sequence++) {
		struct frame *frame = malloc(sizeof *frame);

		if (!frame)
			panic("no memory for frame", sequence);
		frame->sequence = sequence;
		sensor_read(frame);
		queue_put(&frames, frame);
	}
}

static void run_analyser(void)
{
	for (;;) {
		uint32_t levels[BINS];
		struct frame *frame = queue_take(&frames);
		struct finding *finding = malloc(sizeof *finding);

		if (!finding)
			panic("no memory for finding", frame->sequence);
		finding->sequence = frame->sequence;
		spectrum_compute(frame, levels);
		free(frame);
		trend_update(levels, finding);
		journal_append(finding);
		queue_put(&findings, finding);
	}
}

static void print_finding(const struct finding *finding)
{
	print("frame ");
	print_number(finding->sequence, 10);
	print(": bin ");
	print_number(finding->bin, 10);
	print(" rose by ");
	print_number(finding->level, 10);
	print("\n");
}

static void run_reporter(void)
{
	for (int i = 0; i < FRAMES; i++) {
		struct finding *finding = queue_take(&findings);

		if (finding->sequence % FRAMES_PER_REPORT == 0)
			print_finding(finding);
		free(finding);
	}
	print("checksum ");
	print_number(journal_checksum(), 16);
	print("\n");
	uart_flush();
	finished = true;
}

static void run_console(void)
{
	for (;;) {
		switch (uart_read()) {
		case 'h':
			print_number(heap_available(), 10);
			print(" bytes free\n");
			break;
		case 'j':
			journal_print();
			break;
		case 't':
			print_tasks();
			break;
		case '?':
			print("h: heap, j: journal, t: tasks\n");
			break;
		default:
			break;
		}
	}
}

int main(void)
{
	heap_init();
	uart_init();
	journal_init();
	task_create(&console, "console", run_console, console_stack, sizeof console_stack);
	task_create(&reporter, "reporter", run_reporter, reporter_stack, sizeof reporter_stack);
	task_create(&analyser, "analyser", run_analyser, analyser_stack, sizeof analyser_stack);
	task_create(&sampler, "sampler", run_sampler, sampler_stack, sizeof sampler_stack);
	kernel_run(&finished);
	return 0;
}
