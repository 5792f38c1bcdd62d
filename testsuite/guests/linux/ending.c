/* Ends the kernel's run in the way that the first letter of its argument names. */
#include "system.h"

static void reboot(long command)
{
	CALL(reboot, (long)LINUX_REBOOT_MAGIC1, LINUX_REBOOT_MAGIC2, command);
}

void init_main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	say("Kernel panic - not syncing: so says init\n");
	CALL(ioctl, 1, TCSBRK, 1);
	if (argv[1][0] == 'r')
		reboot(LINUX_REBOOT_CMD_RESTART);
	if (argv[1][0] == 'h')
		reboot((long)LINUX_REBOOT_CMD_HALT);
	if (argv[1][0] == 'e')
		CALL(exit, 0);
}
