/* All that a freestanding /init needs. It defines init_main, after which the machine goes off. */
#ifndef GUESTS_LINUX_SYSTEM_H
#define GUESTS_LINUX_SYSTEM_H

#include <asm/ioctls.h>
#include <asm/unistd.h>
#include <linux/reboot.h>

/* The arguments are those after "--" on the kernel's command line. */
void init_main(int argc, char **argv);

long system_call(const long arguments[7]);

/* The kernel takes the number in r11 and the arguments in r3 to r8. */
__asm__(".text\n"
	"system_call: l.lwz r11, 0(r3)\n l.lwz r4, 8(r3)\n l.lwz r5, 12(r3)\n l.lwz r6, 16(r3)\n"
	" l.lwz r7, 20(r3)\n l.lwz r8, 24(r3)\n l.lwz r3, 4(r3)\n l.sys 1\n l.jr r9\n l.nop\n"
	".global _start\n"
	"_start: l.lwz r3, 0(r1)\n l.jal init_main\n l.addi r4, r1, 4\n l.j power_off\n l.nop\n");

#define CALL(name, ...) system_call((const long[7]){ __NR_##name, __VA_ARGS__ })
#define TEXT_OF(number) #number
#define REQUIRE_AT(condition, line) \
	((condition) ? (void)0 : (say("init: FAIL at line " TEXT_OF(line) "\n"), power_off()))
#define REQUIRE(condition) REQUIRE_AT(condition, __LINE__)

static inline void say(const char *text)
{
	for (; *text; text++)
		CALL(write, 1, (long)text, 1);
}

/* TCSBRK waits for the console to drain. */
static __attribute__((used)) _Noreturn void power_off(void)
{
	CALL(ioctl, 1, TCSBRK, 1);
	for (;;)
		CALL(reboot, (long)LINUX_REBOOT_MAGIC1, LINUX_REBOOT_MAGIC2,
		     LINUX_REBOOT_CMD_POWER_OFF);
}

#endif
