/* cmocka with the headers it needs. In a test, fail() is cmocka's and not the library's. */
#ifndef TESTSUITE_UNIT_HARNESS_H
#define TESTSUITE_UNIT_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "support/base/error.h"

#undef fail
#include <cmocka.h>

/* cmocka reads no filter from the environment by itself. testsuite/run sets this one. */
__attribute__((constructor)) static void filter_tests(void)
{
	cmocka_set_test_filter(getenv("CMOCKA_TEST_FILTER"));
}

#endif
