/* Firmware that runs from ROM: it copies its data to RAM, and has a large .bss. Its status is 7. */
extern int data_start[], data_end[], data_load[];

static volatile int samples[0x10000];
static volatile int initialised = 7;

int main(void)
{
	const int *from = data_load;

	for (volatile int *to = data_start; to < data_end; to++)
		*to = *from++;
	return initialised + samples[0xffff];
}

__asm__(".section .vectors, \"ax\"\n"
	".org 0x100\n"
	"l.movhi r1, 0x10\n"
	"l.jal main\n"
	"l.nop\n"
	"l.ori r3, r11, 0\n"
	"l.nop 1\n"
	".previous");
