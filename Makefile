# make            build build/fieldprof
# make setup ...  install the distribution packages that the other goals on the line need
# make install    into PREFIX, below DESTDIR; `make deb` builds a package
# make demo | test | test-browser | lint | lint-js | format | clean
# make sanitize | sanitize-threads | coverage | fuzz | bench

BUILD ?= build
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
PYTHON ?= python3
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-builtin-rules --no-print-directory

LIBRARIES := libarchive libelf libdw libxml-2.0 sqlite3 libzstd nettle zlib libdeflate libxxhash jansson
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wno-missing-field-initializers -Wno-missing-braces
# Expanded only when used, so that `make setup` can run before the libraries are there.
LIBRARY_FLAGS = $(patsubst -I%,-isystem%,$(shell pkg-config --cflags $(LIBRARIES)))
LANGUAGE = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread $(LIBRARY_FLAGS) -Icore/include \
	-DBUILD_DIR='"$(BUILD)"'
# Plugins call the public interface in the program itself.
EXPORTS := core/include/exports.list
LINK = -pthread -Wl,--dynamic-list=$(EXPORTS) -Wl,--as-needed $(shell pkg-config --libs $(LIBRARIES)) -liberty -ldl -lm

# Importers see the public headers and each other's common/, and nothing else.
includes_of = $(if $(filter importers/%,$1),-Iimporters,-Icore -Iexporters)

