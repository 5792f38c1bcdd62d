#include "tools/machine/sections.h"
#include "tools/guest/os/description.h"

#include "cpu/core/cpu.h"
#include "mem/cache.h"
#include "peripheral/bank/bank.h"
#include "peripheral/device.h"
#include "tools/guest/allocators.h"
#include "tools/machine/boot/boot.h"
#include "tools/machine/hierarchy.h"

#define WORD32_KEY(key, start) NUMBER_KEY(key, start, 0, UINT32_MAX)
#define DELAY_KEY(key, start, group) NUMBER_KEY(key, start, 0, MAX_DELAY), .traits = (group)
#define UNBUILT_FLAG_KEY(key) FLAG_KEY(key, 0), .traits = KEY_UNSUPPORTED

static const struct config_key sim_keys[] = {
	{ FLAG_KEY("verbose", 0) },
	{ NUMBER_KEY("debug", 0, 0, 9) },
	{ FLAG_KEY("profile", 0) },
	{ TEXT_KEY("prof_file"), .alias = "prof_fn" },
	{ FLAG_KEY("mprofile", 0) },
	{ TEXT_KEY("mprof_file"), .alias = "mprof_fn" },
	{ TEXT_KEY("record_from") },
	{ TEXT_KEY("record_until") },
	{ .name = "clkcycle",
	  .type = KEY_DURATION,
	  .initial = 4000,
	  .min = 1,
	  .max = 1000000000000 },
	{ WORD32_KEY("load_address", 0) },
	{ NUMBER_KEY("max_reboots", 100, 0, 1000000) },
	{ FLAG_KEY("history", 0) },
	{ FLAG_KEY("exe_log", 0) },
	{ WORD_KEY("exe_log_type", 0, NAMES("default", "hardware", "simple", "software")) },
	{ NUMBER_KEY("exe_log_start", 0, INT64_MIN, INT64_MAX) },
	{ NUMBER_KEY("exe_log_end", 0, INT64_MIN, INT64_MAX) },
	{ NUMBER_KEY("exe_log_marker", 0, 0, INT64_MAX) },
	{ TEXT_KEY("exe_log_file"), .alias = "exe_log_fn" },
	{ FLAG_KEY("exe_bin_insn_log", 0) },
	{ TEXT_KEY("exe_bin_insn_log_file"), .alias = "exe_bin_insn_log_fn" },
	{ .name = NULL },
};

static const struct config_key cpu_keys[] = {
	{ NUMBER_KEY("ver", 0, 0, 0xff), .obsolete = "0x1200" },
	{ NUMBER_KEY("cfg", 0, 0, 0xff) },
	{ NUMBER_KEY("rev", 0, 0, 0x3f) },
	{ WORD32_KEY("upr", 0x401) },
	{ WORD32_KEY("cfgr", 0x20) },
	{ WORD32_KEY("sr", 0x8001) },
	{ WORD32_KEY("evbar", 0) },
	{ WORD32_KEY("reset_address", 0) },
	{ NUMBER_KEY("shadow_files", 0, 0, 15) },
	{ FLAG_KEY("hardfloat", 0) },
	{ FLAG_KEY("doublefloat", 1) },
	{ FLAG_KEY("mac", 1) },
	{ WORD_KEY("core", CORE_MOR1KX, core_kind_names) },
	{ NUMBER_KEY("cores", 1, 1, MAX_CORES) },
	{ NUMBER_KEY("schedule_seed", 0, 0, INT64_MAX) },
	{ WORD_KEY("timing", MODEL_DEFAULT, timing_model_names) },
	{ WORD_KEY("predictor", PREDICTOR_STATIC, NAMES("static", "saturating", "gshare")),
	  .traits = KEY_MOR1KX },
	{ WORD_KEY("ibus", BUS_REGISTERED_FEEDBACK,
		   NAMES("registered_feedback", "classic", "read_bursting")),
	  .traits = KEY_MOR1KX },
	{ WORD_KEY("dbus", BUS_REGISTERED_FEEDBACK, NAMES("registered_feedback", "classic")),
	  .traits = KEY_MOR1KX },
	{ WORD_KEY("multiplier", MULTIPLIER_THREE_STAGE,
		   NAMES("threestage", "pipelined", "serial", "simulation")),
	  .traits = KEY_MOR1KX },
	{ WORD_KEY("divider", DIVIDER_SERIAL, NAMES("serial", "simulation")),
	  .traits = KEY_MOR1KX },
	{ WORD_KEY("shifter", SHIFTER_BARREL, NAMES("barrel", "serial")), .traits = KEY_MOR1KX },
	{ NUMBER_KEY("sbuf_len", 0, 0, MOST_STORE_BUFFER_ENTRIES), .traits = KEY_MEMORY_TIMING },
	{ UNBUILT_FLAG_KEY("superscalar") },
	{ UNBUILT_FLAG_KEY("hazards") },
	{ FLAG_KEY("dependstats", 0) },
	{ .name = NULL },
};

