# Sources are found by folder, so a new file needs no line here.
#
#   make              build/bench; installs nothing
#   make demo         set up, build, and run the main job
#   make test         set up, build, and run the tests; ONLY='gate/% cli/job' picks some, and
#                     SANITIZE=address,undefined or SANITIZE=thread builds them apart, sanitized
#   make test-slow    the tests that `make test` leaves out
#   make fuzz         run each fuzz target for FUZZ_SECONDS; ONLY=fuzz/NAME picks one
#   make dist         build/dist/*.tar.xz, which needs no LLVM, MPFR, libcsv or GLib to run
#   make library      build/lib/libulpbench.so and .a, which export include/ulpbench.h alone
#   make install, make uninstall      the program and the library, with PREFIX and DESTDIR
#
# LLVM_CONFIG=llvm-config-22 and CC=clang choose the tools.

comma := ,
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))
PREFIX ?= /usr/local
CFLAGS ?= $(if $(SANITIZE),-O1,-O2) -g
FUZZ_SECONDS ?= 120

# Before set-up these tools may be missing; the rule for $(CONFIGURED) then says so.
LLVM := $(or $(LLVM_CONFIG),$(shell scripts/setup --llvm-config))
llvm = $(shell $(LLVM) $(1) 2>/dev/null)
CLANG := $(or $(CLANG),$(call llvm,--bindir)/clang)
CONFIGURED := $(BUILD)/llvm-$(call llvm,--version).stamp
VERSION := $(shell sed -n 's/.*ULPBENCH_VERSION "\(.*\)"/\1/p' include/ulpbench.h)
ALL_CORES = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
MAKEFLAGS += --no-print-directory

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Werror
# Contraction would make the host's and the device's shared arithmetic differ.
LANGUAGE := -std=gnu17 -ffp-contract=off -I.
HOST_FLAGS := $(LANGUAGE) -D_GNU_SOURCE -pthread -fPIC -fno-semantic-interposition \
	-isystem $(call llvm,--includedir) \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0 2>/dev/null))
BITCODE_FLAGS := $(LANGUAGE) -O2 -ffreestanding -fno-math-errno
DEVICE_FLAGS := $(BITCODE_FLAGS) --target=nvptx64-nvidia-cuda -march=sm_60
RUNTIME_FLAGS := $(BITCODE_FLAGS) -Wno-psabi
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
LINK = $(CC) $(CFLAGS) $(SANITIZERS) -Wl,--build-id $(LDFLAGS) -o $@ $^

OWN_LIBRARIES := -lglib-2.0 -lmpfr -lgmp -lcsv
SYSTEM_LIBRARIES := -lm -ldl -pthread
LIBRARIES := $(call llvm,--ldflags --libs) -Wl,-rpath,$(call llvm,--libdir) $(OWN_LIBRARIES) \
	-lstdc++ $(SYSTEM_LIBRARIES)
LLVM_PARTS := nvptx native orcjit passes irreader linker bitwriter
STATIC_LLVM = $(call llvm,--link-static --ldflags --libs $(LLVM_PARTS))
STATIC_LIBRARIES = -Wl,-Bstatic $(STATIC_LLVM) \
	$(OWN_LIBRARIES) -lpcre2-8 -lz -lzstd -lstdc++ -Wl,-Bdynamic $(SYSTEM_LIBRARIES)

