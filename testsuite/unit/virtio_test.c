/* The virtio devices under a driver that is right, and under one that is hostile. */
#include "testsuite/unit/harness.h"

#include <byteswap.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "peripheral/host/share/protocol.h"
#include "testsuite/unit/device_traffic.h"

enum { QUEUE_SEL = 0x30, QUEUE_NUM = 0x38, QUEUE_READY = 0x44, QUEUE_NOTIFY = 0x50 };
enum { INTERRUPT_STATUS = 0x60, INTERRUPT_ACK = 0x64, STATUS = 0x70, CONFIG = 0x100 };
enum { QUEUE_DESC = 0x80, QUEUE_DRIVER = 0x90, QUEUE_DEVICE = 0xa0, NEEDS_RESET = 0x40 };
enum { NEXT = 1, WRITABLE = 2, INDIRECT = 4, QUEUE_SIZE = 8 };

/* Where things lie in RAM. The second queue's rings are RINGS further on. */
enum { TABLE = 0x1000, AVAILABLE = 0x1200, USED = 0x1400, RINGS = 0x1000 };
enum { REQUEST = 0x10000, REPLY = 0x40000, REPLY_ROOM = 0x1000 };

static char scratch[] = "/tmp/orrery-virtio-XXXXXX";

static void put(struct device_bench *bench, uint32_t offset, uint32_t value)
{
	bus_write(&bench->bus, bench->device->region->base + offset, WIDTH_32, bswap_32(value));
}

static uint32_t get(struct device_bench *bench, uint32_t offset)
{
	uint32_t value = 0;

	bus_read(&bench->bus, bench->device->region->base + offset, WIDTH_32, &value);
	return bswap_32(value);
}

static void start_driver(struct device_bench *bench)
{
	put(bench, STATUS, 0);
	memset(bench->bus.memory + TABLE, 0, (size_t)2 * RINGS);
	for (uint32_t queue = 0; queue < 2; queue++) {
		put(bench, QUEUE_SEL, queue);
		put(bench, QUEUE_NUM, QUEUE_SIZE);
		put(bench, QUEUE_DESC, TABLE + queue * RINGS);
		put(bench, QUEUE_DRIVER, AVAILABLE + queue * RINGS);
		put(bench, QUEUE_DEVICE, USED + queue * RINGS);
		put(bench, QUEUE_READY, 1);
	}
	put(bench, STATUS, 0xf);
}

static struct device_bench *open_driven(const char *section, const char *keys)
{
	struct device_bench *bench = bench_open(device_type_named(section), keys);

	start_driver(bench);
	return bench;
}

static void describe(struct device_bench *bench, uint32_t at, uint64_t address, uint32_t size,
		     uint32_t flags, uint32_t next)
{
	store_le64(bench->bus.memory + at, address);
	store_le32(bench->bus.memory + at + 8, size);
	store_le32(bench->bus.memory + at + 12, flags | next << 16);
}

/* Offers the chain at descriptor 0. Returns how many bytes the device wrote, or -1 if it kept it.
 */
static int64_t offer(struct device_bench *bench, uint32_t queue)
{
	uint8_t *available = bench->bus.memory + AVAILABLE + (size_t)queue * RINGS;
	const uint8_t *used = bench->bus.memory + USED + (size_t)queue * RINGS;
	const uint32_t index = load_le32(available) >> 16;

	store_le32(available, (index + 1) << 16);
	put(bench, QUEUE_NOTIFY, queue);
	bench_wait(bench, 100000);
	return load_le32(used) == load_le32(available)
		       ? (int64_t)load_le32(used + 8 + (size_t)8 * (index % QUEUE_SIZE))
		       : -1;
}

/* Each direction is split in two, at a place that no field ends at. */
static int64_t exchange(struct device_bench *bench, const void *request, uint32_t size,
			uint32_t room)
{
	memcpy(bench->bus.memory + REQUEST, request, size);
	describe(bench, TABLE, REQUEST, 3, NEXT, 1);
	describe(bench, TABLE + 16, REQUEST + 3, size - 3, NEXT, 2);
	describe(bench, TABLE + 32, REPLY, room / 3, NEXT | WRITABLE, 3);
	describe(bench, TABLE + 48, REPLY + room / 3, room - room / 3, WRITABLE, 0);
	return offer(bench, 0);
}

static void write_file(const char *path, const char *text, off_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	assert_true(!size || ftruncate(fd, size) == 0);
	close(fd);
}

