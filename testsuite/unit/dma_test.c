/* The DMA controller's registers as in its RTL. drivers/dma.c is a driver written for or1ksim. */
#include "testsuite/unit/harness.h"

#include "testsuite/unit/device_bench.h"

enum { INT_MSK_A = 4, INT_SRC_A = 0xc, NEXT_CHANNEL = 0x20 };
enum { CSR = 0x20, SZ = 0x24, A0 = 0x28, AM0 = 0x2c, A1 = 0x30, DESC = 0x38 };
enum { ENABLE = 1, STEP = 0x18, COPY = ENABLE | STEP, RESTART = 0x40, LIST = 0x80 };
enum { WRITE_BACK = 0x100, BUSY = 0x400, DONE = 0x800, ERROR = 0x1000, ON_DONE = 1 << 18 };
enum { ERROR_FLAG = 1 << 20, DONE_FLAG = 1 << 21, CHUNK_FLAG = 1 << 22, ENDLESS = 0x8000 };
enum { FROM = 0x1000, TO = 0x8000 };

static int open_dma(void **state)
{
	*state = bench_open(device_type_named("dma"), "");
	return 0;
}

static int close_dma(void **state)
{
	bench_close(*state);
	return 0;
}

static void start(struct device_bench *dma, uint32_t size, uint32_t csr)
{
	bench_write(dma, SZ, size);
	bench_write(dma, A0, FROM);
	bench_write(dma, A1, TO);
	bench_write(dma, CSR, csr);
}

static void registers_advance_with_each_chunk(void **state)
{
	struct device_bench *dma = *state;

	assert_int_equal(bench_read(dma, AM0), 0xfffffff0);
	start(dma, 16 << 16 | 40, COPY);
	bench_wait(dma, 15);
	assert_int_equal(bench_read(dma, CSR), COPY | BUSY);
	assert_int_equal(bench_read(dma, A0), FROM);
	bench_wait(dma, 1);
	assert_int_equal(bench_read(dma, CSR), COPY | BUSY | CHUNK_FLAG);
	assert_int_equal(bench_read(dma, SZ), 16 << 16 | 24);
	bench_wait(dma, 24);
	assert_int_equal(bench_read(dma, CSR), STEP | DONE | DONE_FLAG | CHUNK_FLAG);
	bench_write(dma, SZ, 2);
	bench_write(dma, CSR, COPY);
	bench_wait(dma, 2);
	assert_int_equal(bench_read(dma, A0), FROM + 4 * 42);
	assert_int_equal(bench_read(dma, A1), TO + 4 * 42);
}

static void only_reading_the_channel_acknowledges(void **state)
{
	struct device_bench *dma = *state;

	start(dma, 1, COPY | ON_DONE);
	bench_wait(dma, 1);
	assert_int_equal(bench_read(dma, INT_SRC_A), 0);
	bench_write(dma, INT_MSK_A, 1);
	for (int i = 0; i < 2 * READS_OF_A_POLL; i++)
		assert_int_equal(bench_read(dma, INT_SRC_A), 1);
	assert_true(dma->line);
	bench_read(dma, CSR);
	assert_false(dma->line);
	assert_int_equal(bench_read(dma, INT_SRC_A), 0);
}

static void on_or1ksim_either_read_acknowledges_and_a_start_reloads(void **state)
{
	struct device_bench *dma = *state;

	dma->wiring.core = CORE_OR1KSIM;
	bench_write(dma, INT_MSK_A, 1);
	start(dma, 4, COPY | ON_DONE);
	bench_wait(dma, 4);
	assert_int_equal(bench_read(dma, INT_SRC_A), 1);
	assert_false(dma->line);
	for (int i = 1; i < READS_OF_A_POLL; i++)
		assert_int_equal(bench_read(dma, INT_SRC_A), 1);
	assert_int_equal(bench_read(dma, INT_SRC_A), 0);
	bench_write(dma, CSR, COPY | ON_DONE);
	bench_wait(dma, 3);
	assert_false(dma->line);
	bench_wait(dma, 1);
	assert_true(dma->line);
	assert_int_equal(bench_read(dma, A0), FROM + 16);
	bench_read(dma, CSR);
	assert_false(dma->line);
	dma->line_is_unmasked = true;
	bench_write(dma, CSR, COPY | ON_DONE);
	bench_wait(dma, 4);
	assert_int_equal(bench_read(dma, INT_SRC_A), 1);
	assert_int_equal(bench_read(dma, INT_SRC_A), 0);
}

