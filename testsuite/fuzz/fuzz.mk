# Included by the Makefile. testsuite/fuzz/README.md describes the targets.
fuzz_sources := $(call files,testsuite/fuzz,-name '*.c')
fuzz_objects := $(patsubst %.c,obj/%.o,$(filter-out %/main.c,$(fuzz_sources)))

obj/libfixtures.a: $(fuzz_objects)

fuzzer: obj/testsuite/fuzz/main.o $(fuzz_objects) obj/liborrery.a
	$(link) -fsanitize=fuzzer $(LIBS)

FUZZ_SECONDS = 600
fuzz_flags = -O1 -gline-tables-only -fno-omit-frame-pointer \
	-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

# Tracing the comparisons that run the guest takes a third of the time, and teaches no input's form.
obj/cpu/%.o obj/mem/%.o: code += $(if $(findstring fuzzer,$(CFLAGS)),-fno-sanitize-coverage=trace-cmp)

obj/fuzz/Makefile:
	@mkdir -p $(@D) && cd $(@D) && \
		"$$(realpath --relative-to=. '$(abs_srcdir)')/configure" -q CC=clang CFLAGS='$(fuzz_flags)'

fuzz: obj/fuzz/Makefile
	@$(MAKE) -C obj/fuzz fuzzer
	@cd obj/fuzz && $(environment) '$(abs_srcdir)/testsuite/fuzz/run' $(FUZZ_SECONDS) $(TARGETS)

.PHONY: fuzz

-include $(patsubst %.c,obj/%.d,$(fuzz_sources))
