#include "cpu/timing/pipeline.h"
