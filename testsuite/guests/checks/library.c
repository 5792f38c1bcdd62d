/* Correct uses of newlib that come close to what --check looks for. */
#include <alloca.h>
#include <malloc.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* NOLINTBEGIN(cert-*, clang-*, misc-no-recursion): the library is what is tested */
static jmp_buf escape;

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void dive(int levels)
{
	char *text = alloca(40 + 300 * (size_t)levels);
	char big[40000];

	snprintf(big, sizeof big, "level %d", levels);
	strcpy(text, big);
	if (!levels)
		longjmp(escape, (int)strlen(text));
	dive(levels - 1);
}

static void use_strings(void)
{
	char *texts[40];

	for (size_t i = 0; i < 40; i++) {
		char *text = malloc(i + 1);

		memset(text, 'a' + (int)(i * 7 % 26), i);
		text[i] = '\0';
		texts[i] = strdup(text);
		text = realloc(text, 2 * i + 1);
		strcat(text, texts[i]);
		printf("%d%d%d", !strchr(text, 'q'), !strstr(text, "hh"),
		       !strncmp(text, texts[i], 99));
		free(text);
	}
	qsort(texts, 40, sizeof *texts, by_text);
	for (size_t i = 0; i < 40; i++)
		free(texts[i]);
}

static void use_heap(void)
{
	int *zeros = calloc(5000, sizeof *zeros);
	char *aligned = memalign(256, 100);
	char *large = malloc(1 << 20);

	aligned[99] = large[(1 << 20) - 1] = 1;
	printf(" %d %d\n", zeros[4999], malloc_usable_size(aligned) >= 100);
	zeros = realloc(zeros, 40);
	free(large);
	free(aligned);
	printf("%d %d\n", zeros[9], mallinfo().arena > 0);
	malloc_trim(0);
	zeros[9]++;
	free(zeros);
}

int main(void)
{
	char text[64];
	time_t day = 86400;
	double number;
	int result = setjmp(escape);

	if (!result)
		dive(3);
	use_strings();
	use_heap();
	sscanf("2.5e10 word", "%lf %s", &number, text);
	printf("%d %s %g %.20f %e %lld\n", result, text, number, sin(number), 1e-300, 1LL << 40);
	strftime(text, sizeof text, "%Y-%m-%d", gmtime(&day));
	puts(text);
	return 0;
}
/* NOLINTEND(cert-*, clang-*, misc-no-recursion) */