DEVICE_SOURCES := $(wildcard kernels/device/*.c kernels/device/*/*.c)
RUNTIME_SOURCES := $(wildcard harness/device/cpu/runtime/*.c)
LAUNCHER := $(BUILD)/support/worker/launcher/main
HOST_SOURCES := $(filter-out $(DEVICE_SOURCES) $(RUNTIME_SOURCES) %/main.c, \
	$(shell find support reference kernels harness -name '*.c'))
BITCODE := $(patsubst %.c,$(BUILD)/%.bc,$(DEVICE_SOURCES) $(RUNTIME_SOURCES))
EMBEDDED := $(BITCODE) $(LAUNCHER) \
	$(wildcard scripts/charts/* kernels/*.csv kernels/device/*.cl harness/cli/*.roff harness/cli/*.bash)
OBJECTS := $(HOST_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded_files.o
LIBRARY_OBJECTS := $(filter-out $(BUILD)/harness/cli/%,$(OBJECTS))
EXPORTS := harness/engine/library/exports.map
# It is never unloaded, as GLib cannot be.
SHARED := -shared -Wl,-soname,libulpbench.so.0,--version-script,$(EXPORTS),-z,nodelete
LIBRARY := $(addprefix $(BUILD)/lib/,libulpbench.so libulpbench.a pkgconfig/ulpbench.pc)
TEST_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
TESTS := $(patsubst %.c,$(BUILD)/%,$(filter-out tests/support/% tests/fuzz/%,$(wildcard tests/*/*.c)))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
# These take as long as all the others together: they compile many kernels, or give MPFR many inputs.
SLOW_TESTS := cli/digest cli/docs cli/real_kernels jit/source measure/named measure/patches \
	measure/screen measure/typed measure/wide_%
picked = $(if $(ONLY),$(filter $(ONLY:%=$(BUILD)/tests/%),$(1)), \
	$(filter-out $(SLOW_TESTS:%=$(BUILD)/tests/%),$(1)))

.PHONY: all library package demo test test-slow run-tests fuzz run-fuzzers dist install uninstall clean flags
.DELETE_ON_ERROR:

all: $(BUILD)/bench

# With another LLVM, which has another stamp, or other rules, everything is built anew.
$(CONFIGURED): Makefile
	@LLVM_CONFIG='$(LLVM)' CC='$(CC)' CLANG='$(CLANG)' scripts/setup --check
	@mkdir -p $(@D) && rm -f $(@D)/llvm-*.stamp && touch $@

$(BUILD)/bench: $(BUILD)/harness/cli/main.o $(BUILD)/libinternal.a
	$(LINK) $(LIBRARIES)

$(BUILD)/static/bench: $(BUILD)/harness/cli/main.o $(BUILD)/libinternal.a
	@mkdir -p $(@D)
	$(LINK) -s -Wl,--gc-sections $(STATIC_LIBRARIES)

library: $(LIBRARY)

$(BUILD)/lib/libulpbench.so: $(LIBRARY_OBJECTS)
	@mkdir -p $(@D) && ln -sf $(@F) $@.0
	@$(LINK) $(SHARED) $(LIBRARIES)

# One object, so that all but the public names can be made local.
$(BUILD)/lib/libulpbench.a: $(LIBRARY_OBJECTS)
	@mkdir -p $(@D) && rm -f $@
	@$(LD) -r -o $(BUILD)/ulpbench.o $^
	objcopy --wildcard --keep-global-symbol='ulp_*' $(BUILD)/ulpbench.o
	$(AR) qcs $@ $(BUILD)/ulpbench.o

$(BUILD)/lib/pkgconfig/ulpbench.pc: harness/engine/library/ulpbench.pc.in include/ulpbench.h $(CONFIGURED)
	@mkdir -p $(@D)
	sed 's|@VERSION@|$(VERSION)|; s|@LIBRARIES@|$(LIBRARIES)|' $< >$@

# For the Python package, which setup.py builds. LLVM is inside and hidden, so it needs none installed
# and meets no other. So is GLib, which auditwheel would expect of the system; it bundles the rest.
$(BUILD)/package/libulpbench.so: PACKAGE_FLAGS = $(SHARED)
$(BUILD)/package/libulpbench.so: $(LIBRARY_OBJECTS)
$(BUILD)/package/bench: $(BUILD)/harness/cli/main.o $(OBJECTS)
$(BUILD)/package/libulpbench.so $(BUILD)/package/bench:
	@mkdir -p $(@D)
	$(LINK) $(PACKAGE_FLAGS) -s -Wl,--gc-sections,--no-undefined $(STATIC_LLVM) \
		-Wl,-Bstatic -lglib-2.0 -lpcre2-8 -Wl,-Bdynamic $(filter-out -lglib%,$(OWN_LIBRARIES)) \
		-lz -lzstd -lstdc++ $(SYSTEM_LIBRARIES)

