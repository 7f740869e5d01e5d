# Checks of the HTML report and of `fieldprof mcp`. Only these need Node; building fieldprof does not.
.PHONY: test-browser test-mcp lint-js

NODE_TOOLS := tests/browser/node_modules

tests/%/node_modules/.package-lock.json: tests/%/package-lock.json | $(AFTER_SETUP)
	@cd $(<D) && npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

test-browser: $(AFTER_SETUP) $(NODE_TOOLS)/.package-lock.json
	@$(MAKE) $(PARALLEL) all
	@FIELDPROF=$(abspath $(BUILD))/fieldprof PYTHON=$(PYTHON) node tests/browser/run.js

test-mcp: $(AFTER_SETUP) tests/mcp/node_modules/.package-lock.json
	@$(MAKE) $(PARALLEL) all
	@FIELDPROF=$(abspath $(BUILD))/fieldprof node tests/mcp/run.js

lint-js: $(AFTER_SETUP) $(NODE_TOOLS)/.package-lock.json
	@echo "  eslint, tsc"
	@$(NODE_TOOLS)/.bin/eslint --config tests/browser/eslint.config.js exporters/html/page tests/browser tests/mcp tests/bench
	@$(NODE_TOOLS)/.bin/tsc --project tests/browser/tsconfig.json
