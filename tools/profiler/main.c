#include <signal.h>

#include "tools/profiler/profiler.h"

int main(int argc, char **argv)
{
	signal(SIGXFSZ, SIG_IGN); /* so that the write fails, and is reported */
	return profiler_run(&(struct report_host){ .out = stdout, .messages = stderr }, argc, argv);
}
