/* Shows a machine to the code that tells how Linux ends. */
#ifndef TOOLS_MACHINE_INSPECT_LINUX_VIEW_H
#define TOOLS_MACHINE_INSPECT_LINUX_VIEW_H

#include "cpu/core/cpu.h"
#include "tools/guest/os/linux/ending.h"

struct linux_view inspect_linux_view(const struct bus *bus, const struct cpu *cpu);

#endif
