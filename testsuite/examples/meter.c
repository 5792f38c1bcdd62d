/* Firmware for an invented system on chip, which the guide to one's own board brings up. */
#include <stdint.h>

/* NOLINTNEXTLINE(performance-no-int-to-ptr): devices are at fixed addresses */
#define REGISTER(address) (*(volatile uint32_t *)(address))

#define PLL_CONTROL REGISTER(0x40000000)
#define ADC_START REGISTER(0x40000010)
#define ADC_SAMPLE REGISTER(0x40000014)
#define MICROSECONDS REGISTER(0x40000020)
#define UART_DATA REGISTER(0x40008000)
#define UART_STATUS REGISTER(0x40008014)

enum { PLL_ON = 1, PLL_LOCKED = 1 << 8, ADC_BUSY = 1, UART_CAN_SEND = 0x20, SAMPLES = 64 };

static uint32_t samples[SAMPLES];

static __attribute__((noinline)) void start_clock(void)
{
	PLL_CONTROL = PLL_ON;
	while (!(PLL_CONTROL & PLL_LOCKED))
		;
}

static __attribute__((noinline)) void delay(uint32_t microseconds)
{
	const uint32_t start = MICROSECONDS;

	while (MICROSECONDS - start < microseconds)
		;
}

static __attribute__((noinline)) uint32_t convert(void)
{
	ADC_START = ADC_BUSY;
	while (ADC_START & ADC_BUSY)
		;
	return ADC_SAMPLE;
}

static __attribute__((noinline)) void print(const char *text)
{
	for (; *text; text++) {
		while (!(UART_STATUS & UART_CAN_SEND))
			;
		UART_DATA = (uint8_t)*text;
	}
}

/* start.S calls this, but the firmware enables no interrupt. */
void on_interrupt(void)
{
}

int main(void)
{
	uint32_t sum = 0;

	start_clock();
	for (uint32_t i = 0; i < SAMPLES; i++) {
		samples[i] = convert();
		sum += samples[i];
		delay(10);
	}
	print(sum / SAMPLES > 2000 ? "battery good\n" : "battery low\n");
	return 0;
}