static const struct config_key memory_keys[] = {
	{ TEXT_KEY("name") },
	{ WORD32_KEY("baseaddr", 0) },
	{ NUMBER_KEY("size", 1024, 0, 1LL << 32) },
	{ WORD_KEY("type", MEMORY_UNKNOWN,
		   NAMES("unknown", "zero", "pattern", "random", "exitnops")) },
	{ NUMBER_KEY("pattern", 0, 0, 0xff) },
	{ NUMBER_KEY("random_seed", -1, INT32_MIN, UINT32_MAX) },
	{ DELAY_KEY("delayr", 1, KEY_MEMORY_TIMING) },
	{ NUMBER_KEY("delayw", 1, -MAX_DELAY, MAX_DELAY), .traits = KEY_MEMORY_TIMING },
	{ FLAG_KEY("bursts", 1), .traits = KEY_SYSTEM },
	{ NUMBER_KEY("ce", -1, INT32_MIN, INT32_MAX) },
	{ NUMBER_KEY("mc", 0, 0, UINT8_MAX) },
	{ TEXT_KEY("log") },
	{ .name = NULL },
};

static const struct config_key mmu_keys[] = {
	{ FLAG_KEY("enabled", 0) },
	{ POWER_OF_TWO_KEY("nsets", 1, 1, TLB_MAX_SETS) },
	{ NUMBER_KEY("nways", 1, 1, TLB_MAX_WAYS) },
	{ POWER_OF_TWO_KEY("pagesize", PAGE_BYTES, PAGE_BYTES, PAGE_BYTES) },
	{ FLAG_KEY("hardware_refill", 0) },
	{ NUMBER_KEY("ustates", 2, 2, 4), .traits = KEY_TLB_AGES },
	{ DELAY_KEY("hitdelay", 1, KEY_CACHE_TIMING) },
	{ DELAY_KEY("missdelay", 1, KEY_CACHE_TIMING) },
	{ .name = NULL },
};

/* clang-format off */
#define CACHE_KEYS \
	{ FLAG_KEY("enabled", 0) }, \
	{ POWER_OF_TWO_KEY("nsets", 1, 1, CACHE_MAX_SETS) }, \
	{ POWER_OF_TWO_KEY("nways", 1, 1, CACHE_MAX_WAYS) }, \
	{ POWER_OF_TWO_KEY("blocksize", 16, LEAST_LINE_BYTES, MOST_LINE_BYTES) }, \
	{ NUMBER_KEY("ustates", 2, LEAST_AGES, MOST_AGES), .traits = KEY_CACHE_TIMING }
/* clang-format on */

static const struct config_key icache_keys[] = {
	CACHE_KEYS,
	{ DELAY_KEY("hitdelay", 1, KEY_CACHE_TIMING) },
	{ DELAY_KEY("missdelay", 1, KEY_CACHE_TIMING) },
	{ .name = NULL },
};

static const struct config_key dcache_keys[] = {
	CACHE_KEYS,
	{ DELAY_KEY("load_hitdelay", 2, KEY_CACHE_TIMING) },
	{ DELAY_KEY("load_missdelay", 2, KEY_CACHE_TIMING) },
	{ DELAY_KEY("store_hitdelay", 0, KEY_CACHE_TIMING) },
	{ DELAY_KEY("store_missdelay", 0, KEY_CACHE_TIMING) },
	{ .name = NULL },
};

