#include "shapes.h"

shape_t square = { &square, .colour = GREEN };
struct point origin = { 7, 8 };

#define TIMES_8(x) x x x x x x x x

/* --gc-sections leaves this function's lines at address 0, from where they span the real code. */
void unused(int ghost)
{
	TIMES_8(TIMES_8(nudge(&origin); origin.x += ghost;)) /* GHOST */
}

KEPT void move(shape_t *shape, int count)
{
	for (int i = 0; i < count; i++)
		nudge(&shape->corners[i % 4]);
	origin.y = count; /* MOVED */
}

int main(void)
{
	move(&square, 40);
	return left(3) + right(5) - 10;
}
