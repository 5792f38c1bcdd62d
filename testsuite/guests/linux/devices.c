/*
 * /init for the kernel with device drivers. It paints /dev/fb0, rewrites a sector of /dev/mtd0,
 * and prints each key event up to the release of Return. A failure prints its line number.
 */
#include <linux/fb.h>
#include <linux/fcntl.h>
#include <linux/input-event-codes.h>
#include <mtd/mtd-abi.h>

#include "system.h"

#define KEYBOARD "94000000.keyboard"

enum { SECTOR_BYTES = 128 << 10, COPIED_BYTES = 301, WIDTH = 640, HEIGHT = 480 };

/* linux/input.h, which has it, needs the C library's headers. */
struct input_event {
	unsigned long seconds, microseconds;
	unsigned short type, code;
	int value;
};

static long open_file(const char *path, int flags)
{
	long file = CALL(openat, AT_FDCWD, (long)path, flags);

	if (file < 0)
		say(path);
	REQUIRE(file >= 0);
	return file;
}

#define STORE(path, text) \
	REQUIRE(CALL(write, open_file(path, O_WRONLY), (long)(text), sizeof(text) - 1) > 0)

static void say_key(const struct input_event *event)
{
	char digits[] = " 000\n";

	for (int i = 3, number = event->code; i; i--, number /= 10)
		digits[i] = (char)('0' + number % 10);
	say(event->value ? "init: down" : "init: up");
	say(digits);
}

/* The top half is red on the left and green on the right, and the bottom half blue. */
static void paint(void)
{
	static unsigned short row[WIDTH];
	static struct fb_var_screeninfo mode;
	long screen = open_file("/dev/fb0", O_RDWR);

	REQUIRE(CALL(ioctl, screen, FBIOGET_VSCREENINFO, (long)&mode) == 0);
	REQUIRE(mode.xres == WIDTH && mode.yres == HEIGHT && mode.bits_per_pixel == 16);
	for (int y = 0; y < HEIGHT; y++) {
		for (int x = 0; x < WIDTH; x++)
			row[x] = y >= HEIGHT / 2 ? 0x001f : x < WIDTH / 2 ? 0xf800 : 0x07e0;
		REQUIRE(CALL(write, screen, (long)row, sizeof(row)) == sizeof(row));
	}
}

/* Erases the second sector, and copies the start of the first to its second byte on. */
static void reflash(void)
{
	static struct mtd_info_user chip;
	static const struct erase_info_user second = { SECTOR_BYTES, SECTOR_BYTES };
	static char text[SECTOR_BYTES + 1];
	long flash = open_file("/dev/mtd0", O_RDWR);

	REQUIRE(CALL(ioctl, flash, MEMGETINFO, (long)&chip) == 0);
	REQUIRE(chip.size == 16 << 20 && chip.erasesize == SECTOR_BYTES);
	REQUIRE(CALL(read, flash, (long)text, sizeof(text)) == sizeof(text));
	REQUIRE(CALL(ioctl, flash, MEMERASE, (long)&second) == 0);
	REQUIRE(CALL(write, flash, (long)text, COPIED_BYTES) == COPIED_BYTES);
}

/* The driver has no table of device-tree names, so it must be bound by hand. */
static void echo_keys(void)
{
	static struct input_event event;
	long keys;

	STORE("/sys/bus/platform/devices/" KEYBOARD "/driver_override", "opencores-kbd");
	STORE("/sys/bus/platform/drivers_probe", KEYBOARD);
	keys = open_file("/dev/input/event0", O_RDONLY);
	say("init: type\n");
	do {
		REQUIRE(CALL(read, keys, (long)&event, sizeof(event)) == sizeof(event));
		if (event.type == EV_KEY)
			say_key(&event);
	} while (event.type != EV_KEY || event.code != KEY_ENTER || event.value);
}

void init_main(int argc, char **argv)
{
	(void)argc, (void)argv;
	REQUIRE(CALL(mount, 0, (long)"/dev", (long)"devtmpfs") == 0);
	REQUIRE(CALL(mount, 0, (long)"/sys", (long)"sysfs") == 0);
	paint();
	reflash();
	echo_keys();
	say("init: ok\n");
}
