/* A shared library for processes.c. NAME is given to the compiler. */
#ifndef NAME
#define NAME plugin
#endif

void NAME(volatile int *words, int count);

void NAME(volatile int *words, int count)
{
	for (int i = 0; i < count; i++)
		words[i % 64] = i;
}