static void a_descriptor_is_loaded_into_the_registers(void **state)
{
	static const uint32_t descriptor[] = { 3 << 19 | 8, FROM, TO, 0x200 };
	struct device_bench *dma = *state;

	for (size_t i = 0; i < ARRAY_LENGTH(descriptor); i++)
		store_be32(dma->bus.memory + 0x100 + 4 * i, descriptor[i]);
	bench_write(dma, DESC, 0x104);
	bench_write(dma, CSR, ENABLE | LIST | WRITE_BACK);
	bench_wait(dma, 4);
	assert_int_equal(bench_read(dma, CSR), ENABLE | LIST | WRITE_BACK | BUSY | 0x10);
	assert_int_equal(bench_read(dma, SZ), 8);
	assert_int_equal(bench_read(dma, DESC), 0x201);
	bench_wait(dma, 8);
	assert_int_equal(bench_read(dma, DESC), 0x200);
	assert_int_equal(load_be32(dma->bus.memory + 0x100), descriptor[0]);
}

static void restarting_and_endless_channels_are_never_done(void **state)
{
	struct device_bench *dma = *state;

	start(dma, 8, COPY | RESTART);
	bench_wait(dma, 80);
	assert_int_equal(bench_read(dma, CSR), COPY | RESTART | BUSY | CHUNK_FLAG);
	assert_int_equal(bench_read(dma, A0), FROM);
	bench_write(dma, CSR, 0);
	assert_int_equal(bench_read(dma, CSR), DONE);
	start(dma, ENDLESS | 8, COPY);
	bench_wait(dma, 80);
	assert_int_equal(bench_read(dma, CSR), COPY | BUSY);
}

static void a_channel_keeps_the_engine_for_its_chunk(void **state)
{
	struct device_bench *dma = *state;

	start(dma, 64, COPY);
	bench_write(dma, NEXT_CHANNEL + SZ, 8);
	bench_write(dma, NEXT_CHANNEL + CSR, ENABLE);
	bench_wait(dma, 63);
	assert_int_equal(bench_read(dma, NEXT_CHANNEL + CSR), ENABLE);
	bench_wait(dma, 1);
	assert_int_equal(bench_read(dma, NEXT_CHANNEL + CSR), ENABLE | BUSY);
}

static void an_error_holds_the_channel_until_it_is_read(void **state)
{
	struct device_bench *dma = *state;

	bench_write(dma, SZ, 100);
	bench_write(dma, A0, 0x70000000);
	bench_write(dma, CSR, COPY);
	bench_wait(dma, 1000);
	assert_int_equal(dma->clock.deadline, NEVER);
	assert_int_equal(bench_read(dma, CSR), COPY | ERROR | ERROR_FLAG);
	assert_int_equal(bench_read(dma, CSR), COPY | BUSY);
}

#define dma_test(test) cmocka_unit_test_setup_teardown(test, open_dma, close_dma)

int main(void)
{
	const struct CMUnitTest tests[] = {
		dma_test(registers_advance_with_each_chunk),
		dma_test(only_reading_the_channel_acknowledges),
		dma_test(on_or1ksim_either_read_acknowledges_and_a_start_reloads),
		dma_test(a_descriptor_is_loaded_into_the_registers),
		dma_test(restarting_and_endless_channels_are_never_done),
		dma_test(a_channel_keeps_the_engine_for_its_chunk),
		dma_test(an_error_holds_the_channel_until_it_is_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
