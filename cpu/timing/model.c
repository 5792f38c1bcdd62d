#include "cpu/timing/model.h"

const struct timing_model *const timing_models[MODEL_COUNT] = {
#define TIMING_MODEL(constant, name) &name##_timing,
#include "cpu/timing/models.def"
#undef TIMING_MODEL
};

const char *const timing_model_names[MODEL_COUNT + 1] = {
#define TIMING_MODEL(constant, name) #name,
#include "cpu/timing/models.def"
#undef TIMING_MODEL
};
