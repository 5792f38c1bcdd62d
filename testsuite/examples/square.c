/* A square on the VGA screen. Arrows move it, R, G and B colour it, and Q or Escape quits. */
#include "board.h"

enum { WIDTH = 320, HEIGHT = 240, SIDE = 40 };
enum { BACKGROUND, RED, GREEN, BLUE, WHITE };

/* Scan code set 1. The arrows come after a prefix, which can be ignored. */
enum { KEY_ESCAPE = 0x01, KEY_Q = 0x10, KEY_R = 0x13, KEY_G = 0x22, KEY_B = 0x30 };
enum { KEY_UP = 0x48, KEY_LEFT = 0x4b, KEY_RIGHT = 0x4d, KEY_DOWN = 0x50 };

static volatile u8 pixels[HEIGHT][WIDTH] __attribute__((aligned(4)));
static u32 left = 4 * SIDE, top = 3 * SIDE;
static u8 colour = WHITE;
static volatile int has_quit;

static void paint(u8 index)
{
	for (u32 y = top; y < top + SIDE; y++)
		for (u32 x = left; x < left + SIDE; x++)
			pixels[y][x] = index;
}

static void move(u32 right, u32 down)
{
	paint(BACKGROUND);
	left = (left + right) % WIDTH;
	top = (top + down) % HEIGHT;
}

void on_interrupt(void)
{
	u8 key = KEYBOARD[KEYBOARD_DATA];

	if (key == KEY_LEFT || key == KEY_RIGHT)
		move(key == KEY_RIGHT ? SIDE : WIDTH - SIDE, 0);
	else if (key == KEY_UP || key == KEY_DOWN)
		move(0, key == KEY_DOWN ? SIDE : HEIGHT - SIDE);
	else if (key == KEY_R || key == KEY_G || key == KEY_B)
		colour = key == KEY_R ? RED : key == KEY_G ? GREEN : BLUE;
	else if (key == KEY_Q || key == KEY_ESCAPE)
		has_quit = 1;
	paint(colour);
}

int main(void)
{
	static const u32 palette[] = { 0x202040, 0xff0000, 0x00ff00, 0x0000ff, 0xffffff };

	set_sr_bits(SR_ICE | SR_DCE);
	for (u32 i = 0; i <= WHITE; i++)
		VGA[VGA_PALETTE + i] = palette[i];
	paint(colour);
	VGA[VGA_HTIM] = WIDTH - 1;
	VGA[VGA_VTIM] = HEIGHT - 1;
	VGA[VGA_VBARA] = ADDRESS(pixels);
	VGA[VGA_CTRL] = VGA_ON | VGA_PSEUDO_COLOUR;
	enable_line(KEYBOARD_LINE);
	while (!has_quit)
		continue;
	return 0;
}
