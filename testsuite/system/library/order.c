/* Takes sim's arguments, and prints a dash for each access to a generic device. */
#include <or1ksim.h>
#include <stdio.h>

/* NOLINTBEGIN(readability-non-const-parameter): the types are or1ksim's */
static int serve(void *context, unsigned long addr, unsigned char mask[], unsigned char data[],
		 int length)
{
	(void)context, (void)addr, (void)mask, (void)data, (void)length;
	return putchar('-') == EOF;
}

/* NOLINTEND(readability-non-const-parameter) */

int main(int argc, char **argv)
{
	return or1ksim_init(argc, argv, NULL, serve, serve) != OR1KSIM_RC_OK ||
	       or1ksim_run(-1) != OR1KSIM_RC_HALTED;
}
