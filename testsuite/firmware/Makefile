# make [OUT=folder]
OUT ?= .

sources := start.S $(sort $(wildcard *.c))
flags = -std=c11 -O2 -g -Wa,-g -Wall -Wextra -ffreestanding -ffunction-sections -fdata-sections
link = -nostdlib -T link.ld -Wl,--no-warn-rwx-segments

$(OUT)/firmware.or32: $(sources) $(wildcard *.h) link.ld fast.ld Makefile
	@mkdir -p $(@D)
	or1k-elf-gcc $(flags) $(link) -o $@ $(sources) -lgcc
