/* For the programs that embed the simulator, in C and C++. */
#ifndef EXPECT_H
#define EXPECT_H

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) expect_at((condition) ? 1 : 0, __LINE__, #condition)

static inline void expect_at(int holds, int line, const char *condition)
{
	if (holds)
		return;
	fprintf(stderr, "line %d: not true: %s\n", line, condition);
	exit(1);
}

#endif