static void assert_file_begins(const char *path, off_t offset, const char *text)
{
	char found[64] = "";
	int fd = open(path, O_RDONLY);

	assert_true(pread(fd, found, sizeof(found) - 1, offset) >= 0);
	assert_string_equal(found, text);
	close(fd);
}

static uint8_t ask_disk(struct device_bench *bench, uint8_t type, uint64_t sector, uint32_t size)
{
	uint8_t request[16 + 1024] = { type, [16] = 'n', 'e', 'w' };
	const uint32_t room = type == 1 ? 1 : size + 1;

	store_le64(request + 8, sector);
	assert_int_equal(exchange(bench, request, 16 + (type == 1 ? size : 0), room), room);
	return bench->bus.memory[REPLY + room - 1];
}

static void disk_reads_and_writes_within_its_image(void **state)
{
	struct device_bench *bench;

	(void)state;
	write_file("disk", "old", 2000);
	bench = open_driven("virtio_blk", "file = disk");
	assert_int_equal(get(bench, CONFIG), 4);
	assert_int_equal(ask_disk(bench, 0, 0, 1024), 0);
	assert_string_equal(bench->bus.memory + REPLY, "old");
	assert_true(bench->line);
	put(bench, INTERRUPT_ACK, 1);
	assert_false(bench->line);
	assert_int_equal(ask_disk(bench, 1, 3, 512), 0);
	assert_file_begins("disk", 1536, "new");
	assert_int_equal(ask_disk(bench, 1, 3, 1024), 1);
	assert_int_equal(ask_disk(bench, 1, 1ULL << 55, 512), 1);
	assert_int_equal(ask_disk(bench, 0, 0, 100), 1);
	assert_int_equal(ask_disk(bench, 11, 0, 0), 2);
	assert_int_equal(bench->clock.deadline, NEVER);
	bench_close(bench);
	bench = open_driven("virtio_blk", "file = disk read_only = 1");
	assert_int_equal(ask_disk(bench, 1, 0, 512), 1);
	assert_file_begins("disk", 0, "old");
	bench_close(bench);
}

static void frames_wait_for_a_buffer(void **state)
{
	struct device_bench *bench = open_driven("virtio_net", "rxfile = /dev/null txfile = sent");
	const struct {
		uint32_t size;
		char text[4];
	} frame = { 4, "abc" };
	struct error err;

	(void)state;
	assert_true(file_set_begin(&bench->files, &err) &&
		    channel_start(bench->device->channel, &err));
	assert_int_equal(get(bench, CONFIG), 0x12005452);
	channel_inject(bench->device->channel, &frame, sizeof(frame));
	bench->device->type->take_input(bench->device);
	bench_wait(bench, 1000);
	assert_int_equal(bench->clock.deadline, NEVER);
	describe(bench, TABLE, REPLY, 100, WRITABLE, 0);
	assert_int_equal(offer(bench, 0), 16);
	assert_memory_equal(bench->bus.memory + REPLY + 10, "\1\0abc", 6);
	assert_int_equal(offer(bench, 0), -1);
	assert_int_equal(bench->clock.deadline, NEVER);
	describe(bench, TABLE + RINGS, REPLY, 16, 0, 0);
	assert_int_equal(offer(bench, 1), 0);
	assert_true(channel_flush(bench->device->channel, &err));
	assert_file_begins("sent", 4, "abc");
	bench_close(bench);
}

static uint64_t first_entropy(const char *keys)
{
	struct device_bench *bench = open_driven("virtio_rng", keys);
	uint64_t word;

	describe(bench, TABLE, TABLE + 64, 16, INDIRECT, 0);
	describe(bench, TABLE + 64, REPLY, 13, WRITABLE, 0);
	assert_int_equal(offer(bench, 0), 13);
	word = load_le64(bench->bus.memory + REPLY);
	assert_int_equal(offer(bench, 0), 13);
	assert_int_not_equal(load_le64(bench->bus.memory + REPLY), word);
	bench_close(bench);
	return word;
}

static void entropy_follows_its_seed(void **state)
{
	(void)state;
	assert_int_equal(first_entropy("seed = 0"), 0xe220a8397b1dcdaf);
	assert_int_not_equal(first_entropy("seed = 2"), first_entropy(""));
}

