# Builds each micro-program as NAME.elf and NAME.bin (flat image, loaded at 0).
# Needs Debian's binutils-or1k-elf.  Usage: make [OUT=dir]
CROSS ?= or1k-elf-
OUT   ?= build

NAMES := $(basename $(wildcard *.s))

all: $(NAMES:%=$(OUT)/%.elf) $(NAMES:%=$(OUT)/%.bin)

$(OUT)/%.o: %.s micro.inc handlers.inc | $(OUT)
	$(CROSS)as -o $@ $<

$(OUT)/%.elf: $(OUT)/%.o
	$(CROSS)ld -Ttext=0 -e _start -o $@ $<

$(OUT)/%.bin: $(OUT)/%.elf
	$(CROSS)objcopy -O binary $< $@

$(OUT):
	mkdir -p $@

clean:
	rm -f $(NAMES:%=$(OUT)/%.elf) $(NAMES:%=$(OUT)/%.bin)

.PHONY: all clean
