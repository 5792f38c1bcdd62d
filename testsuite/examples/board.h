/* The processor's registers, and where or1ksim's sample configuration puts the devices. */
#ifndef EXAMPLES_BOARD_H
#define EXAMPLES_BOARD_H

typedef __UINT8_TYPE__ u8;
typedef __UINT16_TYPE__ u16;
typedef __UINT32_TYPE__ u32;

/* NOLINTBEGIN(performance-no-int-to-ptr): devices are at fixed addresses */
#define BYTES(address) ((volatile u8 *)(__UINTPTR_TYPE__)(address))
#define HALVES(address) ((volatile u16 *)(__UINTPTR_TYPE__)(address))
#define WORDS(address) ((volatile u32 *)(__UINTPTR_TYPE__)(address))
/* NOLINTEND(performance-no-int-to-ptr) */
#define ADDRESS(pointer) ((u32)(__UINTPTR_TYPE__)(pointer))

#define GPIO WORDS(0x91000000)
#define MC WORDS(0x93000000)
#define KEYBOARD BYTES(0x94000000)
#define FB WORDS(0x97000000)
#define VGA WORDS(0x97100000)
#define DMA WORDS(0x9a000000)
#define ATA WORDS(0x9e000000)

enum { GPIO_LINE = 3, KEYBOARD_LINE = 5, VGA_LINE = 8, DMA_LINE = 11, ATA_LINE = 15 };
enum { SPR_SR = 0x11, SPR_PICMR = 0x4800, SPR_PICSR = 0x4802 };
enum { SR_IEE = 0x04, SR_DCE = 0x08, SR_ICE = 0x10 };

enum { KEYBOARD_DATA = 0, KEYBOARD_STATUS = 4 };
enum { VGA_CTRL, VGA_STAT, VGA_HTIM, VGA_VTIM, VGA_HVLEN, VGA_VBARA, VGA_VBARB };
enum { VGA_PALETTE = 0x800 / 4, VGA_ON = 1, VGA_PSEUDO_COLOUR = 1 << 11 };

/* The program supplies it. */
void on_interrupt(void);

static inline u32 read_spr(u32 number)
{
	u32 value;

	__asm__ volatile("l.mfspr %0, %1, 0" : "=r"(value) : "r"(number) : "memory");
	return value;
}

static inline void write_spr(u32 number, u32 value)
{
	__asm__ volatile("l.mtspr %0, %1, 0" : : "r"(number), "r"(value) : "memory");
}

static inline void set_sr_bits(u32 bits)
{
	write_spr(SPR_SR, read_spr(SPR_SR) | bits);
}

static inline void enable_line(u32 line)
{
	write_spr(SPR_PICMR, read_spr(SPR_PICMR) | 1U << line);
	set_sr_bits(SR_IEE);
}

#endif
