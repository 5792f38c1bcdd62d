/* What the programs of several cores share. They run on QEMU's virt board too. */
#ifndef CORES_H
#define CORES_H

#include <stdint.h>

enum { SPR_SR = 17, SPR_COREID = 128, SPR_NUMCORES = 129, SPR_ICBIR = 0x2002, SPR_PMR = 0x4000 };
enum { SPR_PICMR = 0x4800, SPR_PICSR = 0x4802, SPR_TTMR = 0x5000, SPR_TTCR = 0x5001 };
enum { SR_TEE = 2, SR_IEE = 4, PMR_DOZE = 0x10 };

#define UART ((volatile uint8_t *)0x90000000)
#define OMPIC_CONTROL(core) (((volatile uint32_t *)0x98000000)[2 * (core)])
#define OMPIC_STATUS(core) (((volatile uint32_t *)0x98000000)[2 * (core) + 1])
#define OMPIC_ACKNOWLEDGE 0x80000000U
#define OMPIC_SEND(core, data) (0x40000000U | (core) << 16 | (data))
#define OWN_LINE __attribute__((aligned(32)))

void core_main(uint32_t core);
void on_interrupt(uint32_t vector);

static inline uint32_t read_spr(uint32_t number)
{
	uint32_t value;

	__asm__ volatile("l.mfspr %0, %1, 0" : "=r"(value) : "r"(number));
	return value;
}

static inline void write_spr(uint32_t number, uint32_t value)
{
	__asm__ volatile("l.mtspr %0, %1, 0" : : "r"(number), "r"(value) : "memory");
}

static inline void print(const char *text)
{
	for (; *text; text++) {
		while (!(UART[5] & 0x20))
			continue;
		UART[0] = (uint8_t)*text;
	}
}

static inline void print_value(const char *name, uint32_t value)
{
	char text[] = " 00000000\n";

	for (int i = 8; i; i--, value >>= 4)
		text[i] = "0123456789abcdef"[value & 15];
	print(name);
	print(text);
}

/* QEMU ignores l.nop, and has a device for this. */
static inline void finish(uint32_t status)
{
	register uint32_t r3 __asm__("r3") = status;

	__asm__ volatile("l.nop 12" : : "r"(r3) : "memory");
	*(volatile uint32_t *)0x96000000 = status << 16 | 0x3333;
}

static inline void take_lock(volatile uint32_t *lock)
{
	while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE))
		continue;
}

static inline void release_lock(volatile uint32_t *lock)
{
	__atomic_store_n(lock, 0, __ATOMIC_RELEASE);
}

struct ticket_lock {
	volatile uint32_t next, serving;
};

static inline void take_ticket(struct ticket_lock *lock)
{
	const uint32_t ticket = __atomic_fetch_add(&lock->next, 1, __ATOMIC_RELAXED);

	while (__atomic_load_n(&lock->serving, __ATOMIC_ACQUIRE) != ticket)
		continue;
}

static inline void release_ticket(struct ticket_lock *lock)
{
	__atomic_store_n(&lock->serving, lock->serving + 1, __ATOMIC_RELEASE);
}

/* Waits until every core has come here. Each counter serves once. */
static inline void meet(volatile uint32_t *arrived)
{
	const uint32_t cores = read_spr(SPR_NUMCORES);

	__atomic_fetch_add(arrived, 1, __ATOMIC_ACQ_REL);
	while (__atomic_load_n(arrived, __ATOMIC_ACQUIRE) != cores)
		continue;
}

#endif
