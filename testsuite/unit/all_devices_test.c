/* What must hold of every type in device_types. DEVICE_SEEDS=N lengthens the run. */
#include "testsuite/unit/harness.h"

#include <unistd.h>

#include "mem/tracking.h"
#include "support/base/snapshot.h"
#include "support/host/channel/interposer.h"
#include "testsuite/unit/device_traffic.h"

enum { STEPS = 600, DISK_BYTES = 1 << 20 };

static const char *keys_for(const struct device_type *type)
{
	static const char *const keys[][2] = {
		{ "uart", "16550 = 1 channel = file:/dev/null,/dev/null" },
		{ "ethernet", "rxfile = /dev/null txfile = /dev/null" },
		{ "gpio", "channel = file:/dev/null,/dev/null" },
		{ "kbd", "rxfile = /dev/null" },
		{ "vga", "display = none refresh_rate = 9000" },
		{ "fb", "display = none refresh_rate = 9000" },
		{ "cfi_flash", "program_delay = 20 erase_delay = 300" },
		{ "generic", "size = 64" },
		{ "litex_uart", "baud = 5000000 channel = file:/dev/null,/dev/null" },
		{ "litex_timer", "csr_width = 8" },
		{ "liteeth", "buffer = 0x100 rxfile = /dev/null txfile = /dev/null" },
		{ "virtio_net", "rtx_type = none" },
		{ "virtio_9p", "folder = . read_only = 1" },
		{ "registers", "size = 4K" },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
		if (strcmp(keys[i][0], type->section.name) == 0)
			return keys[i][1];
	return "";
}

/* A disk image is removed as soon as it is open. */
static struct device_bench *open_device(const struct device_type *type)
{
	const bool is_ata = strcmp(type->section.name, "ata") == 0;
	char path[] = "/tmp/orrery-disk-XXXXXX";
	char keys[400];
	struct device_bench *bench;
	int disk;

	if (strcmp(type->section.name, "plugin") == 0) {
		snprintf(keys, sizeof(keys), "library = \"%s/obj/crc_device.so\"",
			 getenv("BUILD") ? getenv("BUILD") : ".");
		return bench_open(type, keys);
	}
	if (!is_ata && strcmp(type->section.name, "virtio_blk") != 0)
		return bench_open(type, keys_for(type));
	disk = mkstemp(path);
	assert_true(disk >= 0 && ftruncate(disk, DISK_BYTES) == 0);
	snprintf(keys, sizeof(keys), "%s file = %s", is_ata ? "dev_id = 3" : "", path);
	bench = bench_open(type, keys);
	close(disk);
	unlink(path);
	return bench;
}

static struct device_bench *open_and_exercise(const struct device_type *type, struct seeded *random)
{
	struct device_bench *bench = open_device(type);

	for (uint32_t at = 0; at < BENCH_RAM_BYTES; at += 4)
		bus_poke(&bench->bus, at, WIDTH_32,
			 seeded_word(random) >> (at % 8 ? 12 : 0) & (at < 0x4000 ? ~0xfc0U : ~0U));
	run_traffic(bench, random, seeded_below(random, STEPS));
	return bench;
}

static void copy_surroundings(struct device_bench *to, const struct device_bench *from)
{
	static uint8_t disk[DISK_BYTES];

	for (uint64_t page = NO_PAGE; next_memory_page(&from->bus, &page);)
		restore_page(&to->bus, (uint32_t)page, from->bus.memory + page);
	if (from->disks.first) {
		assert_true(disk_read(from->disks.first, 0, disk, DISK_BYTES));
		disk_restore(to->disks.first, 0, disk, DISK_BYTES);
	}
	if (from->device->channel) {
		const struct channel_state state = channel_state(from->device->channel);

		channel_set_state(to->device->channel, &state);
	}
	to->clock.now = from->clock.now;
	to->device->irq.raised = from->device->irq.raised;
}

static void pass_through(struct snapshot snapshot, struct device *device)
{
	snapshot_part(&snapshot, "device");
	device_snapshot(device, &snapshot);
	if (!snapshot_finish(&snapshot))
		fail_msg("%s: %s", device->type->section.name, snapshot.problem.message);
	if (snapshot.loading && device->type->restored)
		device->type->restored(device);
}

static void restored_device_behaves_alike(const struct device_type *type, uint64_t seed)
{
	struct seeded random = { seed };
	struct device_bench *first = open_and_exercise(type, &random);
	struct device_bench *second = open_device(type);
	struct seeded same = random;
	struct bytes saved = { 0 };

	pass_through(snapshot_saving(&saved, &first->clock), first->device);
	copy_surroundings(second, first);
	pass_through(snapshot_loading(cursor_over(&saved), &second->clock), second->device);
	if (run_traffic(first, &random, STEPS) != run_traffic(second, &same, STEPS) ||
	    memcmp(first->bus.memory, second->bus.memory, first->bus.span) != 0)
		fail_msg("%s, seed %u: the snapshot lacks something", type->section.name,
			 (unsigned)seed);
	bytes_free(&saved);
	bench_close(first);
	bench_close(second);
}

static void scramble(struct device *device, const struct field *field, struct seeded *random)
{
	for (size_t i = 0; field->kind == FIELD_NUMBERS && i < field->count; i++) {
		uint64_t value = seeded_bits(random) >> seeded_below(random, 64);
		const union {
			uint8_t byte;
			uint16_t half;
			uint32_t word;
		} cut[] = { { .byte = (uint8_t)min_u64(value, field->most) },
			    { .half = (uint16_t)min_u64(value, field->most) },
			    { .word = (uint32_t)min_u64(value, field->most) } };

		value = min_u64(value, field->most);
		memcpy((char *)device + field->offset + i * field->width,
		       field->width == sizeof(value) ? (const void *)&value
						     : &cut[field->width / 2],
		       field->width);
	}
}

/* The sanitizers are the judges of safety; a hang ends in the alarm. */
static void any_state_is_safe(const struct device_type *type, uint64_t seed)
{
	struct seeded random = { ~seed };
	struct device_bench *bench = open_and_exercise(type, &random);
	struct device *device = bench->device;

	for (const struct field *field = type->saved; field->name; field++)
		if (seeded_one_in(&random, 2))
			scramble(device, field, &random);
	for (const struct field *field = type->retained; field && field->name; field++)
		scramble(device, field, &random);
	if (type->restored)
		type->restored(device);
	run_traffic(bench, &random, STEPS);
	if (type->drain)
		type->drain(device);
	bench_close(bench);
}

static void peek_foretells_read(const struct device_type *type, uint64_t seed)
{
	struct seeded random = { seed };
	struct device_bench *bench = open_and_exercise(type, &random);
	enum width width = 1U << log2_u64(type->widths);

	for (const struct device_register *at = bench->device->registers; at->name; at++) {
		uint32_t peeked = type->peek ? type->peek(bench->device, at->offset, width)
					     : type->read(bench->device, at->offset, width);

		assert_int_equal(type->read(bench->device, at->offset, width), peeked);
	}
	bench_close(bench);
}

static void for_all(void (*test)(const struct device_type *type, uint64_t seed), uint32_t seeds)
{
	for (const struct device_type *const *type = device_types; *type; type++) {
		for (uint64_t seed = 1; seed <= seeded_setting("DEVICE_SEEDS", seeds); seed++) {
			alarm(100);
			test(*type, seed);
		}
	}
	alarm(0);
}

static void snapshot_lists_are_complete(void **state)
{
	(void)state;
	for_all(restored_device_behaves_alike, 10);
}

static void random_traffic_is_safe_from_any_state(void **state)
{
	(void)state;
	for_all(any_state_is_safe, 10);
}

static void peeks_agree_with_reads(void **state)
{
	(void)state;
	for_all(peek_foretells_read, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(snapshot_lists_are_complete),
		cmocka_unit_test(random_traffic_is_safe_from_any_state),
		cmocka_unit_test(peeks_agree_with_reads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