# A new importer, exporter or command is a new folder or file.
IMPORTERS := $(filter-out common,$(notdir $(wildcard importers/*)))
EXPORTERS := $(filter-out common,$(basename $(notdir $(wildcard exporters/*))))
COMMANDS := $(patsubst core/cli/commands/cmd_%.c,%,$(wildcard core/cli/commands/cmd_*.c))

SOURCES := $(sort $(filter-out core/board/%,$(shell find core importers exporters -name "*.c")))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/lists.o $(BUILD)/collector_text.o
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/fuzz/*.c))
UNIT_SOURCES := $(wildcard tests/unit/*.c)
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)

.PHONY: all install deb setup demo test sanitize sanitize-threads coverage fuzz bench lint ahead format clean FORCE
.DELETE_ON_ERROR:
.SECONDARY: $(UNIT_TESTS:=.o)

all: $(BUILD)/fieldprof

include core/board/rules.mk

$(BUILD)/fieldprof: $(OBJECTS) $(EXPORTS)
	@echo "  LD  $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(OBJECTS) $(LINK)

COMPILE = $(CC) $(LANGUAGE) $(call includes_of,$<) $(WARNINGS) -ffile-prefix-map=$(CURDIR)=. $(CPPFLAGS) $(CFLAGS) -MMD -MP

# Files that a source names in EMBED() are among its prerequisites.
$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(COMPILE) -c -o $@ $<
	@sed -n 's|^EMBED([a-z_]*, "\(.*\)");|$@: \1\n\1:|p' $< >>$(@:.o=.d)

$(BUILD)/exporters/html/assemble.o: $(BUILD)/page.css $(BUILD)/page.js

$(BUILD)/page.css: $(sort $(wildcard exporters/html/page/*.css))
	@mkdir -p $(@D)
	@cat $^ >$@

$(BUILD)/page.js: exporters/html/join-scripts.sh $(wildcard exporters/html/page/*.js)
	@mkdir -p $(@D)
	@sh $< >$@

list_of = printf 'extern const struct $1 %s_$2;\n' $(sort $3); \
	printf 'const struct $1 *const built_in_$2s[] = {'; printf '&%s_$2, ' $(sort $3); echo '0};'

$(BUILD)/lists.c: FORCE
	@mkdir -p $(@D)
	@{ printf '#include "%s"\n' cli/command.h common/exporter.h index/plugins/importers.h; \
		$(call list_of,fp_importer,importer,$(IMPORTERS)); \
		$(call list_of,exporter,exporter,$(EXPORTERS)); \
		$(call list_of,command,command,$(COMMANDS)); } >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(BUILD)/lists.o: $(BUILD)/lists.c
	@$(COMPILE) -c -o $@ $<

$(BUILD)/everything.a: $(filter-out %/main.o,$(OBJECTS))
	@rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(BUILD)/everything.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LINK) -lcmocka

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d) $(FUZZ_OBJECTS:.o=.d)

VERSION = $(shell sed -n 's/.*FIELDPROF_VERSION "\(.*\)"/\1/p' core/base/version.h)
INTO = '$(DESTDIR)$(PREFIX)'
DOCS := share/doc/fieldprof
# Laid out as here, so that the manual's links and examples hold.
MANUAL = README.md $(wildcard docs/* samples/*.tar.gz samples/*/*.c samples/plugin/Makefile) \
	$(shell find samples/*-dbg -type f)

install: $(filter setup,$(MAKECMDGOALS)) $(BUILD)/fieldprof
	install -D -t $(INTO)/bin $(BUILD)/fieldprof $(COLLECTOR)
	install -D -m 644 -t $(INTO)/include/fieldprof core/include/fieldprof/*.h
	@for file in $(MANUAL); do install -D -m 644 $$file $(INTO)/$(DOCS)/$$file || exit; done
	install -D -m 644 -t $(INTO)/share/fieldprof core/board/fieldprof-itt.c core/index/db/schema.sql
	install -D -m 644 core/cli/install/completion.bash $(INTO)/share/bash-completion/completions/fieldprof
	install -d $(INTO)/lib/fieldprof/plugins $(INTO)/share/pkgconfig $(INTO)/share/man/man1
	sh core/cli/install/manual-pages $(BUILD)/fieldprof $(INTO)/share/man/man1 '$(PREFIX)/$(DOCS)'
	umask 022 && sed 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|' core/cli/install/fieldprof.pc.in \
		>$(INTO)/share/pkgconfig/fieldprof.pc

deb: $(filter setup,$(MAKECMDGOALS))
	rm -rf $(BUILD)/deb
	@$(MAKE) $(PARALLEL) install PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/fieldprof
	sh core/cli/install/make-deb $(BUILD)/deb/debian/fieldprof $(VERSION) $(BUILD)

setup:
	@sh .ci/setup $(MAKECMDGOALS)

# These wait for `setup` when it is on the same line, and then build with every core.
AFTER_SETUP := $(filter setup,$(MAKECMDGOALS))
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

demo: $(AFTER_SETUP)
	@$(MAKE) $(PARALLEL) all
	@sh samples/demo $(BUILD)

# TESTS='test_perf test_cli.Errors' runs some.
test: $(AFTER_SETUP)
	@$(MAKE) $(PARALLEL) all $(UNIT_TESTS)
	@$(PYTHON) tests/run.py $(BUILD) $(TESTS)

SANITIZED = BUILD=$(BUILD)/sanitize CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'

sanitize: $(AFTER_SETUP)
	@$(MAKE) test $(SANITIZED)

sanitize-threads: $(AFTER_SETUP)
	@$(MAKE) test BUILD=$(BUILD)/threads CFLAGS='-O1 -g -fsanitize=thread'

# The share of lines that the tests reach.
coverage: $(AFTER_SETUP)
	@$(MAKE) test BUILD=$(BUILD)/coverage CFLAGS='-O0 --coverage -fprofile-update=atomic'
	@gcovr --print-summary --output $(BUILD)/coverage/lines.txt --filter 'core/|importers/|exporters/' $(BUILD)/coverage

# Each target runs for FUZZ_SECONDS; 600 makes a long round. FUZZ_TARGETS='perf unwind' runs some.
FUZZ_SECONDS ?= 30
FUZZER = BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all' \
	$(BUILD)/fuzz/fuzzer

$(BUILD)/fuzzer: $(FUZZ_OBJECTS) $(BUILD)/everything.a
	@$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(LINK)

fuzz: $(AFTER_SETUP)
	@$(MAKE) $(PARALLEL) $(FUZZER)
	@$(PYTHON) -B tests/fuzz/run.py $(BUILD)/fuzz/fuzzer $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

include tests/browser/rules.mk

bench: $(AFTER_SETUP)
	@$(MAKE) $(PARALLEL) all
	@$(PYTHON) -B tests/bench/speed.py $(BUILD)/fieldprof $(BUILD)/bench
	@$(PYTHON) -B tests/bench/readers.py $(BUILD)/fieldprof $(BUILD)/bench
	@$(PYTHON) -B tests/bench/traces.py $(BUILD)/fieldprof $(BUILD)/bench
	@$(PYTHON) -B tests/bench/core.py $(BUILD)/fieldprof
	@$(PYTHON) -B tests/bench/fleet.py $(BUILD)/fieldprof

files_like = $(shell find $(wildcard core importers exporters tests samples .ci) -type f \( $1 \) -not -path '*/node_modules/*')
# The files in tests/formats are frozen.
C_FILES = $(filter-out tests/formats/%,$(call files_like,-name '*.[ch]'))
SCRIPTS = $(shell grep -lE '^.!/(usr/)?bin/(env )?(ba)?sh' $(call files_like,-not -name '*.*' -o -name '*.sh')) $(call files_like,-name '*.bash')
TIDIED = BUILD=$(BUILD)/lint $(patsubst %.c,$(BUILD)/lint/%.tidy,$(filter %.c,$(C_FILES)))

$(BUILD)/%.tidy: %.c .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(LANGUAGE) $(call includes_of,$<) $(WARNINGS) >$@.log 2>&1 || { cat $@.log; false; }
	@mv $@.log $@

# Where lint builds with warnings as errors. It may name a build that was already made so.
STRICT_BUILD ?= $(BUILD)/lint

lint: $(AFTER_SETUP)
	@echo "  clang-format, shellcheck, flake8"
	@$(MAKE) lint-collector
	@clang-format --dry-run --Werror $(C_FILES)
	@! grep -rnE 'sqlite3_|FOR_EACH_ROW|db_(run|query|scan)\(' core exporters --exclude-dir=index || \
		{ echo 'SQL belongs under core/index'; false; }
	@shellcheck $(SCRIPTS)
	@flake8 --max-line-length 120 --extend-ignore E203 --exclude node_modules tests
	@$(MAKE) $(PARALLEL) BUILD=$(STRICT_BUILD) CFLAGS='-O2 -Werror' all $(UNIT_TESTS:$(BUILD)/%=$(STRICT_BUILD)/%)
	@echo "  clang-tidy"
	@$(MAKE) $(PARALLEL) -s -k $(TIDIED)

# Does the compiling for `sanitize`, `fuzz` and `lint`. CI runs it beside the checks that leave a core idle.
ahead: $(AFTER_SETUP)
	@$(MAKE) $(PARALLEL) $(SANITIZED) all
	@$(MAKE) $(PARALLEL) $(FUZZER)
	@$(MAKE) $(PARALLEL) -k $(TIDIED)

format:
	@clang-format -i $(C_FILES)

clean:
	rm -rf $(BUILD)
