/* What model.c chooses between. The contracts are those of model.h. */
#ifndef CPU_TIMING_MODELS_H
#define CPU_TIMING_MODELS_H

#include "cpu/core/exception.h"
#include "cpu/core/spr.h"
#include "cpu/timing/pipeline.h"
#include "support/trace/trace.h"

static inline int32_t later(int32_t a, int32_t b)
{
	return a > b ? a : b;
}

static inline int32_t earlier(int32_t a, int32_t b)
{
	return a < b ? a : b;
}

static inline int32_t line_words(const struct cache_config *cache)
{
	return cache->enabled ? (int32_t)cache->line_bytes / 4 : 0;
}

void flat_step(const struct timing_config *config, struct pipeline *pipeline,
	       const struct timed_insn *insn, struct probe *probe, struct cost *cost);
uint32_t flat_worst_case(const struct timing_config *config, const struct insn *insn, bool may_miss,
			 uint32_t slowest);

void mor1kx_reset(struct pipeline *pipeline);
void mor1kx_step(const struct timing_config *config, struct pipeline *pipeline,
		 const struct timed_insn *insn, struct probe *probe, struct cost *cost);
void mor1kx_interrupt(const struct timing_config *config, struct pipeline *pipeline,
		      const struct timed_insn *victim, struct probe *probe);
uint32_t mor1kx_next_entry(const struct timing_config *config, const struct pipeline *pipeline,
			   const struct timed_insn *next, struct probe *probe);
uint32_t mor1kx_store_lag(const struct pipeline *pipeline);
void mor1kx_idle(struct pipeline *pipeline, int32_t cycles);
uint32_t mor1kx_backlog(const struct timing_config *config, const struct pipeline *pipeline,
			uint32_t slowest);
uint32_t mor1kx_worst_case(const struct timing_config *config, const struct insn *insn,
			   bool may_miss, uint32_t slowest);

#endif