static const struct config_key pic_keys[] = {
	{ FLAG_KEY("enabled", 0) },
	{ FLAG_KEY("edge_trigger", 1) },
	{ FLAG_KEY("use_nmi", 1) },
	{ .name = NULL },
};

static const struct config_key bpb_keys[] = {
	{ FLAG_KEY("enabled", 0) },
	{ FLAG_KEY("btic", 0) },
	{ FLAG_KEY("sbp_bf_fwd", 0) },
	{ FLAG_KEY("sbp_bnf_fwd", 0) },
	{ DELAY_KEY("hitdelay", 0, KEY_TLB_AGES) },
	{ DELAY_KEY("missdelay", 0, KEY_TLB_AGES) },
	{ .name = NULL },
};

static const struct config_key debug_keys[] = {
	{ FLAG_KEY("enabled", 0) },
	{ FLAG_KEY("rsp_enabled", 0) },
	{ NUMBER_KEY("rsp_port", 51000, 0, UINT16_MAX) },
	{ TEXT_KEY("rsp_address") },
	{ .name = NULL },
};

static const struct config_key vapi_keys[] = {
	{ FLAG_KEY("enabled", 0) },
	{ NUMBER_KEY("server_port", 50000, 0, UINT16_MAX) },
	{ TEXT_KEY("server_address") },
	{ FLAG_KEY("log_enabled", 0) },
	{ FLAG_KEY("hide_device_id", 0) },
	{ TEXT_KEY("vapi_log_file"), .alias = "vapi_log_fn" },
	{ .name = NULL },
};

static const struct config_key off_by_default[] = { { FLAG_KEY("enabled", 0) }, { .name = NULL } };

#define UNBUILT_UNIT(section, ...)                                      \
	.name = (section), .unsupported = true, .keys = off_by_default, \
	.ignored_keys = NAMES(__VA_ARGS__)

static const struct section_type section_types[] = {
	{ .name = "sim", .keys = sim_keys },
	{ .name = "cpu", .keys = cpu_keys },
	{ .name = "memory", .repetition = SECTION_ADDS, .keys = memory_keys },
	{ .name = "ic", .repetition = SECTION_REPLACES, .keys = icache_keys },
	{ .name = "dc", .keys = dcache_keys },
	{ .name = "immu",
	  .repetition = SECTION_REPLACES,
	  .keys = mmu_keys,
	  .ignored_keys = NAMES("entrysize") },
	{ .name = "dmmu",
	  .repetition = SECTION_REPLACES,
	  .keys = mmu_keys,
	  .ignored_keys = NAMES("entrysize") },
	{ .name = "allocator", .repetition = SECTION_ADDS, .keys = allocator_keys },
	{ .name = "register",
	  .repetition = SECTION_ADDS,
	  .most = MAX_BANK_REGISTERS,
	  .keys = bank_register_keys },
	{ .name = "os", .keys = os_keys },
	{ .name = "bus", .keys = bus_keys },
	{ .name = "l2", .keys = l2_keys },
	{ .name = "sdram", .keys = sdram_keys },
	{ .name = "pic", .keys = pic_keys },
	{ .name = "pm", .keys = off_by_default },
	{ .name = "pcu", .keys = off_by_default },
	{ .name = "bpb", .keys = bpb_keys },
	{ .name = "debug", .keys = debug_keys, .ignored_keys = NAMES("vapi_id") },
	{ .name = "VAPI", .keys = vapi_keys },
	{ .name = "linux", .keys = boot_keys },
	{ UNBUILT_UNIT("cuc", "memory_order", "calling_convention", "enable_bursts",
		       "no_multicycle", "timings_file", "timings_fn") },
};

bool define_sections(struct config *config, struct error *err)
{
	for (size_t i = 0; i < ARRAY_LENGTH(section_types); i++)
		if (!config_define(config, &section_types[i], err))
			return false;
	for (const struct device_type *const *type = device_types; *type; type++)
		if (!config_define(config, &(*type)->section, err))
			return false;
	return true;
}
