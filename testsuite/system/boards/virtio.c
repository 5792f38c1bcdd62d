/*
 * Drives the first two virtio devices of the virt board, a disk and a shared folder, by polling.
 * It adds 1 to the disk's first byte, appends that byte to the file "log", and exits with it.
 */
#include <stdint.h>

enum { DISK = 0x97007000, FOLDER = 0x97006000, TEST_DEVICE = 0x96000000, QUEUE_SIZE = 4 };

struct queue {
	struct {
		uint32_t address, high, size, flags_and_next;
	} descriptors[QUEUE_SIZE];
	uint8_t available[32], used[64];
} __attribute__((aligned(16)));

static volatile struct queue disk, folder;
static volatile uint8_t sector[16 + 512 + 1], reply[64];

static uint32_t swap(uint32_t value)
{
	return value << 24 | (value & 0xff00) << 8 | (value >> 8 & 0xff00) | value >> 24;
}

static void put(uintptr_t address, uint32_t value)
{
	*(volatile uint32_t *)address = swap(value); /* NOLINT(performance-no-int-to-ptr) */
}

static void leave(uint32_t status)
{
	put(TEST_DEVICE, swap(status << 16 | 0x3333));
}

static void start_device(uint32_t base, volatile struct queue *queue)
{
	put(base + 0x70, 3);
	put(base + 0x24, 1);
	put(base + 0x20, 1); /* VIRTIO_F_VERSION_1 */
	put(base + 0x70, 0xb);
	put(base + 0x38, QUEUE_SIZE);
	put(base + 0x80, (uintptr_t)queue->descriptors);
	put(base + 0x90, (uintptr_t)queue->available);
	put(base + 0xa0, (uintptr_t)queue->used);
	put(base + 0x44, 1);
	put(base + 0x70, 0xf);
}

static void exchange(uint32_t base, volatile struct queue *queue, const volatile void *request,
		     uint32_t size, volatile void *answer, uint32_t room)
{
	queue->descriptors[0].address = swap((uintptr_t)request);
	queue->descriptors[0].size = swap(size);
	queue->descriptors[0].flags_and_next = swap(1 | 1 << 16);
	queue->descriptors[1].address = swap((uintptr_t)answer);
	queue->descriptors[1].size = swap(room);
	queue->descriptors[1].flags_and_next = swap(2);
	queue->available[2]++;
	put(base + 0x50, 0);
	while (queue->used[2] != queue->available[2])
		;
}

/* Exits with 200 and more if the reply is an error. */
static void ask(const volatile char *message)
{
	exchange(FOLDER, &folder, message, (uint8_t)message[0], reply, sizeof(reply));
	if (reply[4] != message[4] + 1)
		leave(200 + folder.available[2]);
}

int main(void)
{
	static volatile char write[] = "\x18\0\0\0\x76\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0?";

	start_device(DISK, &disk);
	exchange(DISK, &disk, sector, 16, sector + 16, 513);
	sector[0] = 1;
	write[23] = (char)++sector[16];
	exchange(DISK, &disk, sector, 16 + 512, sector + 16 + 512, 1);

	start_device(FOLDER, &folder);
	ask("\x15\0\0\0\x64\xff\xff\0\x20\0\0\x08\0009P2000.L");	      /* version */
	ask("\x17\0\0\0\x68\0\0\0\0\0\0\xff\xff\xff\xff\0\0\0\0\0\0\0\0");    /* attach */
	ask("\x1c\0\0\0\x0e\0\0\0\0\0\0\3\0log\x41\4\0\0\xa4\1\0\0\0\0\0\0"); /* create, to append
									       */
	ask(write);
	leave(sector[16]);
	return 0;
}

__asm__(".section .vectors, \"ax\"\n.org 0x100\n.global _start\n_start:\n"
	"l.movhi r0, 0\nl.movhi r1, 0x10\n"
	"l.mfspr r4, r0, 17\nl.ori r4, r4, 0x18\nl.mtspr r0, r4, 17\n" /* any caches are on */
	"l.j main\nl.nop\n.text");
