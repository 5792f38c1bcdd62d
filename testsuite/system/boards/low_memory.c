/*
 * Uses the addresses from 0 on purpose, as a BIOS does, and then calls DEED. With ROM the program
 * itself lies there, and with RAM free memory.
 */
__asm__(".text\n"
	".globl _start\n"
	"_start: l.movhi r0, 0\n"
	"	l.movhi r1, 0x1000\n"
	"	l.j boot\n"
	"	l.ori r1, r1, 0x1000\n"
	"table:	.word 7\n"
	"	.space 0x100");

#define KEPT __attribute__((noipa))

struct node {
	struct node *next;
	int key, value;
	void (*visit)(void);
};

extern const int table;
static struct node *volatile null;
static volatile struct node node;
static volatile int result;

static void leave(void)
{
	__asm__ volatile("l.movhi r3, 0\nl.nop 12" ::: "r3");
}

KEPT int sum(const unsigned char *bytes, int count)
{
	int total = 0;

	while (count--)
		total += *bytes++; // NOLINT(*NullDereference)
	return total;
}

KEPT void probe(volatile int *words)
{
	words[0] = 0x55;
	words[1] = words[0];
	words[2] = words[1];
}

KEPT void put(int *word, int value)
{
	*word = value; // NOLINT(*NullDereference)
}

KEPT void fill(int *words, int count, int value)
{
	for (int i = 0; i < count; i++)
		put(&words[i], value);
}

/* Invalidates every set of the instruction cache, and enables it. */
KEPT void flush(void)
{
	for (int address = 0; address < 0x8000; address += 16)
		__asm__ volatile("l.mtspr r0, %0, 0x2002" ::"r"(address));
	__asm__ volatile("l.mtspr r0, %0, 0x11" ::"r"(0x8011));
}

KEPT void nothing(void)
{
}

KEPT void restart(void)
{
	/* EPCR serves as a mark that outlasts the start-up code. */
	int restarts;

	__asm__ volatile("l.mfspr %0, r0, 0x20" : "=r"(restarts));
	__asm__ volatile("l.mtspr r0, %0, 0x20" ::"r"(4));
	if (restarts != 4)
		((void (*)(void))0)(); // NOLINT(*CallAndMessage)
}

KEPT void read_table(void)
{
	result = table;
}

KEPT void load_and_run(void)
{
	fill(0, 64, 0x18600000); /* l.movhi r3, 0 */
	put((int *)0x100, 0x1500000c);
	flush();
	node.visit();
}

KEPT void read_member(void)
{
	result = null->value;
}

KEPT void write_member(void)
{
	null->key = 1;
}

/* The later walk must not excuse the read, and the verdict must not wait for an end. */
KEPT void read_then_work(void)
{
	read_member();
	result = sum(0, 0x100);
	for (;;)
		result++;
}

KEPT void call_null(void)
{
	node.visit();
	result = 0;
}

KEPT void short_walk(void)
{
	result = sum((void *)null, 12);
}

void boot(void)
{
	null = 0;
	node.visit = 0;
	result = 0;
	flush();
#ifdef RAM
	probe(0);
	fill(0, 64, 0);
#endif
	result = sum(0, 0x100);
	DEED();
	leave();
}
