/*
 * /init for the kernel with device drivers. It paints /dev/fb0, rewrites a sector of /dev/mtd0,
 * and prints each key event up to the release of Return. A failure prints its line number.
 */
#include <asm/ioctls.h>
#include <asm/unistd.h>
#include <linux/fb.h>
#include <linux/fcntl.h>
#include <linux/input-event-codes.h>
#include <linux/reboot.h>
#include <mtd/mtd-abi.h>

#define KEYBOARD "94000000.keyboard"
#define CALL(name, a, b, c, d) system_call((long)(a), (long)(b), (long)(c), (long)(d), __NR_##name)
#define REQUIRE(condition) require(condition, __LINE__)

enum { SECTOR_BYTES = 128 << 10, WIDTH = 640, HEIGHT = 480 };

/* linux/input.h, which has it, needs the C library's headers. */
struct input_event {
	unsigned long seconds, microseconds;
	unsigned short type, code;
	int value;
};

long system_call(long a, long b, long c, long d, long number);
__asm__(".text\nsystem_call: l.ori r11, r7, 0\n l.ori r7, r0, 0\n l.sys 1\n l.jr r9\n l.nop");

static long put(long file, const char *text)
{
	const char *end = text;

	while (*end)
		end++;
	return CALL(write, file, text, end - text, 0);
}

static void say(const char *words, unsigned number)
{
	char digits[] = " 000\n";

	for (int i = 3; i; i--, number /= 10)
		digits[i] = (char)('0' + number % 10);
	put(1, words);
	put(1, digits);
}

static void power_off(void)
{
	CALL(ioctl, 1, TCSBRK, 1, 0);
	CALL(reboot, LINUX_REBOOT_MAGIC1, LINUX_REBOOT_MAGIC2, LINUX_REBOOT_CMD_POWER_OFF, 0);
}

static void require(int holds, unsigned line)
{
	if (holds)
		return;
	say("init: FAIL at line", line);
	power_off();
}

static long open_file(const char *path, int flags)
{
	long file = CALL(openat, AT_FDCWD, path, flags, 0);

	if (file < 0)
		put(1, path);
	REQUIRE(file >= 0);
	return file;
}

/* The top half is red on the left and green on the right, and the bottom half blue. */
static void paint(void)
{
	static unsigned short row[WIDTH];
	static struct fb_var_screeninfo mode;
	long screen = open_file("/dev/fb0", O_RDWR);

	REQUIRE(CALL(ioctl, screen, FBIOGET_VSCREENINFO, &mode, 0) == 0);
	REQUIRE(mode.xres == WIDTH && mode.yres == HEIGHT && mode.bits_per_pixel == 16);
	for (int y = 0; y < HEIGHT; y++) {
		for (int x = 0; x < WIDTH; x++)
			row[x] = y >= HEIGHT / 2 ? 0x001f : x < WIDTH / 2 ? 0xf800 : 0x07e0;
		REQUIRE(CALL(write, screen, row, sizeof(row), 0) == sizeof(row));
	}
}

/* Erases the second sector, and copies the start of the first to it. */
static void reflash(void)
{
	static struct mtd_info_user chip;
	static const struct erase_info_user second = { SECTOR_BYTES, SECTOR_BYTES };
	static char text[301];
	long flash = open_file("/dev/mtd0", O_RDWR);
	long long place;

	REQUIRE(CALL(ioctl, flash, MEMGETINFO, &chip, 0) == 0);
	REQUIRE(chip.size == 16 << 20 && chip.erasesize == SECTOR_BYTES);
	REQUIRE(CALL(read, flash, text, sizeof(text), 0) == sizeof(text));
	REQUIRE(CALL(ioctl, flash, MEMERASE, &second, 0) == 0);
	REQUIRE(CALL(llseek, flash, 0, SECTOR_BYTES + 1, &place) == 0);
	REQUIRE(CALL(write, flash, text, sizeof(text), 0) == sizeof(text));
}

/* The driver has no table of device-tree names, so it must be bound by hand. */
static void echo_keys(void)
{
	static struct input_event event;
	long keys;

	put(open_file("/sys/bus/platform/devices/" KEYBOARD "/driver_override", O_WRONLY),
	    "opencores-kbd");
	put(open_file("/sys/bus/platform/drivers_probe", O_WRONLY), KEYBOARD);
	keys = open_file("/dev/input/event0", O_RDONLY);
	put(1, "init: type\n");
	do {
		REQUIRE(CALL(read, keys, &event, sizeof(event), 0) == sizeof(event));
		if (event.type == EV_KEY)
			say(event.value ? "init: down" : "init: up", event.code);
	} while (event.type != EV_KEY || event.code != KEY_ENTER || event.value);
}

void _start(void) /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
{
	REQUIRE(CALL(mount, "none", "/dev", "devtmpfs", 0) == 0);
	REQUIRE(CALL(mount, "none", "/sys", "sysfs", 0) == 0);
	paint();
	reflash();
	echo_keys();
	put(1, "init: ok\n");
	power_off();
}
