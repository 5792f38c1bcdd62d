/* Ways for several cores to hang, chosen by -DCASE=NAME. */
#include "cores.h"

static volatile uint32_t spi_lock OWN_LINE, i2c_lock OWN_LINE, ready OWN_LINE, step OWN_LINE;
static volatile uint32_t packed_lock OWN_LINE;
static struct ticket_lock queue OWN_LINE;

void on_interrupt(uint32_t vector)
{
	write_spr(SPR_TTMR, 0x60000000 | 20000);
}

/* As Linux's: the next ticket in the high half, and the one being served in the low. */
static inline void take_packed(volatile uint32_t *lock)
{
	const uint32_t ticket = __atomic_fetch_add(lock, 0x10000, __ATOMIC_ACQUIRE) >> 16;

	while ((*lock & 0xffff) != ticket)
		continue;
}

/* Each core has held the lock once. Core 1 takes it again, and then sleeps. */
static inline void forgotten(uint32_t core)
{
	take_lock(&spi_lock);
	release_lock(&spi_lock);
	meet(&ready);
	while (core != 1 && !step)
		continue;
	take_lock(&spi_lock); /* TAKES */
	step = 1;
}

static inline void ticket(uint32_t core)
{
	take_ticket(&queue);
	release_ticket(&queue);
	meet(&ready);
	while (core != 1 && !step)
		continue;
	take_ticket(&queue);
	step = 1;
}

static inline void packed_twice(uint32_t core)
{
	if (core == 1)
		take_packed(&packed_lock);
	meet(&ready);
	take_packed(&packed_lock);
}

/* Core 1 returns with the lock. The others pause between their attempts. */
static inline void backing_off(uint32_t core)
{
	if (core == 1)
		take_lock(&spi_lock);
	meet(&ready);
	while (core != 1 && __atomic_exchange_n(&spi_lock, 1, __ATOMIC_ACQUIRE))
		for (volatile uint32_t delay = 0; delay < 100; delay++)
			continue;
}

/* All cores end up trying l.swa on a lock that core 1 has. */
static inline void contended(uint32_t core)
{
	if (core == 1)
		take_lock(&spi_lock);
	meet(&ready);
	take_lock(&spi_lock);
}

static inline void crossed(uint32_t core)
{
	if (core < 2)
		take_lock(core ? &i2c_lock : &spi_lock);
	meet(&ready);
	if (core < 2)
		take_lock(core ? &spi_lock : &i2c_lock);
}

static inline void under_tick(uint32_t core)
{
	on_interrupt(0);
	write_spr(SPR_SR, read_spr(SPR_SR) | SR_TEE);
	forgotten(core);
}

static inline void barrier(uint32_t core)
{
	if (core != 1)
		meet(&ready);
}

static inline void crash(uint32_t core)
{
	if (core == 1)
		step = *(volatile uint32_t *)(step + 0x1001); /* CRASHES */
	meet(&ready);
}

static inline void poll(uint32_t core)
{
	while (core == 1 && !(UART[5] & 1))
		continue;
	meet(&ready);
}

static inline void asleep(uint32_t core)
{
}

/* No hang: the holder takes long, and counts meanwhile. */
static inline void patient(uint32_t core)
{
	if (core == 1)
		take_lock(&spi_lock);
	meet(&ready);
	if (core == 1) {
		for (uint32_t i = 0; i < 5000000; i++)
			__asm__ volatile("");
		release_lock(&spi_lock);
		return;
	}
	take_lock(&spi_lock);
	finish(0);
}

void core_main(uint32_t core)
{
	CASE(core);
}