static void bad_chain_stops_device_until_reset(void **state)
{
	static const struct {
		uint64_t address;
		uint32_t size, flags, next;
	} faults[] = {
		{ REPLY, 1, WRITABLE | NEXT, 0 },	 { REPLY, 1, WRITABLE | NEXT, QUEUE_SIZE },
		{ REPLY, 1, WRITABLE | NEXT, 1 }, /* which is readable */
		{ BENCH_RAM_BYTES - 1, 2, WRITABLE, 0 }, { 1ULL << 32, 1, WRITABLE, 0 },
		{ REPLY, UINT32_MAX, WRITABLE, 0 },	 { TABLE, 16, INDIRECT, 0 },
		{ UINT64_MAX, 16, INDIRECT, 0 },	 { REPLY, 0, INDIRECT, 0 },
	};
	struct device_bench *bench = open_driven("virtio_rng", "");

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(faults); i++) {
		describe(bench, TABLE, faults[i].address, faults[i].size, faults[i].flags,
			 faults[i].next);
		assert_int_equal(offer(bench, 0), -1);
		assert_int_equal(get(bench, STATUS), 0xf | NEEDS_RESET);
		assert_int_equal(get(bench, INTERRUPT_STATUS) & 2, 2);
		assert_int_equal(bench->clock.deadline, NEVER);
		start_driver(bench);
	}
	describe(bench, TABLE, REPLY, 1, WRITABLE, 0);
	assert_int_equal(offer(bench, 0), 1);
	bench_close(bench);
}

/* A field of a 9P request: a number of so many bytes, or a text. */
struct p9_field {
	size_t width;
	uint64_t number;
	const char *text;
};

/* clang-format off */
#define U16(value) { 2, value, NULL }
#define U32(value) { 4, value, NULL }
#define U64(value) { 8, value, NULL }
#define TEXT(value) { 2, 0, value }
#define ASK(bench, type, ...) ask(bench, type, (const struct p9_field[]){ __VA_ARGS__, { 0 } })
/* clang-format on */

/* Returns the errno, or 0 with the reply's fields at REPLY + P9_HEADER_BYTES. */
static uint32_t ask(struct device_bench *bench, uint8_t type, const struct p9_field *fields)
{
	const uint8_t *reply = bench->bus.memory + REPLY;
	struct bytes message = { 0 };
	int64_t size;

	bytes_append(&message, (uint8_t[P9_HEADER_BYTES]){ [4] = type, 7 }, P9_HEADER_BYTES);
	for (; fields->width; fields++) {
		if (fields->text)
			p9_put_text(&message, fields->text);
		else
			p9_put(&message, fields->width, fields->number);
	}
	store_le32(message.data, (uint32_t)message.size);
	memset(bench->bus.memory + REPLY, 0, REPLY_ROOM);
	size = exchange(bench, message.data, (uint32_t)message.size, REPLY_ROOM);
	bytes_free(&message);
	assert_int_equal(size, load_le32(reply));
	assert_int_equal(reply[5], 7);
	if (reply[4] == P9_LERROR + 1)
		return load_le32(reply + P9_HEADER_BYTES);
	assert_int_equal(reply[4], type + 1);
	return 0;
}

static struct device_bench *open_share(const char *keys)
{
	struct device_bench *bench;

	mkdir("shared", 0700);
	write_file("secret", "secret", 0);
	bench = open_driven("virtio_9p", keys);
	assert_int_equal(ASK(bench, P9_VERSION, U32(8192), TEXT("9P2000.L")), 0);
	assert_int_equal(ASK(bench, P9_ATTACH, U32(0), U32(0), TEXT(""), TEXT(""), U32(0)), 0);
	return bench;
}

static uint32_t walk_to(struct device_bench *bench, uint32_t from, uint32_t to, const char *name)
{
	return ASK(bench, P9_WALK, U32(from), U32(to), U16(1), TEXT(name));
}

static uint32_t create(struct device_bench *bench, uint32_t fid, const char *name)
{
	assert_int_equal(ASK(bench, P9_WALK, U32(0), U32(fid), U16(0)), 0);
	return ASK(bench, P9_LCREATE, U32(fid), TEXT(name), U32(2), U32(06755), U32(0));
}

static uint32_t set_all(struct device_bench *bench, uint32_t fid, uint32_t wanted)
{
	return ASK(bench, P9_SETATTR, U32(fid), U32(wanted), U32(07777), U64(0), U64(0), U64(1),
		   U64(0), U64(1), U64(0));
}

static void assert_reads(struct device_bench *bench, uint32_t fid, const char *text)
{
	assert_int_equal(ASK(bench, P9_READ, U32(fid), U64(0), U32(100)), 0);
	assert_string_equal(bench->bus.memory + REPLY + P9_HEADER_BYTES + 4, text);
}

