# Needs only an installed fieldprof: `make install` there, and PKG_CONFIG_PATH set if its prefix is unusual.
CFLAGS ?= -O2 -g -Wall -Wextra

folded.so: folded.c
	$(CC) $(CFLAGS) $(shell pkg-config --cflags fieldprof) -fPIC -shared -o $@ $<

install: folded.so
	install -D -m 644 -t $(DESTDIR)$(shell pkg-config --variable=plugindir fieldprof) $<

.PHONY: install
