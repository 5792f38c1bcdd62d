# make GUESTS=folder [OUT=folder] [SCALE=small|medium|large] [all] [host] [initrd]
OUT ?= build
SCALE ?= small
rounds_small = 1
rounds_medium = 50
rounds_large = 1000

rounds = $(or $(rounds_$(SCALE)),$(error SCALE must be small, medium or large))
names := $(basename $(wildcard *.c))
workloads = ../../workloads
runtime = $(workloads)/runtime
shared := Makefile $(wildcard $(runtime)/*)
common = -O2 -g -Wall -Wextra -ffp-contract=off -I$(runtime) -DROUNDS=$(rounds)
guest_cc = ../../guests/or1k-cc '$(GUESTS)' $(common)

all: $(names:%=$(OUT)/%.or32)
host: $(names:%=$(OUT)/%.host)
initrd: $(OUT)/workloads.cpio

# The runtime's own memset and memcpy are renamed, so that newlib's are used.
$(OUT)/main.o: $(shared) | $(OUT)
	$(guest_cc) -Dmemset=plain_memset -Dmemcpy=plain_memcpy -c -o $@ $(runtime)/main.c

$(OUT)/%.or32: %.c system/newlib.S $(OUT)/main.o
	$(guest_cc) -nostdlib -T $(runtime)/link.ld \
		-Wl,--no-warn-rwx-segments -o $@ \
		$(runtime)/crt0.S $^ -lm -lc -lgcc

$(OUT)/%.host: %.c $(shared) | $(OUT)
	$(CC) $(common) -fno-tree-vectorize -o $@ $(runtime)/main.c $< -lm

freestanding = -ffreestanding -fno-tree-loop-distribute-patterns
under_linux = bytecode cipher compress matrix queens sort tree

$(OUT)/run_%.o: $(workloads)/%.c $(shared) | $(OUT)
	$(guest_cc) $(freestanding) -Drun=run_$* -c -o $@ $<

# The bare-metal defaults (text at 0, entry at 0x100) do not suit a Linux process.
$(OUT)/init: system/linux_init.c $(under_linux:%=$(OUT)/run_%.o)
	$(guest_cc) -nostdlib -static -o $@ $^ -lc -lgcc \
		-Wl,-e,start,-Ttext-segment=0x10000,-z,max-page-size=0x2000

$(OUT)/workloads.cpio: $(OUT)/init
	cd $(OUT) && echo init | cpio --quiet -o -H newc >$(@F)

$(OUT):
	mkdir -p $@

.PHONY: all host initrd
