#include "testsuite/unit/harness.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "testsuite/unit/device_bench.h"

enum { DEVICE_BASE = 0x100000 };

static void on_line_changed(void *self, uint32_t line, bool raised)
{
	struct device_bench *bench = self;

	(void)line;
	bench->line = raised;
}

static bool line_is_unmasked(const void *self, uint32_t line)
{
	(void)line;
	return ((const struct device_bench *)self)->line_is_unmasked;
}

static void configure(struct device_bench *bench, const struct device_type *type, const char *keys)
{
	struct error err;
	char text[512];

	snprintf(text, sizeof(text), "section %s baseaddr = %d %s end", type->section.name,
		 DEVICE_BASE, keys);
	bench->config.reporter = warnings_reporter(&bench->warnings);
	assert_true(config_define(&bench->config, &type->section, &err));
	assert_true(config_parse(&bench->config, text, "t.cfg", &err));
}

static void connect_device(struct device_bench *bench, const struct device_type *type)
{
	const struct region ram = {
		.name = "RAM", .origin = "", .size = BENCH_RAM_BYTES, .chip_select.wired = true
	};
	struct error err;

	bench->pic = (struct irq_sink){ .set_input = on_line_changed,
					.is_unmasked = line_is_unmasked,
					.self = bench };
	bench->wiring = (struct device_wiring){
		.bus = &bench->bus,
		.clock = &bench->clock,
		.disks = &bench->disks,
		.files = &bench->files,
		.clock_period_ps = 10000,
		.console = { .input = bench->to_guest[0], .output = &bench->output },
		.reporter = bench->config.reporter,
		.pic = &bench->pic,
	};
	bench->device = device_create(type, bench->config.first, &bench->wiring, &err);
	assert_non_null(bench->device);
	assert_true(bus_attach(&bench->bus, &ram, &err) && bus_open(&bench->bus, &err));
	assert_true(!type->load || type->load(bench->device, &err));
	assert_true(!type->open || type->open(bench->device, bench->config.first, &err));
}

struct device_bench *bench_open(const struct device_type *type, const char *keys)
{
	struct device_bench *bench = calloc(1, sizeof(*bench));

	if (!bench)
		abort();
	assert_int_equal(pipe2(bench->to_guest, O_NONBLOCK), 0);
	assert_int_equal(pipe2(bench->from_guest, O_NONBLOCK), 0);
	bench->output.fd = bench->from_guest[1];
	clock_init(&bench->clock);
	configure(bench, type, keys);
	connect_device(bench, type);
	return bench;
}

void bench_close(struct device_bench *bench)
{
	device_destroy(bench->device);
	disks_close(&bench->disks);
	file_set_close(&bench->files);
	bus_close(&bench->bus);
	config_free(&bench->config);
	for (int i = 0; i < 2; i++) {
		close(bench->to_guest[i]);
		close(bench->from_guest[i]);
	}
	free(bench);
}

uint32_t bench_read(struct device_bench *bench, uint32_t offset)
{
	uint32_t value = 0;

	assert_true(
		bus_read(&bench->bus, DEVICE_BASE + offset, bench->device->type->widths, &value));
	return value;
}

void bench_write(struct device_bench *bench, uint32_t offset, uint32_t value)
{
	assert_true(
		bus_write(&bench->bus, DEVICE_BASE + offset, bench->device->type->widths, value));
}

void bench_wait(struct device_bench *bench, uint64_t cycles)
{
	uint64_t end = bench->clock.now + cycles;

	while (bench->clock.now < end) {
		bench->clock.now = min_u64(bench->clock.deadline, end);
		clock_fire_due(&bench->clock);
	}
}

void bench_type(struct device_bench *bench, const char *text)
{
	assert_int_equal(write(bench->to_guest[1], text, strlen(text)), strlen(text));
	channel_retry(bench->device->channel);
	bench->device->type->take_input(bench->device);
}

void bench_expect(struct device_bench *bench, const char *text)
{
	char seen[256];
	struct error err;
	ssize_t size;

	assert_true(output_flush(&bench->output, &err));
	size = read(bench->from_guest[0], seen, sizeof(seen) - 1);
	seen[size < 0 ? 0 : size] = '\0';
	assert_string_equal(seen, text);
}