package: $(BUILD)/package/libulpbench.so $(BUILD)/package/bench
	scripts/notices $(LLVM) $(BUILD)/package/third-party

$(BUILD)/libinternal.a $(BUILD)/libtests.a:
	@rm -f $@
	@$(AR) qcs $@ $^
$(BUILD)/libinternal.a: $(OBJECTS)
$(BUILD)/libtests.a: $(TEST_SUPPORT)

$(BUILD)/%.o: %.c $(CONFIGURED)
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) $(WARNINGS) $(CFLAGS) $(SANITIZERS) $(COVERAGE) -MMD -MP -c -o $@ $<

# Its loops must first meet the optimiser in the JIT, where their counts are known.
$(BUILD)/kernels/device/elementwise.bc: DEVICE_FLAGS += -Xclang -disable-llvm-passes

$(BUILD)/kernels/device/%.bc: kernels/device/%.c $(CONFIGURED)
	@mkdir -p $(@D)
	$(CLANG) $(DEVICE_FLAGS) $(WARNINGS) -MMD -MP -emit-llvm -c -o $@ $<

$(BUILD)/harness/device/cpu/runtime/%.bc: harness/device/cpu/runtime/%.c $(CONFIGURED)
	@mkdir -p $(@D)
	$(CLANG) $(WARNINGS) $(RUNTIME_FLAGS) -MMD -MP -emit-llvm -c -o $@ $<

$(LAUNCHER): $(LAUNCHER).o
	$(LINK) -s -ldl

$(BUILD)/embedded_files.o: $(CONFIGURED) scripts/embed $(EMBEDDED)
	@mkdir -p $(@D)
	scripts/embed $(BUILD) $(EMBEDDED) | $(CC) $(HOST_FLAGS) -x c -c -o $@ -

$(TESTS): %: %.o $(BUILD)/libtests.a $(BUILD)/libinternal.a
	$(LINK) -lcmocka $(LIBRARIES)

$(FUZZERS): %: %.o $(BUILD)/libinternal.a
	$(LINK) -fsanitize=fuzzer $(LIBRARIES)

# These build in a second make, which sees the tools that set-up has just installed.
demo:
	@scripts/setup
	@echo 'Building $(BUILD)/bench'
	@$(MAKE) -s $(ALL_CORES) all
	$(BUILD)/bench --op asin --sizes

test:
	@scripts/setup
	@echo 'Building the tests in $(BUILD)'
	@$(MAKE) -s $(ALL_CORES) run-tests

test-slow:
	@$(MAKE) test ONLY='$(SLOW_TESTS)'

# The installed library is built for the test that uses it.
$(BUILD)/tests/library/installed: | $(LIBRARY)

run-tests: $(BUILD)/bench $(call picked,$(TESTS))
	BENCH=$(BUILD)/bench CC='$(CC) $(SANITIZERS)' tests/run $(call picked,$(TESTS))

fuzz:
	@scripts/setup --sanitizers
	@$(MAKE) -s $(ALL_CORES) run-fuzzers BUILD=$(BUILD)/fuzz CC='$(CLANG)' \
		SANITIZE=address,undefined COVERAGE=-fsanitize=fuzzer-no-link

run-fuzzers: $(call picked,$(FUZZERS))
	tests/fuzz/run $(FUZZ_SECONDS) $^

dist: $(BUILD)/static/bench
	scripts/dist $< $(LLVM) $(BUILD)/dist/ulpbench-$(VERSION)-linux-$(shell uname -m)

install: $(BUILD)/bench $(LIBRARY)
	scripts/install $< '$(DESTDIR)$(PREFIX)' $(BUILD)/lib

uninstall:
	scripts/install --remove '$(DESTDIR)$(PREFIX)'

# For tools that must see a file as the compiler does: make -s flags OF=HOST, DEVICE or RUNTIME.
flags:
	@echo $(WARNINGS) $($(OF)_FLAGS) -Iinclude

clean:
	rm -rf $(BUILD)

-include $(shell find $(addprefix $(BUILD)/,support reference kernels harness tests) -name '*.d' 2>/dev/null)