static void nothing_outside_the_folder_is_reached(void **state)
{
	struct device_bench *bench = open_share("folder = shared");
	struct stat before, after;

	(void)state;
	assert_int_equal(stat("secret", &before), 0);
	assert_int_equal(walk_to(bench, 0, 1, ".."), 0);
	assert_int_equal(walk_to(bench, 1, 2, "secret"), ENOENT);
	assert_int_equal(walk_to(bench, 0, 2, "../secret"), EINVAL);
	assert_int_equal(create(bench, 2, "../made"), EINVAL);
	assert_int_equal(ASK(bench, P9_SYMLINK, U32(0), TEXT("up"), TEXT(scratch), U32(0)), 0);
	assert_int_equal(ASK(bench, P9_SYMLINK, U32(0), TEXT("file"), TEXT("../secret"), U32(0)),
			 0);
	assert_int_equal(walk_to(bench, 0, 1, "up"), 0);
	assert_int_equal(walk_to(bench, 1, 2, "secret"), EACCES);
	assert_int_equal(ASK(bench, P9_UNLINKAT, U32(1), TEXT("secret"), U32(0)), EACCES);
	assert_int_equal(ASK(bench, P9_MKDIR, U32(1), TEXT("made"), U32(0700), U32(0)), EACCES);
	assert_int_equal(ASK(bench, P9_RENAMEAT, U32(1), TEXT("secret"), U32(0), TEXT("a")),
			 EACCES);
	assert_int_equal(ASK(bench, P9_RENAMEAT, U32(0), TEXT("file"), U32(1), TEXT("made")),
			 EACCES);
	assert_int_equal(ASK(bench, P9_LCREATE, U32(1), TEXT("made"), U32(2), U32(0600), U32(0)),
			 EACCES);
	assert_int_equal(ASK(bench, P9_LOPEN, U32(1), U32(0)), ELOOP);
	assert_int_equal(create(bench, 2, "file"), ELOOP);
	assert_int_equal(walk_to(bench, 0, 2, "file"), 0);
	assert_int_equal(ASK(bench, P9_LOPEN, U32(2), U32(2)), ELOOP);
	assert_int_not_equal(set_all(bench, 2, 1), 0);
	assert_int_not_equal(set_all(bench, 2, 8), 0);
	assert_int_equal(set_all(bench, 2, 0x1b0), 0); /* the link's own times */
	assert_int_equal(ASK(bench, P9_LINK, U32(0), U32(2), TEXT("hard")), 0);
	assert_int_equal(mkfifo("shared/pipe", 0600), 0);
	assert_int_equal(walk_to(bench, 0, 2, "pipe"), 0);
	assert_int_equal(ASK(bench, P9_LOPEN, U32(2), U32(0)), EACCES);
	assert_int_equal(stat("secret", &after), 0);
	assert_memory_equal(&before, &after, sizeof(before));
	assert_int_not_equal(lstat("made", &after), 0);
	assert_int_equal(create(bench, 3, "plain"), 0);
	assert_int_equal(set_all(bench, 3, 1), 0);
	assert_true(stat("shared/plain", &after) == 0 && !(after.st_mode & (S_ISUID | S_ISGID)));
	bench_close(bench);
}

static void read_only_folder_is_not_changed(void **state)
{
	struct device_bench *bench = open_share("folder = shared read_only = 1");

	(void)state;
	write_file("shared/kept", "kept", 0);
	assert_int_equal(create(bench, 1, "new"), EROFS);
	assert_int_equal(ASK(bench, P9_UNLINKAT, U32(0), TEXT("kept"), U32(0)), EROFS);
	assert_int_equal(walk_to(bench, 0, 1, "kept"), 0);
	assert_int_equal(ASK(bench, P9_LOPEN, U32(1), U32(1)), EROFS);
	assert_int_equal(ASK(bench, P9_LOPEN, U32(1), U32(01000)), EROFS);
	assert_int_equal(set_all(bench, 1, 8), EROFS);
	assert_int_equal(ASK(bench, P9_LOPEN, U32(1), U32(0)), 0);
	assert_reads(bench, 1, "kept");
	bench_close(bench);
}

