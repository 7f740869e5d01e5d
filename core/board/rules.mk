# The collector is joined from its parts. A new tool or format is a new file in its folder.
COLLECTOR := $(BUILD)/fieldprof-collect
COLLECTOR_SOURCE := core/board/collect
COLLECTOR_PARTS := $(foreach folder,common formats shared tools,$(sort $(wildcard $(COLLECTOR_SOURCE)/$(folder)/*.sh))) \
	$(COLLECTOR_SOURCE)/main.sh

# The folders are prerequisites so that a removed part is noticed.
$(COLLECTOR): $(COLLECTOR_SOURCE)/join.awk $(COLLECTOR_PARTS) $(sort $(dir $(COLLECTOR_PARTS)))
	@mkdir -p $(@D)
	@awk -f $< $(COLLECTOR_PARTS) >$@
	@chmod +x $@

$(BUILD)/collector_text.o: $(COLLECTOR) core/base/embed.h
	@printf '#include "base/embed.h"\nEMBED(collector_text, "%s");\n' $< >$(@:.o=.c)
	@$(CC) -Icore $(CFLAGS) -ffile-prefix-map=$(CURDIR)=. -c -o $@ $(@:.o=.c)

# The parts share variables, so ShellCheck reads them through one file that sources them all.
.PHONY: lint-collector
lint-collector: $(COLLECTOR)
	@printf '. ./%s\n' $(COLLECTOR_PARTS) >$(BUILD)/collector-parts.sh
	@shellcheck --shell=dash --external-sources --check-sourced $(BUILD)/collector-parts.sh
	@shellcheck $(COLLECTOR)
