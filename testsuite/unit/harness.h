/* cmocka with the headers it needs. In a test, fail() is cmocka's and not the library's. */
#ifndef TESTSUITE_UNIT_HARNESS_H
#define TESTSUITE_UNIT_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "support/base/error.h"

#undef fail
#include <cmocka.h>

#endif