static void open_files_survive_renaming_removal_and_snapshots(void **state)
{
	struct device_bench *first = open_share("folder = shared");
	struct device_bench *second = open_driven("virtio_9p", "folder = shared");
	struct bytes saved = { 0 };
	struct snapshot snapshot = snapshot_saving(&saved, &first->clock);

	(void)state;
	assert_int_equal(create(first, 1, "before"), 0);
	assert_int_equal(ASK(first, P9_WRITE, U32(1), U64(0), U32(2), U16('h' | 'i' << 8)), 0);
	assert_int_equal(ASK(first, P9_RENAMEAT, U32(0), TEXT("before"), U32(0), TEXT("after")), 0);
	device_snapshot(first->device, &snapshot);
	assert_true(snapshot_finish(&snapshot));
	snapshot = snapshot_loading(cursor_over(&saved), &second->clock);
	device_snapshot(second->device, &snapshot);
	assert_true(snapshot_finish(&snapshot));
	memcpy(second->bus.memory + TABLE, first->bus.memory + TABLE, RINGS);
	assert_reads(second, 1, "hi");
	assert_int_equal(ASK(first, P9_UNLINKAT, U32(0), TEXT("after"), U32(0)), 0);
	assert_reads(first, 1, "hi");
	assert_int_equal(ASK(first, P9_CLUNK, U32(1)), 0);
	assert_int_equal(ASK(first, P9_READ, U32(1), U64(0), U32(1)), EBADF);
	bytes_free(&saved);
	bench_close(first);
	bench_close(second);
}

static void random_requests_get_replies(void **state)
{
	const char *const names[] = { "a", "b", "..", ".", "", "a/b", "../secret", scratch };
	struct device_bench *bench = open_share("folder = shared");
	struct seeded random = { 1 };
	uint32_t successes = 0;

	(void)state;
	for (uint32_t i = 0; i < 2000 * seeded_setting("DEVICE_SEEDS", 10); i++) {
		struct p9_field fields[7] = { U32(seeded_below(&random, 3)) };

		for (uint32_t at = 1, count = seeded_below(&random, 7); at < count; at++) {
			const struct p9_field choices[] = { TEXT(SEEDED_PICK(&random, names)),
							    U16(seeded_below(&random, 3)),
							    U32(seeded_below(&random, 3)),
							    U32(0700),
							    U64(seeded_below(&random, 9)) };

			fields[at] = SEEDED_PICK(&random, choices);
		}
		successes += ask(bench, (uint8_t)(8 + 2 * seeded_below(&random, 60)), fields) == 0;
	}
	assert_true(successes > 500);
	assert_file_begins("secret", 0, "secret");
	bench_close(bench);
}

static void random_chains_are_safe(void **state)
{
	static const char *const devices[][2] = { { "virtio_blk", "file = disk" },
						  { "virtio_net", "rtx_type = none" },
						  { "virtio_9p", "folder = shared" },
						  { "virtio_rng", "" } };
	struct seeded random = { 1 };

	(void)state;
	write_file("disk", "", 1 << 16);
	mkdir("shared", 0700);
	for (size_t device = 0; device < ARRAY_LENGTH(devices); device++) {
		struct device_bench *bench = open_driven(devices[device][0], devices[device][1]);
		uint32_t served = 0;

		for (uint32_t i = 0; i < 200 * seeded_setting("DEVICE_SEEDS", 10); i++) {
			const uint32_t queue = device == 1 ? seeded_below(&random, 2) : 0;

			start_driver(bench);
			for (uint32_t at = 0; at < QUEUE_SIZE; at++)
				describe(bench, TABLE + queue * RINGS + 16 * at,
					 seeded_below(&random,
						      1U << (12 + seeded_below(&random, 10))),
					 seeded_below(&random, 1U << seeded_below(&random, 21)),
					 seeded_below(&random, 5),
					 seeded_below(&random, QUEUE_SIZE + 1));
			served += offer(bench, queue) >= 0;
			run_traffic(bench, &random, 4);
		}
		assert_true(served > 0);
		bench_close(bench);
	}
}

static int enter_scratch(void **state)
{
	(void)state;
	alarm(600);
	return mkdtemp(scratch) ? chdir(scratch) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status;
	(void)kind;
	(void)place;
	return remove(path);
}

static int remove_scratch(void **state)
{
	(void)state;
	return nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(disk_reads_and_writes_within_its_image),
		cmocka_unit_test(frames_wait_for_a_buffer),
		cmocka_unit_test(entropy_follows_its_seed),
		cmocka_unit_test(bad_chain_stops_device_until_reset),
		cmocka_unit_test(nothing_outside_the_folder_is_reached),
		cmocka_unit_test(read_only_folder_is_not_changed),
		cmocka_unit_test(open_files_survive_renaming_removal_and_snapshots),
		cmocka_unit_test(random_requests_get_replies),
		cmocka_unit_test(random_chains_are_safe),
	};

	return cmocka_run_group_tests(tests, enter_scratch, remove_scratch);
}
