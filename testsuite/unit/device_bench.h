/* One device on a bus with 1 MiB of RAM, and pipes in place of the console. */
#ifndef TESTSUITE_UNIT_DEVICE_BENCH_H
#define TESTSUITE_UNIT_DEVICE_BENCH_H

#include "peripheral/device.h"
#include "testsuite/unit/warnings.h"

enum { BENCH_RAM_BYTES = 1 << 20 };

struct device_bench {
	struct config config;
	struct warnings warnings;
	struct clock clock;
	struct bus bus;
	struct disk_set disks;
	struct file_set files;
	struct device *device;
	struct device_wiring wiring;
	struct irq_sink pic;
	bool line, line_is_unmasked;
	int to_guest[2], from_guest[2];
	struct output output;
};

/* `keys` is the inside of the device's section. The clock's period is 10 ns. */
struct device_bench *bench_open(const struct device_type *type, const char *keys);
void bench_close(struct device_bench *bench);

uint32_t bench_read(struct device_bench *bench, uint32_t offset);
void bench_write(struct device_bench *bench, uint32_t offset, uint32_t value);
void bench_wait(struct device_bench *bench, uint64_t cycles);

/* Types on the console; checks what has appeared on it since the last call. */
void bench_type(struct device_bench *bench, const char *text);
void bench_expect(struct device_bench *bench, const char *text);

#endif
