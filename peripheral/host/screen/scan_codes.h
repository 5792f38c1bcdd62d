/* Converts USB key codes, which SDL uses too, to PC scan code set 1. */
#ifndef PERIPHERAL_HOST_SCREEN_SCAN_CODES_H
#define PERIPHERAL_HOST_SCREEN_SCAN_CODES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_SCAN_CODE_BYTES = 2 };

/* Fills `bytes` and returns their number, which is 0 for a key that has no code. */
size_t scan_code_of_usage(uint32_t usage, bool pressed, uint8_t bytes[MAX_SCAN_CODE_BYTES]);

#endif
